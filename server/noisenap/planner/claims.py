"""Taking jobs from the queue. A claim is a lease, so the jobs of a planner that dies go to another."""

import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, tuple_, update
from sqlalchemy.exc import DBAPIError

from noisenap.planner.jobs import Result
from noisenap.store import Site, among
from noisenap.store.tables.schedules import jobs

LEASE_S = 30
MOST_ATTEMPTS = 3
# A job that hangs stops having its lease renewed.
LONGEST_RUN_S = 1800


@dataclass(frozen=True)
class Claim:
    """One attempt at a job."""

    id: int
    kind: str
    sensor_key: int
    order: dict[str, Any] | None
    author: str
    attempt: int


def claim(site: Site, most: int) -> list[Claim]:
    """The most urgent jobs. One that has been tried before comes alone, so that it takes no others down with it."""
    now = int(time.time())
    columns = select(jobs)
    lapsed = columns.where(jobs.c.state == "running", jobs.c.leased_until <= now).limit(1)
    queued = columns.where(jobs.c.state == "queued").order_by(jobs.c.priority, jobs.c.id).limit(most)
    with site.database.read() as db:  # so that an idle planner never takes SQLite's write lock
        if not (db.execute(queued.limit(1)).first() or db.execute(lapsed).first()):
            return []
    with site.database.write() as db:
        rows = db.execute(lapsed.with_for_update(skip_locked=True, key_share=True)).all()
        rows = rows or db.execute(queued.with_for_update(skip_locked=True, key_share=True)).all()
        claims = [
            Claim(row.id, row.kind, row.sensor, row.order, row.author, row.attempts + 1)
            for row in rows
            if row.priority == rows[0].priority
        ]
        values = {"state": "running", "attempts": jobs.c.attempts + 1, "leased_until": now + LEASE_S}
        db.execute(update(jobs).where(among(db, jobs.c.id, (taken.id for taken in claims))).values(values))
    return claims


@contextmanager
def holding(site: Site, claims: Sequence[Claim]) -> Generator[None]:
    """Keep renewing these leases."""
    done, deadline = threading.Event(), time.monotonic() + LONGEST_RUN_S

    def renew() -> None:
        while not done.wait(LEASE_S / 3) and time.monotonic() < deadline:
            with suppress(DBAPIError), site.database.write() as db:
                db.execute(update(jobs).where(*_held(claims)), {"leased_until": int(time.time()) + LEASE_S})

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def is_held(db: Connection, taken: Claim) -> bool:
    """Whether this attempt is still the job's own. If so it stays that until the commit."""
    return db.execute(select(jobs.c.id).where(*_held([taken])).with_for_update(key_share=True)).first() is not None


def finish(db: Connection, taken: Claim, result: Result, now: int) -> None:
    """A review leaves its findings with its sensor, and no job behind."""
    if taken.kind == "review":
        db.execute(delete(jobs).where(*_held([taken])))
    else:
        state = "failed" if result.error else "done"
        values = {"state": state, "finished_at": now, "result": result.model_dump(mode="json", exclude_defaults=True)}
        db.execute(update(jobs).where(*_held([taken])), values)


def release(db: Connection, taken: Claim) -> None:
    """Let the job be tried again at once."""
    db.execute(update(jobs).where(*_held([taken])), {"leased_until": 0})


def _held(claims: Sequence[Claim]) -> tuple[ColumnElement[bool], ...]:
    attempts = tuple_(jobs.c.id, jobs.c.attempts).in_([(taken.id, taken.attempt) for taken in claims])
    return jobs.c.id.in_([taken.id for taken in claims]), attempts, jobs.c.state == "running"
