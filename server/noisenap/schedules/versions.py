"""Every schedule that the server has wanted for a sensor."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, insert, select

from noisenap.clock import utc
from noisenap.protocol import digest
from noisenap.schedules.states import State, write_state
from noisenap.schedules.watch_dates import watched_dates
from noisenap.schedules.wire import RENEW_WITHIN_S, VALID_S, Blocks, DateSpan, Wire
from noisenap.sensors import Sensor, record_change
from noisenap.store import Author
from noisenap.store.tables.schedules import schedule_runs, schedule_versions
from noisenap_analysis.plans import full_day_spans, times_of
from noisenap_analysis.series import local_date
from noisenap_analysis.series.localtime import DAY_S

versions = schedule_versions.c


class Version(BaseModel):
    """A schedule that the server wanted, and when the sensor took it on."""

    version: int
    set_at: datetime
    author: str
    reason: str
    plan_id: int | None
    digest: str
    block_minutes: int
    blocks: list[int] | None = Field(description="Indexes from local midnight, or null for always awake")
    times: list[str]
    hours_awake: float = Field(description="On a day without an audit or a watch")
    full_days: list[DateSpan] = Field(description="Audits and watches: first and last local dates, measured in full")
    confirmed_at: datetime | None = Field(description="When the sensor first reported it")
    start: datetime | None = Field(description="When the sensor said that it starts")


def issue(db: Connection, state: State, blocks: Blocks, plan_id: int | None, reason: str, author: Author) -> None:
    """Make these blocks, with the sensor's audits and watches, the wanted schedule. Ingest then publishes it."""
    wire = _wire(db, state, blocks, state.wire.version + 1, state.now + VALID_S)
    values = {
        "sensor": state.sensor.key,
        "version": wire.version,
        "set_at": author.at,
        "author": author.name,
        "reason": reason,
        "plan_id": plan_id,
        "payload": wire.payload,
        "digest": digest(wire.payload),
        "announced": False,
    }
    version_id = db.execute(insert(schedule_versions).returning(versions.id), values).scalar_one()
    write_state(db, state.sensor, version_id=version_id, renew_at=renewal_time(wire, state, author.at))
    record_change(db, author, state.sensor.id, f"set schedule {wire.version}: {reason}")


def refresh(db: Connection, state: State, author: Author, reason: str | None = None) -> None:
    """Issue the same blocks again if the audits, watches, zone or validity have moved on from the wanted schedule."""
    old = state.wire
    if old.blocks is None:
        return
    if old.valid_until - state.now <= RENEW_WITHIN_S or old.offsets[0][0] > state.now + DAY_S:
        cause = "renewed the UTC offsets and the audit days"
    else:
        new, today = _wire(db, state, old.awake, old.version, old.valid_until), state.today
        if _offsets_from(old, state.now) != _offsets_from(new, state.now):
            cause = f"the clocks are now those of {state.sensor.timezone}"
        elif [(max(first, today), last) for first, last in old.full_dates if last >= today] != new.full_dates:
            cause = "the audit days changed"
        else:
            return
    issue(db, state, old.awake, state.plan_id, reason or cause, author)


def renewal_time(wire: Wire, state: State, now: int) -> int | None:
    """When that schedule needs renewing, on the server's clock, which shows `now`."""
    return None if wire.blocks is None else wire.valid_until - RENEW_WITHIN_S + now - state.now


def list_versions(db: Connection, sensor: Sensor, before: int | None = None, limit: int = 100) -> list[Version]:
    """Those with a number below `before`, the newest first."""
    runs = schedule_runs.alias()
    first_run = (
        select(func.min(runs.c.id))
        .where(runs.c.version_id == versions.id)
        .correlate(schedule_versions)
        .scalar_subquery()
    )
    query = (
        select(schedule_versions, *schedule_runs.c["confirmed_at", "start"])
        .select_from(schedule_versions.outerjoin(schedule_runs, schedule_runs.c.id == first_run))
        .where(versions.sensor == sensor.key)
        .order_by(versions.version.desc())
        .limit(limit)
    )
    found = []
    for row in db.execute(query if before is None else query.where(versions.version < before)).mappings():
        wire = Wire.model_validate_json(row["payload"])
        instants = {name: None if row[name] is None else utc(row[name]) for name in ("set_at", "confirmed_at", "start")}
        found.append(Version.model_validate({**row, **instants, **described(wire)}))
    return found


def described(wire: Wire) -> dict[str, object]:
    """A schedule's content as users read it."""
    return {
        "block_minutes": wire.block_minutes,
        "blocks": wire.blocks,
        "times": ["00:00-24:00"] if wire.blocks is None else times_of(wire.blocks, wire.block_minutes),
        "hours_awake": wire.awake.hours_awake,
        "full_days": wire.full_dates,
    }


def _wire(db: Connection, state: State, blocks: Blocks, version: int, valid_until: int) -> Wire:
    zone = state.sensor.timezone
    # Only the planner's own schedules are woken to relearn.
    life = state.life if state.mode == "auto" else state.life.model_copy(update={"relearns": []})
    audits = full_day_spans(state.policy, life, state.today, local_date(valid_until, zone))
    return Wire.made(version, blocks, audits + watched_dates(db, state.sensor), zone, (state.now, valid_until))


def _offsets_from(wire: Wire, now: int) -> list[tuple[int, int]]:
    current = [offset for since, offset in wire.offsets if since <= now] or [wire.offsets[0][1]]
    return [(now, current[-1]), *(change for change in wire.offsets[1:] if change[0] > now)]
