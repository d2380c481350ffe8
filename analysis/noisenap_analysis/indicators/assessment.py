"""The levels that count, and the rules that they are judged by."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators.periods import EU, Periods
from noisenap_analysis.series import Series, local_time
from noisenap_analysis.series.decibels import Floats, grouped_energy_mean
from noisenap_analysis.series.localtime import DAY_S, day_start, local_date, wall_blocks
from noisenap_analysis.series.stuck import runs, stuck_spans

DEFAULT_MIN_COVERAGE = 0.5

Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Span:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


@dataclass(frozen=True, eq=False)
class PeriodTable:
    """One row for each local date, and columns for day, evening and night. `day_edges` are the dates' midnights.

    `duration_s` is a period's whole length and `inside_s` the part of that within the assessed span.
    """

    dates: NDArray[np.datetime64]
    day_edges: NDArray[np.int64]
    leq_db: Floats
    measured_s: Floats
    duration_s: Floats
    inside_s: Floats
    slept: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Assessment:
    """`series` covers the span exactly, with its stuck and excluded levels missing. Made by `assess`."""

    series: Series
    start: int
    end: int
    periods: Periods
    min_coverage: float
    counts_empty_days: bool
    stuck: list[Span]
    asleep: NDArray[np.bool_] | None

    def slept(self, edges: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether the sensor slept on schedule at any time between each two of these instants."""
        if self.asleep is None:
            return np.zeros(len(edges) - 1, dtype=np.bool_)
        starts, ends = runs(self.asleep)
        places = self.series.places(edges)
        begun, over = np.searchsorted(starts, places[1:]), np.searchsorted(ends, places[:-1], side="right")
        return (begun > over) & (places[1:] > places[:-1])

    def enough(self, measured_s: Floats, duration_s: Floats) -> NDArray[np.bool_]:
        """Whether that much measured time supports a figure."""
        return measured_s >= self.min_coverage * duration_s - 1e-6

    @cached_property
    def table(self) -> PeriodTable:
        """The span cut into local dates and periods."""
        zone = self.series.zone
        first = np.datetime64(local_date(self.start, zone))
        dates = np.arange(
            first, np.datetime64(local_date(max(self.start, self.series.end - self.series.step), zone)) + 1
        )
        start, end = (day_start(day.item(), zone) for day in (first, dates[-1] + 1))
        edges, walls = wall_blocks(start, end, zone, 3600)
        days = np.maximum(walls // DAY_S - first.astype(np.int64), 0)
        cells, size = days * 3 + self.periods.of(walls % DAY_S), len(dates) * 3
        hour_db, hour_s = self.series.means(edges)
        inside_s = np.diff(self.series.places(edges)) * float(self.series.step)
        leq_db, measured_s = grouped_energy_mean(hour_db, cells, size, hour_s)
        duration_s, inside_s, slept = (
            np.bincount(cells, values, size).astype(np.float64).reshape(-1, 3)
            for values in (self.series.lasting(edges), inside_s, self.slept(edges))
        )
        day_edges = edges[np.searchsorted(np.maximum.accumulate(days), np.arange(len(dates) + 1))]
        leq_db, measured_s = leq_db.reshape(-1, 3), measured_s.reshape(-1, 3)
        return PeriodTable(dates, day_edges, leq_db, measured_s, duration_s, inside_s, slept > 0)

    @property
    def counted_days(self) -> NDArray[np.bool_]:
        """The dates that the span's coverage is a share of."""
        return (self.table.measured_s.sum(axis=1) > 0) | self.counts_empty_days


def assess(
    series: Series,
    span: tuple[int, int] | None = None,
    *,
    periods: Periods = EU,
    min_coverage: float = DEFAULT_MIN_COVERAGE,
    excluded: Spans = (),
    asleep: Spans = (),
    stuck: Spans | None = None,
) -> Assessment:
    """Leave out every interval that touches an `excluded` or a `stuck` span. By default the stuck ones are found here.

    With a `span`, figures and coverage are of all of it; levels outside it only help to find stuck runs. Without one
    they are of the dates that have a level, so two surveys months apart still give an Lden. A period that touches an
    `asleep` span gives no level whatever its coverage, because the awake blocks are not a fair sample of it.
    """
    if not 0 <= min_coverage <= 1:
        raise InputError(f"a coverage of {min_coverage} is outside 0 to 1; half is 0.5", "min_coverage")
    start, end = span or (series.start, series.end)
    if end < start:
        raise InputError("the span ends before it starts", "to")
    stuck = [(a, b) for a, b in (stuck_spans(series) if stuck is None else stuck) if a < end and b > start]
    series = series.between(start, end)
    if excluded or stuck:
        series = series.without(touched(series, [*excluded, *stuck]))
    sleeping = touched(series, asleep) & series.incomplete if asleep else None
    shown = [Span(local_time(since, series.zone), local_time(until, series.zone)) for since, until in stuck]
    return Assessment(series, start, end, periods, min_coverage, span is not None, shown, sleeping)


def touched(series: Series, spans: Spans) -> NDArray[np.bool_]:
    """True for each interval that overlaps one of the spans."""
    mask = np.zeros(len(series), dtype=np.bool_)
    for first, end in series.places(np.array(spans, dtype=np.int64).reshape(-1, 2) - (series.step - 1, 0)).tolist():
        mask[first:end] = True
    return mask


def share(part: ArrayLike, whole: ArrayLike) -> Floats:
    """Coverage; 0 where there was no time to cover."""
    return np.minimum(np.asarray(part) / np.maximum(whole, 1e-9), 1.0)


def listed(values: ArrayLike, decimals: int = 2) -> list[Any]:
    """Figures as they are shown: rounded, with None for a missing one."""
    numbers = np.round(np.asarray(values, dtype=np.float64), decimals)
    shown = numbers.astype(object)
    shown[np.isnan(numbers)] = None
    return shown.tolist()
