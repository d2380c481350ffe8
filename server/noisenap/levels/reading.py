"""Stored hours as a series."""

import math

import numpy as np
from sqlalchemy import Connection, func, select

from noisenap.levels.packing import from_blobs, unpack
from noisenap.sensors import Sensor
from noisenap.store.tables.levels import hours
from noisenap_analysis.series import Series, day_start, local_date


def stored_span(db: Connection, sensor: Sensor) -> tuple[int, int] | None:
    """The start of the sensor's first stored hour and the end of its last."""
    own = hours.c.sensor == sensor.key
    ends = [select(end(hours.c.hour)).where(own).scalar_subquery() for end in (func.min, func.max)]
    first, last = db.execute(select(ends[0], ends[1])).one()
    return None if first is None else (first * 3600, (last + 1) * 3600)


def read_series(db: Connection, sensor: Sensor, start: int, end: int) -> Series:
    """The levels in `[start, end)`, at the coarsest step of their sources."""
    first, stop = start // 3600, -(-end // 3600)
    query = select(hours.c.hour, hours.c.step, hours.c.leq, hours.c.lmax)
    rows = db.execute(query.where(hours.c.sensor == sensor.key, hours.c.hour >= first, hours.c.hour < stop)).all()
    leq, lmax = np.zeros((2, max(stop - first, 0), 60), dtype=np.uint16)
    step = 60
    if rows:
        hour, steps, leq_blobs, lmax_blobs = zip(*rows, strict=True)
        at = np.array(hour) - first
        leq[at], lmax[at], step = from_blobs(leq_blobs), from_blobs(lmax_blobs), math.lcm(*set(steps))
    series = Series(first * 3600, 60, sensor.timezone, unpack(leq.ravel()), unpack(lmax.ravel()))
    return series.between(start, end).coarsened(step, day_start(local_date(start, sensor.timezone), sensor.timezone))
