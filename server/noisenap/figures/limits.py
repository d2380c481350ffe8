"""A sensor's days against limits."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from noisenap.figures.indicators import SensorIndicators
from noisenap.levels.logbook import Setup
from noisenap.sensors import Sensor
from noisenap_analysis.indicators import LIMIT_PRESETS, Limit, LimitDays, days_against
from noisenap_analysis.indicators.limits import Verdict, verdicts


@dataclass(frozen=True)
class EstimatedDay:
    """A day that was slept through, judged by the whole of its 90% interval."""

    date: dt.date
    level: float | None
    low: float | None
    high: float | None
    verdict: Verdict


@dataclass(frozen=True)
class EstimatedLimitDays:
    """What estimates say of the whole span, and of the days that measurement leaves undetermined."""

    level: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    above: int
    below: int
    undetermined: int
    days: list[EstimatedDay]


@dataclass(frozen=True)
class SensorLimit(LimitDays):
    """The counts rest on measurement alone, so a day that was slept through is undetermined in them.

    `setup` is as at the span's end. Its facade correction is in neither the levels nor the verdicts.
    """

    setup: Setup
    estimated: EstimatedLimitDays | None


def sensor_limits(
    sensor: Sensor, figures: SensorIndicators, limits: Sequence[Limit] = (), tolerance_db: float | None = None
) -> list[SensorLimit]:
    """Against the given limits, else the sensor's own, else the WHO's guideline for road traffic."""
    limits = limits or [Limit(*pair) for pair in sensor.limits.items()] or LIMIT_PRESETS["who-road"]
    tolerance_db = (figures.setup.tolerance_db or 0.0) if tolerance_db is None else tolerance_db
    found = []
    for limit in limits:
        measured = days_against(figures, limit, tolerance_db, figures.setup.floor_db)
        found.append(SensorLimit(**vars(measured), setup=figures.setup, estimated=_estimated(figures, measured)))
    return found


def _estimated(figures: SensorIndicators, measured: LimitDays) -> EstimatedLimitDays | None:
    if figures.estimate is None:
        return None
    unmeasured = {day.date for day in measured.days if day.level is None}
    days = [day for day in figures.estimate.days if day.date in unmeasured]
    name = measured.limit.indicator
    rows: list[Any] = [
        [getattr(part, name + end) for end in ("", "_low", "_high")] for part in (figures.estimate.span, *days)
    ]
    _, lows, highs = zip(*rows, strict=True)
    overall, *found = verdicts(
        lows, highs, measured.limit, figures.periods, measured.tolerance_db, figures.setup.floor_db
    )
    # Its neighbours give a day with no levels an estimate, but only its own can put it above or below a limit.
    judged: list[Verdict] = [
        verdict if day.coverage else "undetermined" for day, verdict in zip(days, found, strict=True)
    ]
    above, below = judged.count("above"), judged.count("below")
    shown = [
        EstimatedDay(day.date, *row, verdict=verdict) for day, row, verdict in zip(days, rows[1:], judged, strict=True)
    ]
    level, low, high = rows[0]
    return EstimatedLimitDays(level, low, high, overall, above, below, len(unmeasured) - above - below, shown)
