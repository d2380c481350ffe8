"""Stored hours as a series. Calibration offsets are applied here and nowhere else."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from noisenap.levels.logbook import Logbook, read_logbook
from noisenap.levels.packing import Packed, from_blobs, unpack
from noisenap.sensors import Sensor
from noisenap.store.tables.levels import hours
from noisenap_analysis.indicators.assessment import touched
from noisenap_analysis.series import Series, day_start, local_date
from noisenap_analysis.series.localtime import DAY_S
from noisenap_analysis.series.stuck import stuck_spans

MAX_SPAN_DAYS = 4100
# A sensor that is awake for two hours a day takes this long to show that it is stuck.
_STUCK_CONTEXT_S = 8 * DAY_S


@dataclass(frozen=True, eq=False)
class StoredHours:
    """One row of sixty minutes for each hour from `first`, as stored. `steps` is 0 for an hour with no row."""

    first: int
    steps: NDArray[np.int64]
    leq: Packed
    lmax: Packed

    def minutes(self, zone: str) -> Series:
        """A coarse level is repeated over its minutes, so this is not for figures."""
        lmax_db = unpack(self.lmax.ravel()) if self.lmax.any() else None
        return Series(self.first * 3600, 60, zone, unpack(self.leq.ravel()), lmax_db)

    def step(self, start: int, end: int) -> int:
        """The finest step that every source within the span can give."""
        steps = self.steps[start // 3600 - self.first : -(-end // 3600) - self.first]
        return math.lcm(60, *np.unique(steps[steps > 0]).tolist())


@dataclass(frozen=True, eq=False)
class Readings:
    """`series` is as `read_series` gives it; `stuck` are the spans that figures must also leave out."""

    series: Series
    stuck: list[tuple[int, int]]
    logbook: Logbook


def stored_span(db: Connection, sensor: Sensor) -> tuple[int, int] | None:
    """The start of the sensor's first stored hour and the end of its last."""
    own = hours.c.sensor == sensor.key
    ends = [select(end(hours.c.hour)).where(own).scalar_subquery() for end in (func.min, func.max)]
    first, last = db.execute(select(ends[0], ends[1])).one()
    return None if first is None else (first * 3600, (last + 1) * 3600)


def read_series(
    db: Connection, sensor: Sensor, start: int, end: int, fills_s: int | None = None, spread: bool = False
) -> Series:
    """The calibrated levels in `[start, end)` less the excluded ones, at the coarsest step of their sources.

    With `fills_s` they are for a model's blocks of that length: there are no maxima, and hours whose step is too
    coarse to fill a block are taken as missing. With `spread` they stand for each block that they cover instead, which
    keeps a day's energy but is nothing to learn a block's level from.
    """
    stored = read_hours(db, sensor, start, end)
    if fills_s:
        coarse = fills_s % np.maximum(stored.steps, 1) > 0
        stored.lmax[:] = 0
        if spread:
            stored.steps[coarse] = np.gcd(stored.steps[coarse], fills_s)
        else:
            stored.steps[coarse] = stored.leq[coarse] = 0
    return corrected(stored.minutes(sensor.timezone), stored.step(start, end), read_logbook(db, sensor), start, end)


def read_readings(db: Connection, sensor: Sensor, start: int, end: int, raw: bool = False) -> Readings:
    """The same with its stuck spans, which show only in the days around. `raw` ignores the logbook."""
    stored = read_hours(db, sensor, start - _STUCK_CONTEXT_S, end + _STUCK_CONTEXT_S)
    minutes = stored.minutes(sensor.timezone)
    logbook = Logbook([], []) if raw else read_logbook(db, sensor)
    return Readings(corrected(minutes, stored.step(start, end), logbook, start, end), stuck_spans(minutes), logbook)


def read_hours(db: Connection, sensor: Sensor, start: int, end: int) -> StoredHours:
    """The hours that touch `[start, end)`."""
    first, stop = start // 3600, -(-end // 3600)
    query = select(hours.c.hour, hours.c.step, hours.c.leq, hours.c.lmax)
    rows = db.execute(query.where(hours.c.sensor == sensor.key, hours.c.hour >= first, hours.c.hour < stop)).all()
    leq, lmax = np.zeros((2, max(stop - first, 0), 60), dtype=np.uint16)
    steps = np.zeros(len(leq), dtype=np.int64)
    if rows:
        hour, row_steps, leq_blobs, lmax_blobs = zip(*rows, strict=True)
        at = np.array(hour) - first
        leq[at], lmax[at], steps[at] = from_blobs(leq_blobs), from_blobs(lmax_blobs), row_steps
    return StoredHours(first, steps, leq, lmax)


def corrected(minutes: Series, step: int, logbook: Logbook, start: int, end: int) -> Series:
    """Stored minutes as every reader gets them: calibrated, at `step`, and less the excluded ones."""
    series = minutes.between(start, end)
    if logbook.calibrates:
        offsets_db = logbook.offsets_db(series.instants)
        lmax_db = None if series.lmax_db is None else series.lmax_db + offsets_db
        series = replace(series, leq_db=series.leq_db + offsets_db, lmax_db=lmax_db)
    series = series.coarsened(step, day_start(local_date(start, series.zone), series.zone))
    return series.without(touched(series, logbook.excluded)) if logbook.exclusions else series
