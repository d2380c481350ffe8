"""The typical day of each type, and the typical week."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.indicators.assessment import Assessment, listed, share
from noisenap_analysis.series import DAY_TYPES, Calendar, DailyCurves, daily_curves, energy_mean

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class Profile:
    """Each block's energy mean over the `days` measured days of one kind, from local midnight; None if withheld."""

    name: str
    days: int
    leq: list[float | None]
    coverage: list[float]


@dataclass(frozen=True)
class Profiles:
    """`weekly` leaves out the days whose type is not their weekday's usual one, such as a Monday that is a holiday."""

    block_minutes: int
    daily: list[Profile]
    weekly: list[Profile]


def find_profiles(assessment: Assessment, calendar: Calendar, block_minutes: int = 60) -> Profiles:
    """Daily profiles by day type, and one for each weekday."""
    curves = daily_curves(assessment.series, block_minutes)
    if not assessment.counts_empty_days:
        curves = curves.take(curves.measured_s.sum(axis=1) > 0)
    types = calendar.types(curves.dates)
    usual = types == Calendar().types(curves.dates)
    weekdays = (curves.dates - np.datetime64("1970-01-05")).astype(np.int64) % 7
    return Profiles(
        block_minutes,
        [_profile(assessment, name, curves, types == index) for index, name in enumerate(DAY_TYPES)],
        [_profile(assessment, name, curves, usual & (weekdays == index)) for index, name in enumerate(WEEKDAYS)],
    )


def _profile(assessment: Assessment, name: str, curves: DailyCurves, days: NDArray[np.bool_]) -> Profile:
    curves = curves.take(days)
    measured_s, duration_s = curves.measured_s.sum(axis=0), curves.duration_s.sum(axis=0)
    leq_db = energy_mean(curves.leq_db, curves.measured_s, axis=0)
    return Profile(
        name,
        int(curves.measured_s.any(axis=1).sum()),
        listed(np.where(assessment.enough(measured_s, duration_s), leq_db, np.nan)),
        listed(share(measured_s, duration_s), 4),
    )
