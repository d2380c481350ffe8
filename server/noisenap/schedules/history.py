"""A sensor's stored levels, as plans and estimates take them."""

from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import Connection

from noisenap.levels import read_series, stored_span
from noisenap.schedules.places import read_places
from noisenap.schedules.states import State
from noisenap.schedules.watch_dates import watched_dates
from noisenap.schedules.wire import DateSpan
from noisenap.sensors import Sensor
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans.history import LONGEST_HISTORY_DAYS
from noisenap_analysis.series import Series, day_start, local_date


def stored_dates(db: Connection, sensor: Sensor) -> DateSpan | None:
    """The local dates of the first and the last stored hour."""
    span = stored_span(db, sensor)
    return span and (local_date(span[0], sensor.timezone), local_date(span[1] - 1, sensor.timezone))


def read_dates(
    db: Connection, sensor: Sensor, first: date, last: date, block_minutes: int | None = None, spread: bool = False
) -> Series:
    """Those local dates, both included, without the maxima. `read_series` says what becomes of coarser levels."""
    start, end = (day_start(day, sensor.timezone) for day in (first, last + timedelta(days=1)))
    return replace(read_series(db, sensor, start, end, block_minutes and block_minutes * 60, spread), lmax_db=None)


def read_training(
    db: Connection, state: State, first: date | None = None, last: date | None = None
) -> tuple[Series, list[DateSpan]]:
    """A year at most, by default the latest since the last move or change of pattern; and dates not to learn from."""
    sensor = state.sensor
    if (stored := stored_dates(db, sensor)) is None:
        raise InputError(f'"{sensor.id}" has no levels yet; let it measure, import history, or borrow a plan')
    moved, _ = read_places(db, sensor).around(last or state.today)
    since = first or max(moved, (None if last else state.life.pattern_since) or date.min)
    since, until = max(since, stored[0]), min(last or stored[1], stored[1])
    if until < since:
        raise InputError(f'"{sensor.id}" has levels from {stored[0]} to {stored[1]}, and none on those dates', "from")
    series = read_dates(db, sensor, max(since, until - timedelta(days=LONGEST_HISTORY_DAYS - 1)), until)
    return series, watched_dates(db, sensor) + ([] if first or last else state.life.interludes)
