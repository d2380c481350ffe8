"""Where schedules stand: one sensor's in full, or any number of sensors' in brief."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, select

from noisenap.clock import utc
from noisenap.schedules.plans import PlanSummary, current_plan_id, plan_summary
from noisenap.schedules.states import Findings, Mode, read_state, sensor_time
from noisenap.schedules.timeline import Run, asleep_within, runs_since
from noisenap.schedules.versions import described, list_versions
from noisenap.schedules.wire import NO_SCHEDULE, DateSpan, Wire
from noisenap.sensors import Sensor
from noisenap.store import Site, among
from noisenap.store.tables.schedules import schedule_states, schedule_versions
from noisenap.store.tables.sensors import sensor_states
from noisenap_analysis.plans import Quality
from noisenap_analysis.series.localtime import DAY_S

# Every schedule has a block each day, and a clock change skips one day's at most.
_LONGEST_SLEEP_S = 3 * DAY_S


class Standing(Findings):
    """The wanted schedule, beside what the sensor reports."""

    mode: Mode
    hours_awake: float = Field(description="Under the wanted schedule, on a day without an audit or a watch")
    version: int | None = Field(description="The wanted one; null while the sensor has never needed a schedule")
    set_at: datetime | None
    confirmed: bool = Field(description="The sensor reports that it holds the wanted version")
    running_version: int | None = Field(description="The one in force on the sensor now, by its own reports")
    asleep_until: datetime | None = Field(description="Under the running version; null while it is awake")

    @property
    def awake(self) -> bool:
        return self.asleep_until is None


class Schedule(Standing):
    """A sensor's schedule, and the plan behind it."""

    sensor_id: str
    timezone: str
    block_minutes: int
    blocks: list[int] | None = Field(description="Indexes from local midnight, or null for always awake")
    times: list[str]
    full_days: list[DateSpan] = Field(description="Audits, relearning and watches: first and last local dates")
    author: str | None = None
    reason: str | None = None
    digest: str | None = None
    confirmed_at: datetime | None = None
    start: datetime | None = Field(None, description="When the sensor said that this version starts")
    provisional: bool
    quality: Quality | None = Field(description="Of these blocks, on days that their plan had not seen")
    plan: PlanSummary | None


def standings(db: Connection, keys: Iterable[int], now: int) -> dict[int, Standing]:
    """By sensor key, in two queries for any number of sensors. `now` is the server's clock."""
    own, wanted, reported = schedule_states.c, schedule_versions.c, sensor_states.c
    query = (
        select(
            *reported["sensor", "status_at"],
            reported.status["time"].label("time"),
            *own["mode", "held_digest", "findings"],
            *wanted["set_at", "digest", "payload"],
        )
        .select_from(
            sensor_states.outerjoin(schedule_states, own.sensor == reported.sensor).outerjoin(
                schedule_versions, wanted.id == own.version_id
            )
        )
        .where(among(db, reported.sensor, keys))
    )
    rows = db.execute(query).all()
    times = {row.sensor: sensor_time(now, row.time, row.status_at) for row in rows}
    timelines = runs_since(db, times, min(times.values(), default=now))
    found = {}
    for row in rows:
        wire = Wire.model_validate_json(row.payload) if row.payload else NO_SCHEDULE
        running_version, asleep_until = _at(timelines.get(row.sensor, []), times[row.sensor])
        found[row.sensor] = Standing(
            **row.findings or {},
            mode=row.mode or "auto",
            hours_awake=wire.awake.hours_awake,
            version=wire.version or None,
            set_at=None if row.set_at is None else utc(row.set_at),
            confirmed=row.digest is not None and row.held_digest == row.digest,
            running_version=running_version,
            asleep_until=asleep_until,
        )
    return found


def get_schedule(db: Connection, site: Site, sensor: Sensor) -> Schedule:
    """One sensor's."""
    state = read_state(db, site, sensor)
    standing = standings(db, [sensor.key], site.clock.now())[sensor.key]
    if (standing.version or 0) != state.wire.version:
        return get_schedule(db, site, sensor)  # a version was set between the two reads
    plan = plan_summary(db, plan_id) if (plan_id := current_plan_id(db, sensor)) else None
    if plan and (plan.blocks, plan.block_minutes) != state.wire.awake:
        plan = None
    values = dict(standing) | described(state.wire)
    for version in list_versions(db, sensor, state.wire.version + 1, 1):
        values |= version.model_dump(include={"author", "reason", "digest", "confirmed_at", "start"})
    return Schedule.model_validate(
        values
        | {
            "sensor_id": sensor.id,
            "timezone": sensor.timezone,
            "provisional": bool(plan and plan.provisional),
            "quality": plan and plan.quality,
            "plan": plan,
        }
    )


def _at(timeline: list[Run], now: int) -> tuple[int | None, datetime | None]:
    version = next((run.wire.version for run in timeline if run.start <= now < run.end), 0)
    sleeps = asleep_within(timeline, now, now + _LONGEST_SLEEP_S)
    return version or None, utc(sleeps[0][1]) if sleeps and sleeps[0][0] == now else None
