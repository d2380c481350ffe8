"""Signs that a site no longer sounds as its plan expects."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation import Evidence, complete_days, day_kinds, only
from noisenap_analysis.estimation.fit import MAD_TO_SD
from noisenap_analysis.plans.history import DateSpans, within
from noisenap_analysis.plans.plan import Plan
from noisenap_analysis.plans.stretches import plan_curves
from noisenap_analysis.series import Calendar, Series, without_stuck
from noisenap_analysis.series.decibels import Floats

SHIFT_DAYS, FEWEST_SHIFT_DAYS = 7, 5
# A week of wind or rain moves an open site by more than its days vary within the week, so both are allowed for.
SHIFT_STANDARD_ERRORS, SHIFT_SDS = 3.0, 2.25
# An audit fails when half of its sleeping blocks miss their estimates by more than both of these.
MISFIT_DB, MISFIT_SDS = 1.5, 1.3


@dataclass(frozen=True)
class Shift:
    """The last week's level against the model's."""

    db: float
    clear: bool  # beyond the scatter of the days, and not just days that sounded like another type


class RecentDays:
    """The last weeks' levels beside a plan. Watched dates are left out, since they are expected to be odd."""

    def __init__(self, plan: Plan, series: Series, calendar: Calendar, watched: DateSpans) -> None:
        curves = plan_curves(plan, without_stuck(series))
        self._plan, self._curves = plan, only(curves, ~within(curves.dates, watched)[:, None])
        self._kinds = day_kinds(curves.dates, calendar)
        self._awake = np.isin(np.arange(curves.leq_db.shape[1]), plan.blocks)
        self._scatter_db = np.sqrt(np.diag(plan.model.covariance_db2))

    def shift(self) -> Shift | None:
        """From the blocks measured on most days; None if too few days have them."""
        week = self._curves.take(slice(-SHIFT_DAYS, None))
        # A plan that is not in force yet has other blocks than those that were measured.
        blocks = (week.measured_s > 0).sum(axis=0) >= FEWEST_SHIFT_DAYS
        heard = (week.measured_s[:, blocks] > 0).sum(axis=1) > blocks.sum() / 2
        if heard.sum() < FEWEST_SHIFT_DAYS:
            return None
        kinds = self._kinds[-SHIFT_DAYS:][heard]
        departures_db = (week.leq_db[heard, None] - np.array(self._plan.model.curves_db))[..., blocks]
        daily_db = np.nanmean(departures_db[np.arange(len(kinds)), kinds], axis=1)
        shift_db = float(np.median(daily_db))
        standard_error_db = MAD_TO_SD * np.median(np.abs(daily_db - shift_db)) / np.sqrt(len(daily_db))
        as_shift, as_other_types = (
            np.sqrt(np.nanmean((misses_db / self._scatter_db[blocks]) ** 2, axis=-1))
            for misses_db in (departures_db[np.arange(len(kinds)), kinds] - shift_db, departures_db)
        )
        scatter_db = np.sqrt(np.array(self._plan.model.covariance_db2)[np.ix_(blocks, blocks)].mean())
        noise_db = max(SHIFT_STANDARD_ERRORS * standard_error_db, SHIFT_SDS * scatter_db)
        return Shift(shift_db, bool(abs(shift_db) > noise_db and as_shift.mean() < as_other_types.min(axis=1).mean()))

    def audits(self, after: date) -> dict[date, bool]:
        """For each full day after that date, whether it sounded as the awake blocks said it would."""
        full = complete_days(self._curves) & (self._curves.dates > np.datetime64(after))
        if not full.any() or self._awake.all():
            return {}
        misses_db = self._misses_db(full)
        limit_db = np.maximum(MISFIT_DB, MISFIT_SDS * self._scatter_db[~self._awake])
        fits = (np.abs(misses_db) > limit_db).mean(axis=1) < 0.5
        return dict(zip(self._curves.dates[full].tolist(), fits.tolist(), strict=True))

    def _misses_db(self, full: NDArray[np.bool_]) -> Floats:
        expected_db = Evidence(self._plan.model, only(self._curves, self._awake)).expect(self._kinds).curves_db
        return (self._curves.leq_db - expected_db)[full][:, ~self._awake]
