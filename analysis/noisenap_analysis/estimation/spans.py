"""Indicators over many days, where rare loud days count for much and errors do not simply cancel."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation.days import DayLevels
from noisenap_analysis.estimation.periods import indicator_levels, indicator_weights
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.series import to_db, to_energy
from noisenap_analysis.series.decibels import Floats

# An audit stands for a fortnight, so one that fell on a riot must not count as a fortnight of riots.
LARGEST_EXCESS = 8.0
# A day's estimate is its median, and that of a sum of days nears the mean: half way at this many days more.
MEAN_AFTER_DAYS = 6
# Shares of a day's error variance that it has in common with its neighbours, and with all days.
WEEKS_SHARE, WEEKS_DAYS, ALWAYS_SHARE = 0.45, 14, 0.04
# How many days' worth of error the excess carries for each day that it was measured on.
EXCESS_VARIANCE = 4.0


def excess_db(missed: Floats, estimated: Floats, prior_db: Floats, prior_days: float) -> Floats:
    """How far the true sleeping exposure of full days (days x periods) exceeded its estimates, as a ratio of energies.

    `missed` is the truth less the estimate. `prior_db`, which may have a row for each of many days, counts as
    `prior_days` more of them.
    """
    usual = estimated.mean(axis=0) if len(estimated) else np.zeros(3)
    usual = np.where(usual > 0, usual, np.inf)
    true = (estimated + np.minimum(missed, (LARGEST_EXCESS - 1) * estimated)).sum(axis=0) / usual
    return to_db((true + prior_days * to_energy(prior_db)) / (estimated.sum(axis=0) / usual + prior_days))


def span_levels(
    days: DayLevels,
    dates: NDArray[np.datetime64],
    widths: Floats,
    excess: Floats,
    excess_days: float,
    periods: Periods,
) -> Floats:
    """The levels of INDICATORS, the feet of their 90% intervals and the tops, in three rows.

    `widths` is days x (below, above) x INDICATORS in dB, and `excess` the energy correction in dB, days x periods,
    which rests on `excess_days` full days.
    """
    asleep = days.estimated_exposure.sum(axis=1) / days.exposure.sum(axis=1)
    others = max(asleep.sum() / max(asleep.max(), 1e-12) - 1, 0)
    maturity = others / (others + MEAN_AFTER_DAYS)
    exposure = days.measured_exposure + days.estimated_exposure * to_energy(maturity * excess)
    duration_s = days.duration_s.sum(axis=0)
    levels_db = indicator_levels(exposure.sum(axis=0), duration_s, periods)

    shares = exposure @ indicator_weights(duration_s, periods) / to_energy(levels_db)
    errors = shares[:, None] * widths
    own, common = (errors**2).sum(axis=0), errors.sum(axis=0) ** 2
    variance = (
        (1 - WEEKS_SHARE - ALWAYS_SHARE) * own
        + WEEKS_SHARE * _lingering(errors, dates)
        + (ALWAYS_SHARE + maturity**2 * EXCESS_VARIANCE / excess_days) * common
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
