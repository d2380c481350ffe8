"""What the server holds about each sensor's schedule."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from noisenap.errors import NotFound
from noisenap.schedules.planning import Overrides, policy_of
from noisenap.schedules.wire import NO_SCHEDULE, Wire
from noisenap.sensors import Sensor, get_sensor, lock_sensors
from noisenap.store import Site, upsert
from noisenap.store.tables.schedules import schedule_states, schedule_versions
from noisenap.store.tables.sensors import sensor_states
from noisenap_analysis.plans import Life, Policy
from noisenap_analysis.series import local_date

Mode = Literal["auto", "manual", "always-on"]

_CLOCK_SLACK_S = 3600


class LatestDay(BaseModel):
    """The Lden of the last local date that is over. The interval is 90%."""

    date: date
    lden: float
    lden_low: float
    lden_high: float
    estimated: bool


class Findings(BaseModel):
    """What the planner's last review found."""

    reviewed_through: date | None = Field(
        default=None, description="The last local date that the planner has seen whole"
    )
    verdict: str | None = Field(default=None, description="What it made of them, such as how far learning has come")
    notice: str | None = Field(default=None, description="A current shift in level or change of pattern")
    notice_since: date | None = None
    withheld: str | None = Field(default=None, description="Why the planner is not pushing a plan")
    latest_day: LatestDay | None = None


@dataclass(frozen=True)
class State:
    """One sensor's. `wire` is the wanted schedule, and `now` is the time on the sensor's own clock."""

    sensor: Sensor
    mode: Mode
    overrides: Overrides
    policy: Policy
    wire: Wire
    plan_id: int | None
    life: Life
    findings: Findings
    now: int
    next_checkin: int | None
    heard_from: bool
    reports_status: bool

    @property
    def today(self) -> date:
        return local_date(self.now, self.sensor.timezone)


def read_state(db: Connection, site: Site, sensor: Sensor) -> State:
    """In one query."""
    own, reported = schedule_states.c, sensor_states.c
    query = (
        select(schedule_states, *reported["seen_at", "status", "status_at"], *schedule_versions.c["payload", "plan_id"])
        .select_from(
            sensor_states.outerjoin(schedule_states, own.sensor == reported.sensor).outerjoin(
                schedule_versions, schedule_versions.c.id == own.version_id
            )
        )
        .where(reported.sensor == sensor.key)
    )
    if (row := db.execute(query).first()) is None:
        raise NotFound(f'the sensor "{sensor.id}" has just been deleted', "id")
    status = row.status or {}
    return State(
        sensor=sensor,
        mode=row.mode or "auto",
        overrides=row.overrides or {},
        policy=policy_of(sensor, row.overrides or {}, site.settings),
        wire=Wire.model_validate_json(row.payload) if row.payload else NO_SCHEDULE,
        plan_id=row.plan_id,
        life=Life.model_validate(row.life or {}),
        findings=Findings.model_validate(row.findings or {}),
        now=sensor_time(site.clock.now(), status.get("time"), row.status_at),
        next_checkin=status.get("next_checkin"),
        heard_from=row.seen_at is not None,
        reports_status=bool(status),
    )


def lock_state(db: Connection, site: Site, sensor: Sensor) -> State:
    """The state as it stays until the commit. Every change starts here."""
    lock_sensors(db, [sensor.id])
    return read_state(db, site, get_sensor(db, sensor.id))


def write_state(db: Connection, sensor: Sensor, **columns: Any) -> None:
    """Under `lock_state`."""
    upsert(db, schedule_states, [{"sensor": sensor.key, **columns}])


def sensor_time(now: int, reported: int | None, reported_at: int | None) -> int:
    """A sensor that replays the past keeps its schedule by its own dates. One that runs ahead is simply wrong."""
    behind_s = reported_at - reported if reported and reported_at else 0
    return now - behind_s if behind_s > _CLOCK_SLACK_S else now
