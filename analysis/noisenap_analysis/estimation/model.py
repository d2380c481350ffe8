"""What is known about a site: all that an estimate needs, in a form that JSON can hold."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from noisenap_analysis.estimation.kinds import KIND_TYPES, KINDS
from noisenap_analysis.record import Record
from noisenap_analysis.series import DAY_TYPES, MAX_DB, energy_mean
from noisenap_analysis.series.decibels import Floats

INDICATORS = ("leq", "lday", "levening", "lnight", "lden")
LEQ, LNIGHT, LDEN = 0, 3, 4
DAY_MINUTES = 24 * 60

Level = Annotated[float, Field(ge=-MAX_DB, le=2 * MAX_DB)]
PerPeriod = Annotated[list[Annotated[float, Field(ge=-50, le=50)]], Field(min_length=3, max_length=3)]
Widths = Annotated[list[Annotated[float, Field(gt=0, le=1000)]], Field(min_length=5, max_length=5)]


class Calibration(Record):
    """How the estimates erred on held-out days. The defaults are typical of city streets."""

    below: Widths = Field(
        default=[1.4, 1.45, 1.35, 1.6, 1.45], description="Standard errors down to each 90% interval's foot"
    )
    above: Widths = Field(default=[2.8, 2.4, 2.2, 3.0, 3.1], description="Standard errors up to its top")
    excess_db: PerPeriod = Field(
        default=[0.45, 0.45, 0.4], description="Sleeping energy that each period's estimates missed"
    )
    days: int = Field(default=0, ge=0)


class SiteModel(Record):
    """A day is its kind's usual curve, plus a drift shared with the days around it, plus a scatter of its own."""

    curves_db: list[list[Level]] = Field(description="The usual level of each block, for each kind of day")
    covariance_db2: list[list[Annotated[float, Field(ge=-1e4, le=1e4)]]] = Field(description="Of the scatter")
    uplift_db: PerPeriod = Field(description="What passing loud events add to day, evening and night on a median day")
    calibration: Calibration = Calibration()

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        size = len(self.covariance_db2)
        if not size or DAY_MINUTES % size:
            raise ValueError(f"{size} blocks do not divide a day")
        if len(self.curves_db) != len(KINDS) or any(len(row) != size for row in self.curves_db + self.covariance_db2):
            raise ValueError(f"it needs {len(KINDS)} curves and a square covariance, all of {size} blocks")
        covariance = np.array(self.covariance_db2)
        if np.abs(covariance - covariance.T).max() > 1e-4 or np.linalg.eigvalsh(covariance)[0] < 1e-6:
            raise ValueError("its covariance is not symmetric and positive definite")
        return self

    @property
    def block_minutes(self) -> int:
        """The length of the blocks that it describes."""
        return DAY_MINUTES // len(self.covariance_db2)

    def day_type_curves(self) -> dict[str, list[float]]:
        """The usual level of each block on each type of day."""
        curves = np.array(self.curves_db[:7])
        return {
            name: energy_mean(curves[KIND_TYPES[:7] == index], axis=0).round(1).tolist()
            for index, name in enumerate(DAY_TYPES)
        }

    def shifted(self, shift_db: float) -> "SiteModel":
        """The same site, that much louder."""
        return self.model_copy(update={"curves_db": (np.array(self.curves_db) + shift_db).round(3).tolist()})


def block_hours(n_blocks: int) -> Floats:
    """The time of day at the middle of each block."""
    return (np.arange(n_blocks) + 0.5) * 24 / n_blocks
