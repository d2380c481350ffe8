"""What a user asks of a plan."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from noisenap_analysis.energy import AUDIT_EVERY_DAYS, Power
from noisenap_analysis.estimation.model import DAY_MINUTES
from noisenap_analysis.indicators.periods import EU, Periods
from noisenap_analysis.plans.times import minutes_of
from noisenap_analysis.record import Record

BUDGET_HOURS = 3.0
BLOCK_MINUTES = 30


def _a_range(times: str) -> str:
    minutes_of(times)
    return times


def _dividing_a_day(block_minutes: int) -> int:
    if DAY_MINUTES % block_minutes:
        raise ValueError(f"blocks of {block_minutes} minutes do not divide a day; use 15, 30 or 60")
    return block_minutes


Times = Annotated[list[Annotated[str, AfterValidator(_a_range)]], Field(max_length=144)]
BlockMinutes = Annotated[int, Field(ge=10, le=360), AfterValidator(_dividing_a_day)]


class PlanRequest(Record):
    """Give at most one of `budget_hours`, `target_error_db`, `battery_days` and `blocks`.

    With none, `levels` may use three hours a day and `paper` as many as it likes.
    """

    objective: Literal["levels", "paper"] = "levels"
    method: Literal["ga", "pso", "abc", "bbbc", "hill", "cluster"] = "ga"
    seed: int = Field(default=0, ge=0, lt=2**63)
    budget_hours: float | None = Field(default=None, gt=0, le=24, description="The most hours awake a day")
    target_error_db: float | None = Field(
        default=None, gt=0, description="The fewest hours with this mean daily Lden error"
    )
    battery_days: float | None = Field(
        default=None, gt=0, description="The most hours that let the battery last this long"
    )
    blocks: list[int] | None = Field(
        default=None, min_length=1, max_length=144, description="Assess these; do not search"
    )
    block_minutes: BlockMinutes | None = Field(default=None, description="By default 30, or the levels' step if longer")
    forced_on: Times = Field(default=[], description="Times always awake, such as 09:00-10:00")
    forced_off: Times = Field(default=[], description="Times never awake")
    periods: Periods = EU
    audit_every_days: int = Field(default=AUDIT_EVERY_DAYS, ge=0, le=366, description="0 for none")
    power: Power = Power()

    @model_validator(mode="after")
    def _check_aim(self) -> Self:
        aims = [name for name in ("budget_hours", "target_error_db", "battery_days", "blocks") if getattr(self, name)]
        if len(aims) > 1:
            raise ValueError(f"{' and '.join(aims)} each decide the hours awake; give only one")
        if self.objective == "paper" and aims not in ([], ["budget_hours"]):
            raise ValueError(f"the paper's objective takes only a budget of hours; use `levels` with {aims[0]}")
        if self.blocks and (self.forced_on or self.forced_off):
            raise ValueError("blocks chosen by hand leave nothing to force; give one or the other")
        return self
