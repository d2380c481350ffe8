"""Indicators over many days, where rare loud days count for much and errors do not simply cancel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation.days import DayLevels
from noisenap_analysis.estimation.fit import MAD_TO_SD
from noisenap_analysis.estimation.periods import indicator_levels, indicator_weights
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.series import to_db, to_energy
from noisenap_analysis.series.decibels import Floats

# An audit stands for a fortnight, so one that fell on a riot must not count as a fortnight of riots.
LARGEST_EXCESS = 8.0
# Audits whose median lies this many standard errors from the estimates halve the weight of what was thought before.
REFUTING_ERRORS, LEAST_SCATTER_DB = 3.0, 0.2
# A day's estimate is its median, and that of a sum of days nears the mean: half way at this many days more.
MEAN_AFTER_DAYS = 6
# Shares of a day's error variance that it has in common with its neighbours, and with all days.
WEEKS_SHARE, WEEKS_DAYS, ALWAYS_SHARE = 0.45, 14, 0.04
# How many days' worth of error the excess carries for each day that it was measured on.
EXCESS_VARIANCE = 3.0
NORMAL_95 = 1.645


@dataclass(frozen=True, eq=False)
class Excess:
    """How far the true energy of sleeping hours exceeds its estimates in each period, and how surely."""

    db: Floats
    standard_error_db: Floats
    days: float


def excess(missed: Floats, estimated: Floats, prior_db: Floats, prior_days: float) -> Excess:
    """From full days (days x periods): the exposure that sleeping would have `missed`, and what it would have given.

    `prior_db`, which may have a row for each of many days, counts as `prior_days` more unless the days refute it.
    """
    if not len(estimated):
        return Excess(prior_db, np.zeros(3), prior_days)
    asleep = estimated > 0
    ratios = np.minimum(1 + missed / np.where(asleep, estimated, np.inf), LARGEST_EXCESS).clip(min=0.01)
    weights = estimated / np.where(asleep.any(axis=0), estimated.mean(axis=0), 1)
    ratios_db = to_db(ratios)
    usual_db = np.median(ratios_db, axis=0)
    scatter_db = MAD_TO_SD * np.median(np.abs(ratios_db - usual_db), axis=0) + LEAST_SCATTER_DB
    prior_weight = prior_days / (1 + (len(ratios) - 1) * (usual_db / scatter_db / REFUTING_ERRORS) ** 2)
    total = weights.sum(axis=0) + prior_weight
    ratio = ((weights * ratios).sum(axis=0) + prior_weight * to_energy(prior_db)) / total
    spread = np.sqrt(((weights * (ratios - ratios.mean(axis=0))) ** 2).sum(axis=0)) / total
    return Excess(to_db(ratio), to_db(1 + spread / ratio), prior_days + len(ratios))


def span_levels(
    days: DayLevels, dates: NDArray[np.datetime64], widths: Floats, found: Excess, periods: Periods
) -> Floats:
    """The levels of INDICATORS, the feet of their 90% intervals and the tops, in three rows.

    `widths` is days x (below, above) x INDICATORS, in dB.
    """
    asleep = days.estimated_exposure.sum(axis=1) / days.exposure.sum(axis=1)
    others = max(asleep.sum() / max(asleep.max(), 1e-12) - 1, 0)
    maturity = others / (others + MEAN_AFTER_DAYS)
    corrected = days.estimated_exposure * to_energy(maturity * found.db)
    exposure, duration_s = days.measured_exposure + corrected, days.duration_s.sum(axis=0)
    levels_db = indicator_levels(exposure.sum(axis=0), duration_s, periods)

    weights = indicator_weights(duration_s, periods) / to_energy(levels_db)
    shares = exposure @ weights
    among_audits = (maturity * NORMAL_95 * (corrected * found.standard_error_db).sum(axis=0) @ weights) ** 2
    errors = shares[:, None] * widths
    own, common = (errors**2).sum(axis=0), errors.sum(axis=0) ** 2
    variance = (
        (1 - WEEKS_SHARE - ALWAYS_SHARE) * own
        + WEEKS_SHARE * _lingering(errors, dates)
        + (ALWAYS_SHARE + maturity**2 * EXCESS_VARIANCE / found.days) * common
        + among_audits
    )
    below, above = np.sqrt(variance)
    return np.array([levels_db, levels_db - below, levels_db + above])


def _lingering(errors: Floats, dates: NDArray[np.datetime64]) -> Floats:
    """The variance of a sum of errors whose correlation fades over WEEKS_DAYS."""
    fades = np.exp(-np.diff(dates.astype(np.int64), prepend=dates[0].astype(np.int64)) / WEEKS_DAYS)
    earlier = np.zeros_like(errors)
    for day in range(1, len(errors)):
        earlier[day] = fades[day] * (earlier[day - 1] + errors[day - 1])
    return (errors * (errors + 2 * earlier)).sum(axis=0)
