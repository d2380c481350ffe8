"""A sensor's levels at any step, read a piece at a time so that memory does not grow with the span."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, func, select

from noisenap.levels import read_readings
from noisenap.protocol import LATEST
from noisenap.schedules import asleep_intervals
from noisenap.sensors import Sensor
from noisenap.store import Database
from noisenap.store.tables.levels import hours
from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import History, Level, assess, level_history
from noisenap_analysis.indicators.assessment import touched
from noisenap_analysis.series import local_time
from noisenap_analysis.series.localtime import DAY_S, wall_blocks

Format = Literal["csv", "json", "parquet"]

# With the meter's own noise this near, it is half of the energy in a reading or more.
NEAR_FLOOR_DB = 3.0
_PIECE_S = 60 * DAY_S


@dataclass(frozen=True)
class SensorLevel(Level):
    """`stuck` marks a step that touches a stuck span; indicators and steps of a day or more leave those spans out."""

    step_s: int
    stuck: bool
    near_floor: bool


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive rows that share a step."""

    history: History
    step_s: int
    stuck: NDArray[np.bool_]
    near_floor: NDArray[np.bool_]


@dataclass(frozen=True)
class LevelQuery:
    """Without a step, each level comes at the step that it was logged at. `raw` ignores offsets and exclusions."""

    start: int | None = None
    end: int | None = None
    step_s: int | None = None
    raw: bool = False


def list_levels(database: Database, sensor: Sensor, query: LevelQuery, limit: int) -> list[SensorLevel]:
    """The first `limit` steps in which something was measured."""
    check_step(database, sensor, query)
    found: list[SensorLevel] = []
    for piece in pieces(database, sensor, query):
        room = limit - len(found)
        steps = [piece.step_s] * room
        flags = (piece.stuck[:room].tolist(), piece.near_floor[:room].tolist())
        found += map(SensorLevel, *piece.history.columns(room), steps, *flags)
        if len(found) == limit:
            break
    return found


def check_step(database: Database, sensor: Sensor, query: LevelQuery) -> None:
    """Refuse a step finer than some of the span was logged at, before any of it is sent."""
    if query.step_s is None or query.step_s % 3600 == 0:
        return
    if query.step_s % 60:
        raise InputError("the server stores minutes; ask for a step of whole minutes", "step")
    with database.read() as db:
        latest = select(hours.c.step, func.max(hours.c.hour)).where(*_within(sensor, query)).group_by(hours.c.step)
        unfit = [(step, hour) for step, hour in db.execute(latest) if query.step_s % step]
    if unfit:
        step, until = max(unfit)[0], local_time((max(hour for _, hour in unfit) + 1) * 3600, sensor.timezone)
        raise InputError(
            f'"{sensor.id}" has levels that were logged every {step // 60} minutes, up to {until.isoformat()}, and '
            f"finer ones are never made up; ask for a multiple of that step, for no step, or from that time on",
            "step",
        )


def pieces(database: Database, sensor: Sensor, query: LevelQuery) -> Iterator[Piece]:
    """The query's rows in order. No connection is held between pieces, so a slow reader blocks nothing."""
    while True:
        with database.read() as db:
            if not (span := _next_span(db, sensor, query)):
                return
            piece = _read_piece(db, sensor, *span, query)
        if len(piece.stuck):
            yield piece
        query = replace(query, start=span[1])


def _within(sensor: Sensor, query: LevelQuery) -> tuple[ColumnElement[bool], ...]:
    end = LATEST if query.end is None else query.end
    return hours.c.sensor == sensor.key, hours.c.hour >= (query.start or 0) // 3600, hours.c.hour < -(-end // 3600)


def _next_span(db: Connection, sensor: Sensor, query: LevelQuery) -> tuple[int, int] | None:
    stored = select(hours.c.hour, hours.c.step).where(*_within(sensor, query)).order_by(hours.c.hour).limit(1)
    last_hour = select(func.max(hours.c.hour)).where(*_within(sensor, query)).correlate(None).scalar_subquery()
    if not (first := db.execute(stored.add_columns(last_hour.label("last_hour"))).first()):
        return None
    start = max(first.hour * 3600, query.start or 0)
    step = query.step_s or first.step
    # A piece ends between two steps, so that no step is split over two of them.
    reach = min(start + _PIECE_S, (first.last_hour + 1) * 3600)
    edges, _ = wall_blocks(reach, reach + 2 * step + 3600, sensor.timezone, step)
    end = int(edges[1]) if query.end is None else min(int(edges[1]), query.end)
    if query.step_s is None:
        other = db.execute(stored.where(hours.c.step != step, hours.c.hour <= end // 3600)).first()
        end = min(end, other.hour * 3600) if other else end
    return (start, end) if start < end else None


def _read_piece(db: Connection, sensor: Sensor, start: int, end: int, query: LevelQuery) -> Piece:
    readings = read_readings(db, sensor, start, end, query.raw)
    series = readings.series
    step = query.step_s or series.step
    whole_days = step >= DAY_S
    assessment = assess(
        series,
        (start, end),
        periods=sensor.day_periods,
        asleep=asleep_intervals(db, sensor, start, end) if whole_days else (),
        stuck=readings.stuck if whole_days else (),
    )
    history = level_history(assessment, step)
    stuck = np.cumsum(np.r_[0, touched(series, readings.stuck) & ~np.isnan(series.leq_db)])
    touches = stuck[series.places(history.starts + step)] > stuck[series.places(history.starts)]
    near_floor = history.leq_db <= readings.logbook.floors_db(history.starts) + NEAR_FLOOR_DB
    return Piece(history, step, touches, near_floor)
