"""Learning a site's model from days that were measured in full."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation.drift import drift_shapes, neighbour_drift
from noisenap_analysis.estimation.kinds import KIND_TYPES, KINDS, LONG_WEEKEND_KIND, SATURDAY_KIND, SUNDAY_KIND
from noisenap_analysis.estimation.model import SiteModel, block_hours
from noisenap_analysis.estimation.periods import period_shares
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.series import DailyCurves, to_db, to_energy
from noisenap_analysis.series.calendar import HOLIDAY, SATURDAY, WORKING
from noisenap_analysis.series.decibels import Floats

COMPLETE_SHARE = 0.9
LEAST_SD_DB = 0.15
MAD_TO_SD = 1.4826
MEAN_CLIP, DRIFT_CLIP, COVARIANCE_CLIP = 1.2, 2.0, 3.0
# Prior sizes, in units of the scatter, of what sets each working weekday, and a free day, apart from working days.
WEEKDAY_SD = (0.35, 0.25, 0.25, 0.25, 0.5)
FREE_DAY_SD = 3.0
# The correlation that streets have in common counts as this many days of the site's own.
PRIOR_DAYS = 30
WHOLE_DAY_SHARE, NEARBY_SHARE, NEARBY_HOURS = 0.22, 0.48, 3.5
# A median of a few weeks is noisy, so a site's uplift is averaged with these multiples of its scatter.
TYPICAL_UPLIFT = np.array([0.3, 0.15, 0.15])


def complete_days(curves: DailyCurves) -> NDArray[np.bool_]:
    """True where at least 90% of the day was measured."""
    return curves.measured_s.sum(axis=1) >= COMPLETE_SHARE * curves.duration_s.sum(axis=1)


def only(curves: DailyCurves, keep: NDArray[np.bool_]) -> DailyCurves:
    """The same dates, as if only these cells had been measured. `keep` broadcasts to days x blocks."""
    return replace(curves, leq_db=np.where(keep, curves.leq_db, np.nan), measured_s=curves.measured_s * keep)


@dataclass(frozen=True, eq=False)
class FullDays:
    """Complete days among consecutive dates, with their few gaps filled."""

    index: NDArray[np.intp]
    kinds: NDArray[np.int64]
    levels_db: Floats

    def __len__(self) -> int:
        return len(self.index)

    def take(self, keep: NDArray[np.bool_]) -> "FullDays":
        """Only the marked ones."""
        return FullDays(self.index[keep], self.kinds[keep], self.levels_db[keep])


def full_days(curves: DailyCurves, kinds: NDArray[np.int64]) -> FullDays:
    """The complete days. Every block must have been measured on some of them."""
    index = np.flatnonzero(complete_days(curves))
    levels_db, kinds = curves.leq_db[index], kinds[index]
    if (gaps := np.isnan(levels_db)).any():
        usual = np.tile(np.nanmedian(levels_db, axis=0), (len(index), 1))
        for day_type in np.unique(KIND_TYPES[kinds]):
            days = KIND_TYPES[kinds] == day_type
            usual[days] = np.median(np.where(gaps, usual, levels_db)[days], axis=0)
        levels_db = np.where(gaps, usual + np.nanmedian(levels_db - usual, axis=1, keepdims=True), levels_db)
    return FullDays(index, kinds, levels_db)


def fit_model(days: FullDays, periods: Periods) -> SiteModel:
    """Robust throughout, so that a festival or a road drill among the days does not bend the model."""
    levels_db, types = days.levels_db, KIND_TYPES[days.kinds]
    residuals = levels_db.copy()
    for day_type in np.unique(types):
        residuals[types == day_type] -= np.median(levels_db[types == day_type], axis=0)
    covariance = _covariance(residuals)
    drift_db = np.zeros_like(levels_db)
    usual_db = _usual_curves(levels_db, days.kinds, covariance)
    for _ in range(2):
        drift_db = _drift(levels_db - usual_db[days.kinds], drift_db, days.index, covariance)
        usual_db = _usual_curves(levels_db - drift_db + drift_db.mean(axis=0), days.kinds, covariance)
        residuals = levels_db - usual_db[days.kinds] - drift_db
        covariance = _covariance(residuals)
    shares = period_shares(levels_db.shape[1], periods)
    smooth_db = levels_db - residuals
    uplift_db = np.median(to_db((to_energy(levels_db) @ shares) / (to_energy(smooth_db) @ shares)), axis=0)
    uplift_db = (uplift_db + TYPICAL_UPLIFT * np.median(np.sqrt(np.diag(covariance)))) / 2
    return SiteModel.model_construct(
        curves_db=usual_db.round(3).tolist(),
        covariance_db2=covariance.round(5).tolist(),
        uplift_db=uplift_db.round(3).tolist(),
    )


def _usual_curves(levels_db: Floats, kinds: NDArray[np.int64], covariance: Floats) -> Floats:
    """Each kind's curve, drawn toward the working days' as far as its few days leave room for doubt."""
    scatter_db = np.sqrt(np.diag(covariance))
    types = KIND_TYPES[kinds]
    hours = block_hours(len(covariance))
    apart = np.abs(hours[:, None] - hours)

    def drawn(days: NDArray[np.bool_], toward: Floats, prior_sd: float, over_hours: float) -> Floats:
        if not days.any():
            return toward
        prior = prior_sd**2 * np.exp(-apart / over_hours) * np.outer(scatter_db, scatter_db)
        difference = _robust_mean(levels_db[days], scatter_db) - toward
        return toward + prior @ np.linalg.solve(prior + covariance / days.sum(), difference)

    working = _robust_mean(levels_db[types == WORKING] if WORKING in types else levels_db, scatter_db)
    curves = np.empty((len(KINDS), len(covariance)))
    curves[:SATURDAY_KIND] = [drawn(kinds == kind, working, sd, 2) for kind, sd in enumerate(WEEKDAY_SD)]
    for kind, day_type, other in ((SATURDAY_KIND, SATURDAY, HOLIDAY), (SUNDAY_KIND, HOLIDAY, SATURDAY)):
        curves[kind] = drawn(types == (day_type if day_type in types else other), working, FREE_DAY_SD, 4)
    curves[LONG_WEEKEND_KIND] = np.where(hours >= 19, curves[SATURDAY_KIND], curves[SUNDAY_KIND])
    return curves


def _robust_mean(levels_db: Floats, scatter_db: Floats) -> Floats:
    mean = np.median(levels_db, axis=0)
    for _ in range(3):
        mean += (levels_db - mean).clip(-MEAN_CLIP * scatter_db, MEAN_CLIP * scatter_db).mean(axis=0)
    return mean


def _drift(departures_db: Floats, guess_db: Floats, index: NDArray[np.intp], covariance: Floats) -> Floats:
    scatter_db = np.sqrt(np.diag(covariance))
    shapes = drift_shapes(scatter_db)
    weighted = np.linalg.solve(covariance, shapes)
    tempered = guess_db + (departures_db - guess_db).clip(-DRIFT_CLIP * scatter_db, DRIFT_CLIP * scatter_db)
    index = index - index[0]
    information = np.zeros((index[-1] + 1, shapes.shape[1], shapes.shape[1]))
    evidence = np.zeros(information.shape[:2])
    information[index], evidence[index] = shapes.T @ weighted, tempered @ weighted
    return neighbour_drift(information, evidence)[0][index] @ shapes.T


def _covariance(residuals: Floats) -> Floats:
    """Weeks of days cannot pin down a thousand correlations, so they are drawn toward a smooth pattern."""
    days, n_blocks = residuals.shape
    limit = COVARIANCE_CLIP * np.maximum(MAD_TO_SD * np.median(np.abs(residuals), axis=0), LEAST_SD_DB)
    clipped = residuals.clip(-limit, limit)
    # The curves have used up about four days' worth of freedom.
    sample = clipped.T @ clipped / max(days - 4, 1) + LEAST_SD_DB**2 * np.eye(n_blocks)
    sd = np.sqrt(np.diag(sample))
    hours = block_hours(n_blocks)
    apart = np.abs(hours[:, None] - hours)
    pattern = WHOLE_DAY_SHARE + NEARBY_SHARE * np.exp(-apart / NEARBY_HOURS)
    np.fill_diagonal(pattern, 1)
    correlation = (days * sample / np.outer(sd, sd) + PRIOR_DAYS * pattern) / (days + PRIOR_DAYS)
    nearby = np.exp(-apart)
    sd = sd**0.7 * np.exp(0.3 * (nearby @ np.log(sd)) / nearby.sum(axis=1))
    return correlation * np.outer(sd, sd)
