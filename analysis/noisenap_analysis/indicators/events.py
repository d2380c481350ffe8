"""Spells above a threshold."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators.assessment import Assessment, listed
from noisenap_analysis.indicators.periods import PERIOD_NAMES
from noisenap_analysis.indicators.summary import Coverage, measured_share
from noisenap_analysis.series import MAX_DB, is_plausible, local_seconds, local_time
from noisenap_analysis.series.decibels import MIN_DB
from noisenap_analysis.series.localtime import DAY_S
from noisenap_analysis.series.stuck import runs

Trigger = Literal["leq", "lmax"]


@dataclass(frozen=True)
class Event:
    """Consecutive intervals above the threshold. `sel` is their sound exposure level: the same energy in a second."""

    start: datetime
    end: datetime
    duration_s: int
    period: str
    leq: float
    lmax: float | None
    sel: float


@dataclass(frozen=True)
class Events:
    """Counts are of measured time only, whose share `coverage` gives; they are None where nothing was measured.

    `items` may be one page of the events; `count` and `by_period` are of them all.
    """

    threshold: float
    trigger: Trigger
    interval_s: int
    count: int | None
    by_period: dict[str, int | None]
    coverage: Coverage
    items: list[Event]


def find_events(
    assessment: Assessment,
    threshold_db: float,
    trigger: Trigger = "leq",
    min_duration_s: int = 0,
    page: slice | None = None,
) -> Events:
    """Every spell in which each interval's Leq, or its Lmax, is above the threshold. A gap ends a spell."""
    series = assessment.series
    if not is_plausible(threshold_db):
        raise InputError(f"a threshold of {threshold_db} dB is outside {MIN_DB:g} to {MAX_DB:g} dB", "threshold")
    if trigger == "lmax":
        if not np.isnan(series.leq_db).all() and (series.lmax_db is None or np.isnan(series.lmax_db).all()):
            raise InputError("these levels have no Lmax; find events by leq", "trigger")
        # An interval whose maximum was not logged still reached its own Leq.
        levels_db = series.leq_db if series.lmax_db is None else np.fmax(series.lmax_db, series.leq_db)
    else:
        levels_db = series.leq_db
    spells = series.start + np.column_stack(runs(levels_db > threshold_db)).astype(np.int64) * series.step
    spells = spells[spells[:, 1] - spells[:, 0] >= min_duration_s]
    periods = assessment.periods.of(local_seconds(spells[:, 0], series.zone) % DAY_S)
    measured = assessment.table.measured_s.sum(axis=0) > 0
    counts = zip(PERIOD_NAMES, np.bincount(periods, minlength=3).tolist(), measured, strict=True)

    shown = spells[page or slice(None)]
    edges = np.append(shown.ravel(), series.end)
    leq_db, seconds = (values[::2] for values in series.means(edges))
    figures = np.column_stack([leq_db, series.maxima(edges)[::2], leq_db + 10 * np.log10(seconds)])
    items = [
        Event(local_time(start, series.zone), local_time(end, series.zone), end - start, PERIOD_NAMES[period], *levels)
        for (start, end), period, levels in zip(
            shown.tolist(), periods[page or slice(None)], listed(figures), strict=True
        )
    ]
    return Events(
        threshold_db,
        trigger,
        series.step,
        len(spells) if measured.any() else None,
        {name: count if heard else None for name, count, heard in counts},
        measured_share(assessment),
        items,
    )
