"""Each ingest worker's broker account, and the heartbeat that shows it is listening."""

import secrets
import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, delete, func, select, update

from noisenap.broker import accounts, passwords
from noisenap.store.tables.operations import workers

BEAT_S = 2
_DEAF_AFTER_S = 10
_FORGET_AFTER_S = 3600


class Presence:
    """One worker's row. Each has a user name of its own, since the broker binds client ids to user names."""

    def __init__(self) -> None:
        self.name = accounts.WORKER_PREFIX + secrets.token_hex(6)
        self.password, self._password_hash = passwords.new_password()

    def beat(self, db: Connection, listening: bool, counters: Mapping[str, int]) -> None:
        """Say that this worker lives, making its account if the database lacks it."""
        now = int(time.time())
        values = {"alive_at": now, "listening_at": now if listening else None, "counters": dict(counters)}
        if not db.execute(update(workers).where(workers.c.name == self.name), values).rowcount:
            db.execute(delete(workers).where(workers.c.alive_at < now - _FORGET_AFTER_S))
            db.execute(workers.insert(), {**values, "name": self.name, "password_hash": self._password_hash})
            accounts.mark_changed(db)

    def leave(self, db: Connection) -> None:
        """Withdraw the account, so that `/health` does not count on this worker."""
        db.execute(delete(workers).where(workers.c.name == self.name))
        accounts.mark_changed(db)


def last_beat(db: Connection) -> int:
    """When any worker last showed that it lives, or 0."""
    return db.scalar(select(func.max(workers.c.alive_at))) or 0


def listening_workers(db: Connection) -> dict[str, Counter[str]]:
    """The counters of each worker that is subscribed now, by name."""
    query = select(workers.c.name, workers.c.counters).where(workers.c.listening_at >= time.time() - _DEAF_AFTER_S)
    return {name: Counter(counters) for name, counters in db.execute(query)}
