"""The broker's accounts, which the database owns: one for each sensor and one for each ingest worker."""

import secrets
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Row, bindparam, select

from noisenap.broker import vault
from noisenap.store import upsert
from noisenap.store.tables.operations import account_revision, workers
from noisenap.store.tables.sensors import sensors

# A sensor's id cannot hold a dot, so no sensor can pass for a worker.
WORKER_PREFIX = "server."

_SENSOR_HASH = select(sensors.c.password_hash).where(sensors.c.id == bindparam("name"))
_WORKER_HASH = select(workers.c.password_hash).where(workers.c.name == bindparam("name"))


def password_hash(db: Connection, name: str) -> str | None:
    """The account's hash, or None if it does not exist or is revoked."""
    return db.scalar(_WORKER_HASH if name.startswith(WORKER_PREFIX) else _SENSOR_HASH, {"name": name})


def all_accounts(db: Connection) -> Iterable[Row[str, str]]:
    """Each working account's name and hash, read a few at a time."""
    live_sensors = select(sensors.c.id, sensors.c.password_hash).where(sensors.c.password_hash.is_not(None))
    everyone = live_sensors.union_all(select(workers.c.name, workers.c.password_hash))
    return db.execute(everyone.execution_options(yield_per=10_000))


def worker_names(db: Connection) -> Sequence[str]:
    """The accounts that may use every sensor's topics."""
    return db.scalars(select(workers.c.name)).all()


def share_group(db: Connection) -> str:
    """The name under which workers share a subscription.

    It is secret because Mosquitto's ACL lets anyone join a group, and then drops the messages that fall to them.
    """
    return vault.read_or_make(db, "share-group", lambda: f"noisenap-{secrets.token_hex(16)}")


def mark_changed(db: Connection) -> None:
    """Call in the transaction that adds, changes or removes an account."""
    upsert(db, account_revision, [{"id": 1, "revision": secrets.token_hex(8)}])


def revision(db: Connection) -> str | None:
    """A value that differs after every change of accounts."""
    return db.scalar(select(account_revision.c.revision))
