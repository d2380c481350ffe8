"""Axes that place things by percentage, so that a chart fits any width while its text keeps its size."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from noisenap_analysis.series import local_time
from noisenap_analysis.series.localtime import DAY_S, wall_blocks

_MOST_TICKS = 6
_TICKS_S = [60 * minutes for minutes in (5, 15, 30, 60, 180, 360, 720)] + [DAY_S * days for days in (1, 2, 4, 7, 14)]


@dataclass(frozen=True)
class Axis:
    """From `low` at 0% to `high` at 100%. In SVG, 0% of a vertical axis is its top."""

    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def number_axis(title: str, values: Iterable[float | None], vertical: bool = True) -> Axis:
    """Round numbers that take in all the values."""
    known = [value for value in values if value is not None] or [40.0, 70.0]
    least, most = min(known), max(known)
    rough = (most - least or 4.0) / _MOST_TICKS
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    # A margin keeps marks off the frame, except where the axis starts at zero.
    first, last = math.floor(least / step - 0.1) if least else 0, math.ceil(most / step + 0.1)
    ticks = [(place * step, f"{place * step:,.6g}") for place in range(max(first, 0), last + 1)]
    low, high = ticks[0][0], ticks[-1][0]
    return Axis(title, *((high, low) if vertical else (low, high)), ticks)


def hour_axis(vertical: bool = False) -> Axis:
    """A day from midnight to midnight."""
    return Axis("Local time", 0, 24, [(hour, f"{hour:02}:00") for hour in range(0, 25, 6 if vertical else 4)])


def date_axis(first: dt.date, days: int) -> Axis:
    """Day `n` runs from `n` to `n + 1`."""
    dates = [first + dt.timedelta(place) for place in range(days)]
    if days <= 100:
        marked = [(place + 0.5, f"{day.day} {day:%b}") for place, day in enumerate(dates)]
    else:
        marked = [(place, f"{day:%b %Y}") for place, day in enumerate(dates) if day.day == 1]
    every = math.ceil(len(marked) / (5 if days <= 100 else 4))
    if 20 < days <= 100:
        every = math.ceil(every / 7) * 7  # noise repeats by the week
    return Axis("Local date", 0, days, marked[::every])


def time_axis(start: int, end: int, zone: str) -> Axis:
    """UTC seconds, marked on the zone's clock. Midnights show their date."""
    tick_s = next((tick_s for tick_s in _TICKS_S if end - start <= 6 * tick_s), _TICKS_S[-1])
    marks = [(at, local_time(at, zone)) for at in wall_blocks(start - 1, end, zone, tick_s)[0][1:-1].tolist()]
    ticks = [(at, f"{when:%H:%M}" if when.hour or when.minute else f"{when.day} {when:%b}") for at, when in marks]
    since = local_time(start, zone)
    return Axis(f"Local time, from {since:%a} {since.day} {since:%b %Y}", start, end, ticks)


def line(x: Axis, y: Axis, points: Iterable[tuple[float, float | None]], joined: bool = True) -> str:
    """An SVG path in percentages. It breaks where a value is missing, and a lone value is a dot."""
    parts, goes_on = [], False
    for across, up in points:
        if up is not None:
            parts.append(f"L{x.at(across)} {y.at(up)}" if goes_on else f"M{x.at(across)} {y.at(up)}h0")
        goes_on = joined and up is not None
    return "".join(parts)
