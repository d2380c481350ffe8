"""The dates on which a sensor was, or will be, ordered to measure in full."""

from sqlalchemy import Connection, select

from noisenap.schedules.wire import DateSpan
from noisenap.sensors import Sensor
from noisenap.store.tables.schedules import watches


def watched_dates(db: Connection, sensor: Sensor) -> list[DateSpan]:
    """First and last dates, past ones included."""
    query = select(watches.c.first, watches.c.last).where(watches.c.sensor == sensor.key).order_by(watches.c.first)
    return [(first, last) for first, last in db.execute(query)]
