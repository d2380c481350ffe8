"""Getting schedules to sensors, and hearing which they run. Ingest calls both functions on whole batches."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, update

from noisenap.protocol import Outgoing, Report, digest
from noisenap.schedules.wire import NO_SCHEDULE
from noisenap.store import among, upsert
from noisenap.store.tables.schedules import schedule_runs, schedule_states, schedule_versions
from noisenap.store.tables.sensors import sensors
from noisenap_analysis.series.localtime import DAY_S

_ANNOUNCED_AT_ONCE = 1000
_LONGEST_WAIT_S = 2 * DAY_S  # new blocks wait for the next midnight at most
_NO_SCHEDULE = NO_SCHEDULE.payload
_NO_SCHEDULE_DIGEST = digest(_NO_SCHEDULE)

states, versions, runs = schedule_states.c, schedule_versions.c, schedule_runs.c


def announce(db: Connection) -> list[Outgoing]:
    """New versions, oldest first. One that is lost on its way is sent again when a status shows it."""
    query = (
        select(versions.id, sensors.c.id, versions.payload)
        .select_from(schedule_versions.join(sensors))
        .where(versions.announced == False)  # noqa: E712  (this form uses the index on both databases)
        .order_by(versions.id)
        .limit(_ANNOUNCED_AT_ONCE)
        .with_for_update(of=schedule_versions, key_share=True, skip_locked=True)
    )
    rows = db.execute(query).all()
    if rows:
        db.execute(
            update(schedule_versions).where(among(db, versions.id, (row[0] for row in rows))), {"announced": True}
        )
    newest = {sensor_id: payload for _, sensor_id, payload in rows}
    return [Outgoing(sensor_id, "schedule", payload) for sensor_id, payload in newest.items()]


def answer_status(db: Connection, reports: Sequence[Report], now: int) -> list[Outgoing]:
    """Record what each sensor runs, and send the wanted schedule to those that hold another."""
    query = (
        select(states.sensor, states.held_digest, versions.digest, versions.id)
        .select_from(schedule_states.outerjoin(schedule_versions, versions.id == states.version_id))
        .where(among(db, states.sensor, {report.sensor_key for report in reports}))
    )
    rows = db.execute(query).all()
    held = {key: held_digest for key, held_digest, _, _ in rows}
    wanted = {key: (wanted_digest, version_id) for key, _, wanted_digest, version_id in rows if version_id}
    latest = {report.sensor_key: report for report in reports}
    eventful = {
        report.sensor_key
        for report in reports
        if report.status.changes or report.status.schedule != held.get(report.sensor_key)
    }
    if eventful:
        _record_runs(db, [report for report in reports if report.sensor_key in eventful], held, now)
        upsert(db, schedule_states, [{"sensor": key, "held_digest": latest[key].status.schedule} for key in eventful])

    behind = [key for key, (wanted_digest, _) in wanted.items() if latest[key].status.schedule != wanted_digest]
    answers = [
        Outgoing(report.sensor_id, "schedule", _NO_SCHEDULE)
        for key, report in latest.items()
        if key not in wanted and report.status.schedule not in (None, _NO_SCHEDULE_DIGEST)
    ]
    if behind:
        found = select(versions.sensor, versions.payload).where(among(db, versions.id, (wanted[k][1] for k in behind)))
        answers += [Outgoing(latest[key].sensor_id, "schedule", payload) for key, payload in db.execute(found)]
    return answers


def _record_runs(db: Connection, reports: Sequence[Report], held: dict[int, str | None], now: int) -> None:
    keys = {report.sensor_key for report in reports}
    digests = {report.status.schedule or "" for report in reports}
    digests |= {change.digest for report in reports for change in report.status.changes}
    query = select(versions.sensor, versions.digest, versions.id, versions.set_at)
    found = db.execute(query.where(among(db, versions.sensor, keys), among(db, versions.digest, digests)))
    known = {(key, name): (version_id, set_at) for key, name, version_id, set_at in found}
    recorded: dict[int, set[tuple[int | None, int]]] = defaultdict(set)
    for key, version_id, start in db.execute(
        select(runs.sensor, runs.version_id, runs.start).where(among(db, runs.sensor, keys))
    ):
        recorded[key].add((version_id, start))

    new: list[dict[str, int | None]] = []
    for report in reports:
        key, status, running = report.sensor_key, report.status, held.get(report.sensor_key)
        # A clock that is ahead, or has gone back past what is on record, must not rewrite the sensor's history.
        earliest = max((start for _, start in recorded[key]), default=0) - _LONGEST_WAIT_S
        time = status.time if status.time and earliest <= status.time <= now else now
        for change in status.changes:
            version_id, set_at = known.get((key, change.digest), (None, 0))
            if version_id and change.start is not None and change.start <= now + _LONGEST_WAIT_S:
                start = max(change.start, min(set_at, time))
                if (version_id, start) not in recorded[key]:
                    recorded[key].add((version_id, start))
                    new.append({"sensor": key, "version_id": version_id, "start": start})
                    running = change.digest
        if status.schedule != running:
            new.append({"sensor": key, "version_id": known.get((key, status.schedule), (None,))[0], "start": time})
        held[key] = status.schedule
    if new:
        db.execute(insert(schedule_runs), [run | {"confirmed_at": now} for run in new])
