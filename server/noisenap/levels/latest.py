"""The newest hour of any number of sensors."""

import math
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from noisenap.clock import utc
from noisenap.levels.logbook import read_logbooks
from noisenap.levels.packing import from_blobs, unpack
from noisenap.levels.reading import corrected
from noisenap.sensors import Sensor
from noisenap.store import among
from noisenap.store.tables.levels import hours
from noisenap.store.tables.sensors import sensor_states
from noisenap_analysis.series import Series, energy_mean


class LatestHour(BaseModel):
    """The Leq of the measured minutes in the newest hour that has any."""

    start: datetime
    leq: float
    coverage: float = Field(description="The measured share of the hour")


def latest_hours(db: Connection, sensors: Sequence[Sensor]) -> dict[int, LatestHour]:
    """By sensor key, in two queries. Sensors with no levels, or whose newest hour is excluded, are left out."""
    own, key = hours.alias(), sensor_states.c.sensor
    newest = select(func.max(own.c.hour)).where(own.c.sensor == key).scalar_subquery()
    query = select(hours.c.sensor, hours.c.hour, hours.c.leq).select_from(sensor_states)
    query = query.join(hours, (hours.c.sensor == key) & (hours.c.hour == newest))
    rows = db.execute(query.where(among(db, key, [sensor.key for sensor in sensors]))).all()
    leq_db = unpack(from_blobs(row.leq for row in rows))
    logbooks = read_logbooks(db, sensors)
    for index, row in enumerate(rows):
        if logbook := logbooks.get(row.sensor):
            stored = Series(row.hour * 3600, 60, "UTC", leq_db[index])
            leq_db[index] = corrected(stored, 60, logbook, stored.start, stored.end).leq_db
    levels, coverages = energy_mean(leq_db, axis=1).round(2).tolist(), (leq_db > 0).mean(axis=1).round(3).tolist()
    return {
        row.sensor: LatestHour(start=utc(row.hour * 3600), leq=leq, coverage=coverage)
        for row, leq, coverage in zip(rows, levels, coverages, strict=True)
        if not math.isnan(leq)
    }
