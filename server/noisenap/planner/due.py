"""Finding the sensors that are due a review, and forgetting old jobs."""

from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, or_, select
from sqlalchemy.exc import IntegrityError

from noisenap.planner.jobs import REVIEW_PRIORITY
from noisenap.protocol import FUTURE_S
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap.store.tables.levels import hours
from noisenap.store.tables.schedules import jobs, plans, plans_in_force, schedule_states, schedule_versions
from noisenap.store.tables.sensors import changes, sensors
from noisenap_analysis.series.localtime import DAY_S

PLANNER = "the planner"
KEPT_S = 30 * DAY_S

states = schedule_states.c


def last_change(db: Connection, sensor: Sensor | None = None) -> int:
    """The newest entry in the change log, of one sensor or of any."""
    query = select(func.max(changes.c.id))
    return db.scalar(query.where(changes.c.sensor_id == sensor.id) if sensor else query) or 0


def find_due(site: Site, changed_too: bool = True) -> set[int]:
    """A review is due when levels reach the end of a local day, a schedule needs renewing, or a user changed anything.

    Looking for the last costs a probe for each sensor, so callers skip it while the change log stands still.
    """
    now = site.clock.now()
    # No level lies in the server's future, so most sensors are passed over without a look at theirs.
    new_day = (states.review_hour <= (now + FUTURE_S) // 3600) & exists().where(
        hours.c.sensor == states.sensor, hours.c.hour >= states.review_hour
    )
    due: list[ColumnElement[bool]] = [new_day, states.renew_at <= now]
    if changed_too:
        reviewed = func.coalesce(states.reviewed_change, 0)
        due.append(exists().where(changes.c.sensor_id == sensors.c.id, changes.c.id > reviewed))
    query = select(sensors.c.key).outerjoin(schedule_states) if changed_too else select(states.sensor)
    with site.database.read() as db:
        waiting = set(db.scalars(select(jobs.c.sensor).where(jobs.c.kind == "review")))
        return set(db.scalars(query.where(or_(*due)))) - waiting


def queue_reviews(site: Site, keys: set[int]) -> None:
    """One job for each of these sensors."""
    if keys:
        now = site.clock.now()
        job = {"kind": "review", "state": "queued", "priority": REVIEW_PRIORITY, "author": PLANNER, "created_at": now}
        # Another planner may have queued one meanwhile, or its sensor may be gone. The next look finds the rest.
        with suppress(IntegrityError), site.database.write() as db:
            db.execute(insert(jobs), [job | {"sensor": key} for key in sorted(keys)])


def forget_old_jobs(db: Connection, now: int) -> None:
    """After a month: finished jobs, and previews that nobody pushed."""
    parts = jobs.alias()
    db.execute(delete(jobs).where(jobs.c.finished_at < now - KEPT_S))
    db.execute(delete(jobs).where(jobs.c.state == "fleet", ~exists().where(parts.c.fleet_job == jobs.c.id)))
    used = [exists().where(table.c.plan_id == plans.c.id) for table in (plans_in_force, schedule_versions)]
    db.execute(delete(plans).where(plans.c.created_at < now - KEPT_S, ~or_(*used)))
