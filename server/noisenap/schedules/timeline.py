"""Which schedule a sensor ran at any time, by its own reports."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, Select, func, select

from noisenap.protocol import LATEST
from noisenap.schedules.wire import NO_SCHEDULE, Wire, extend
from noisenap.sensors import Sensor
from noisenap.store import among
from noisenap.store.tables.schedules import schedule_runs, schedule_versions

runs = schedule_runs.c


@dataclass(frozen=True)
class Run:
    """A schedule that was in force over `[start, end)`. `wire.version` is 0 where the sensor had none."""

    start: int
    end: int
    wire: Wire


def runs_since(db: Connection, keys: Iterable[int], start: int) -> dict[int, list[Run]]:
    """For each sensor that has reported any: the run in force at `start` and all later ones, in order. One query."""
    own = among(db, runs.sensor, keys)
    in_force = (
        select(runs.sensor, func.max(runs.id).label("id")).where(own, runs.start <= start).group_by(runs.sensor)
    ).subquery()
    query: Select = (
        select(runs.sensor, runs.start, schedule_versions.c.payload)
        .select_from(schedule_runs.outerjoin(schedule_versions).outerjoin(in_force, in_force.c.sensor == runs.sensor))
        .where(own, runs.id >= func.coalesce(in_force.c.id, 0))
        .order_by(runs.id.desc())
    )
    found: dict[int, list[Run]] = defaultdict(list)
    for key, since, payload in db.execute(query):
        # A schedule that was replaced before its start never ran.
        if since < (until := found[key][0].start if found[key] else LATEST):
            found[key].insert(0, Run(since, until, Wire.model_validate_json(payload) if payload else NO_SCHEDULE))
    return dict(found)


def asleep_within(timeline: Iterable[Run], start: int, end: int) -> list[tuple[int, int]]:
    """The `[from, to)` intervals of `[start, end)` that these runs sleep through."""
    intervals: list[tuple[int, int]] = []
    for run in timeline:
        extend(intervals, run.wire.asleep(max(start, run.start), min(end, run.end)))
    return intervals


def asleep_intervals(db: Connection, sensor: Sensor, start: int, end: int) -> list[tuple[int, int]]:
    """When the sensor slept on schedule in `[start, end)`, as `[from, to)`. Any other gap is missing data."""
    return asleep_within(runs_since(db, [sensor.key], start).get(sensor.key, []), start, end)
