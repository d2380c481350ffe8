"""A plan: when to be awake, how well that does, and the model that fills in the rest of the day."""

from codecs import BOM_UTF8
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, computed_field, field_validator, model_validator

from noisenap_analysis.energy import Energy
from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import Calibration, SiteModel
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.plans.request import BlockMinutes
from noisenap_analysis.plans.times import times_of
from noisenap_analysis.record import Record
from noisenap_analysis.series import Calendar, zone_info

FORMAT_VERSION = 1
MOST_BYTES = 4 << 20
LDEN_LIMIT_DB = 1.5
DOUBTED_WIDTH = 2.0


class Quality(Record):
    """Measured on days that neither the search nor the model had seen. Errors are mean absolute, per day."""

    hours_awake: float
    days: int
    day_type_accuracy: float = Field(ge=0, le=1)
    lden_error_db: float
    lden_error_p90_db: float = Field(description="Nine days in ten erred by less")
    lnight_error_db: float
    leq_error_db: float


class Baselines(Record):
    """Other ways to spend the same hours, with the same model, and spending none."""

    evenly_spaced: Quality
    random: Quality
    never_measuring: Quality


class PaperAccuracy(Record):
    """K-Means' accuracy in the noise paper's terms. Only the unseen figures say how it will do."""

    training: float
    unseen: float
    all_blocks_training: float
    all_blocks_unseen: float


class Training(Record):
    """The complete days that a plan was learnt from."""

    first: date
    last: date
    mean: date = Field(description="Intervals widen with the time from this date")
    days: int
    days_by_type: dict[str, int]


class Plan(Record):
    """Self-contained: its JSON is all that `estimate_days` needs."""

    # The computed fields are written for readers and dropped on loading.
    model_config = ConfigDict(extra="ignore")

    format_version: int = FORMAT_VERSION
    objective: Literal["levels", "paper", "manual"]
    method: str | None
    seed: int
    timezone: str
    calendar: Calendar
    periods: Periods
    block_minutes: BlockMinutes
    blocks: list[int] = Field(min_length=1)
    provisional: bool = Field(default=False, description="Learnt elsewhere, so its quality is not this sensor's")
    notes: list[str] = Field(default=[], description="What a user should know before trusting it")
    trained: Training
    quality: Quality
    baselines: Baselines
    trade_off: list[Quality]
    paper: PaperAccuracy | None = None
    energy: Energy
    model: SiteModel

    @model_validator(mode="before")
    @classmethod
    def _check_version(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise ValueError(f"its format is not version {FORMAT_VERSION}; upgrade noisenap or make the plan again")
        return data

    @field_validator("timezone")
    @classmethod
    def _check_zone(cls, zone: str) -> str:
        zone_info(zone)
        return zone

    @model_validator(mode="after")
    def _check_blocks(self) -> Self:
        if self.model.block_minutes != self.block_minutes:
            raise ValueError(f"its model has blocks of {self.model.block_minutes} minutes, not {self.block_minutes}")
        last = len(self.model.covariance_db2) - 1
        if self.blocks != sorted(set(self.blocks)) or self.blocks[0] < 0 or self.blocks[-1] > last:
            raise ValueError(f"its blocks must be different indexes from 0 to {last} in rising order")
        return self

    @computed_field
    @property
    def hours_awake(self) -> float:
        """On a day without an audit."""
        return len(self.blocks) * self.block_minutes / 60

    @computed_field
    @property
    def times(self) -> list[str]:
        """The blocks in local time."""
        return times_of(self.blocks, self.block_minutes)

    @computed_field
    @property
    def day_type_curves(self) -> dict[str, list[float]]:
        """The usual level of each block on each type of day."""
        return self.model.day_type_curves()

    def doubted(self) -> "Plan":
        """With intervals wide enough for a site that sounds unlike the one it was learnt from."""
        usual = Calibration()
        widths = {side: [DOUBTED_WIDTH * width for width in getattr(usual, side)] for side in ("below", "above")}
        return self.model_copy(
            update={"model": self.model.model_copy(update={"calibration": usual.model_copy(update=widths)})}
        )

    def borrowed(self, timezone: str, calendar: Calendar) -> "Plan":
        """For a sensor elsewhere that has yet to learn: provisional, and doubted."""
        return self.doubted().model_copy(update={"timezone": timezone, "calendar": calendar, "provisional": True})

    def refusal(self, limit_db: float = LDEN_LIMIT_DB) -> str | None:
        """Why it should not be put in force without a user's word, if so."""
        if self.quality.lden_error_db <= limit_db:
            return None
        return (
            f"with {self.hours_awake:g} hours awake, Lden erred by {self.quality.lden_error_db:.2f} dB on unseen days, "
            f"above the limit of {limit_db:g} dB; allow more hours or raise the limit"
        )


def load_plan(data: str | bytes | dict[str, Any], source: str = "this") -> Plan:
    """A plan from its JSON, checked throughout."""
    return Plan.checked(data, f"{source} is not a usable plan")


def read_plan(path: Path) -> Plan:
    """The plan in a file."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES >> 20} MiB, so it is not a plan; give the plan first", "plan")
    return load_plan(content.removeprefix(BOM_UTF8), str(path))
