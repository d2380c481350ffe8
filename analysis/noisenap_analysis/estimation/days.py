"""Each day's indicators, from whatever was measured on it and around it."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation.inference import Evidence
from noisenap_analysis.estimation.model import SiteModel
from noisenap_analysis.estimation.periods import indicator_gradients, indicator_levels, period_shares
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.series import DailyCurves, to_energy
from noisenap_analysis.series.decibels import Floats

# A day that is odd while the sensor listens tends to be odd while it sleeps.
SURPRISE_POWER = 0.5


@dataclass(frozen=True, eq=False)
class DayLevels:
    """Days x periods. Exposure is energy times seconds, so it adds up over blocks and days."""

    duration_s: Floats
    measured_s: Floats
    measured_exposure: Floats
    estimated_exposure: Floats
    standard_error_db: Floats  # days x INDICATORS

    @property
    def exposure(self) -> Floats:
        """Measured and estimated together."""
        return self.measured_exposure + self.estimated_exposure

    def levels_db(self, periods: Periods) -> Floats:
        """Days x INDICATORS."""
        return indicator_levels(self.exposure, self.duration_s, periods)

    def take(self, days: NDArray[np.bool_] | NDArray[np.intp]) -> "DayLevels":
        """Only the given days."""
        return DayLevels(*(getattr(self, field.name)[days] for field in fields(self)))

    @staticmethod
    def joined(parts: "list[DayLevels]") -> "DayLevels":
        """One after another."""
        return DayLevels(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(DayLevels)))


def day_levels(
    model: SiteModel, evidence: Evidence, curves: DailyCurves, kinds: NDArray[np.int64], periods: Periods
) -> DayLevels:
    """Measured time counts as it was measured, and the model fills only the rest."""
    expectation = evidence.expect(kinds)
    shares = period_shares(curves.leq_db.shape[1], periods)
    unmeasured_s = curves.duration_s - curves.measured_s
    measured = np.nan_to_num(to_energy(curves.leq_db)) * curves.measured_s
    estimated = to_energy(expectation.curves_db + shares @ model.uplift_db) * unmeasured_s
    duration_s = curves.duration_s @ shares
    # A loud minute that was measured is no less certain for being loud, so the weights use the expected levels.
    expected = to_energy(expectation.curves_db) * curves.duration_s
    variance = expectation.variance(indicator_gradients(expected, duration_s, periods))
    standard_error_db = np.sqrt(variance) * expectation.surprise[:, None] ** SURPRISE_POWER
    return DayLevels(duration_s, curves.measured_s @ shares, measured @ shares, estimated @ shares, standard_error_db)
