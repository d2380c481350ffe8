"""Leq, the period levels, Lden, maxima and percentiles: of a span, and of each of its days."""

import datetime as dt
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.indicators.assessment import Assessment, Span, listed, share
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.series import energy_mean, local_time
from noisenap_analysis.series.decibels import Floats, without_missing
from noisenap_analysis.series.localtime import DAY_S

# The loudest interval, then the levels exceeded 10, 50 and 90% of the time.
_QUANTILES = np.array([1.0, 0.9, 0.5, 0.1])


@dataclass(frozen=True)
class Coverage:
    """The measured share of the time, from 0 to 1."""

    total: float
    day: float
    evening: float
    night: float


@dataclass(frozen=True)
class Figures:
    """In dB(A); None where the data cannot support a figure. Maxima and percentiles are of measured time only.

    `lmax` is the meter's own maximum, where it logs one. `highest_leq` is the loudest interval's Leq.
    """

    leq: float | None
    lday: float | None
    levening: float | None
    lnight: float | None
    lden: float | None
    lmax: float | None
    highest_leq: float | None
    l10: float | None
    l50: float | None
    l90: float | None
    coverage: Coverage


@dataclass(frozen=True)
class Day(Figures):
    """A local calendar date, so its night is the early hours and the last ones. `slept` means on schedule."""

    date: dt.date
    slept: bool


@dataclass(frozen=True)
class Indicators(Figures):
    """A span's figures. Its L10, L50 and L90 are percentiles of Leq over `percentile_interval_s` seconds."""

    start: dt.datetime
    end: dt.datetime
    timezone: str
    periods: Periods
    min_coverage: float
    percentile_interval_s: int
    days_measured: int
    stuck: list[Span]
    days: list[Day]


def summarise(assessment: Assessment) -> Indicators:
    """The span's figures and each day's."""
    series, table = assessment.series, assessment.table
    present_db, places = without_missing(series.leq_db, series.places(table.day_edges))
    maxima = series.maxima(table.day_edges)
    daily = np.column_stack([daily_levels(assessment), maxima, _percentiles(present_db, places)])
    covered = _coverage(table.measured_s, table.duration_s)
    days = [
        Day(*figures, coverage=Coverage(*coverage), date=date, slept=slept)
        for figures, coverage, date, slept in zip(
            listed(daily), listed(covered, 4), table.dates.tolist(), (table.slept.sum(axis=1) > 0).tolist(), strict=True
        )
    ]

    used_s = np.where(table.slept, 0.0, table.measured_s)
    period_db, measured_s = energy_mean(table.leq_db, used_s, axis=0), used_s.sum(axis=0)
    inside_s = table.inside_s[assessment.counted_days].sum(axis=0)
    # Ten minutes give a Leq of ten minutes, but no Lday.
    needed_s = np.maximum(inside_s, table.duration_s[table.duration_s.all(axis=1)].min(axis=0, initial=DAY_S))
    supported_db = np.where(assessment.enough(measured_s, needed_s), period_db, np.nan)
    if assessment.end - assessment.start < DAY_S / 2:
        fair = assessment.enough(measured_s.sum(), inside_s.sum()) and not table.slept.any()
    else:
        fair = _every_period(assessment, measured_s, inside_s)
    figures = (
        energy_mean(period_db, measured_s) if fair else np.nan,
        *supported_db,
        assessment.periods.lden(supported_db),
        np.fmax.reduce(maxima),
        *_percentiles(present_db, places[[0, -1]])[0],
    )
    heard_s = table.measured_s.sum(axis=0)  # maxima and percentiles rest on the awake blocks too
    return Indicators(
        *listed(np.array(figures)),
        coverage=Coverage(*listed([share(heard_s.sum(), inside_s.sum()), *share(heard_s, needed_s)], 4)),
        start=local_time(assessment.start, series.zone),
        end=local_time(assessment.end, series.zone),
        timezone=series.zone,
        periods=assessment.periods,
        min_coverage=assessment.min_coverage,
        percentile_interval_s=series.step,
        days_measured=int(table.measured_s.any(axis=1).sum()),
        stuck=assessment.stuck,
        days=days,
    )


def daily_levels(assessment: Assessment) -> Floats:
    """Each date's Leq, Lday, Levening, Lnight and Lden; NaN where withheld."""
    table = assessment.table
    period_db = np.where(assessment.enough(table.measured_s, table.duration_s) & ~table.slept, table.leq_db, np.nan)
    leq_db = np.where(np.isnan(period_db).any(axis=1), np.nan, energy_mean(period_db, table.measured_s, axis=1))
    return np.column_stack([leq_db, period_db, assessment.periods.lden(period_db)])


def measured_share(assessment: Assessment) -> Coverage:
    """How much of the span was measured, awake blocks included."""
    table, days = assessment.table, assessment.counted_days
    return Coverage(*listed(_coverage(*(s[days].sum(axis=0)[None] for s in (table.measured_s, table.inside_s)))[0], 4))


def _every_period(assessment: Assessment, measured_s: Floats, inside_s: Floats) -> bool:
    return bool((assessment.enough(measured_s, inside_s) & ((measured_s > 0) | (inside_s == 0))).all())


def _coverage(measured_s: Floats, duration_s: Floats) -> Floats:
    return np.column_stack([share(measured_s.sum(axis=1), duration_s.sum(axis=1)), share(measured_s, duration_s)])


def _percentiles(levels_db: Floats, places: NDArray[np.integer]) -> Floats:
    # One sort and one look-up for all days: np.nanquantile would spend more on each call than on its day.
    ordered, counts = np.append(levels_db, np.nan), np.diff(places)
    for first, end in pairwise(places.tolist()):
        ordered[first:end].sort()
    ranks = np.maximum(counts - 1, 0)[:, None] * _QUANTILES
    low, high = (ordered[places[:-1, None] + rounded(ranks).astype(np.int64)] for rounded in (np.floor, np.ceil))
    return np.where(counts[:, None] > 0, low + (high - low) * (ranks % 1), np.nan)
