"""Secrets that every process of an installation must agree on."""

from collections.abc import Callable

from sqlalchemy import Connection, select

from noisenap.store import insert_new, upsert
from noisenap.store.tables.broker import broker_secrets


def read(db: Connection, name: str) -> str | None:
    """None until it is made."""
    return db.scalar(select(broker_secrets.c.value).where(broker_secrets.c.name == name))


def read_or_make(db: Connection, name: str, make: Callable[[], str]) -> str:
    """Of two servers that start together, the first to insert wins and the other reads its value."""
    while not (value := read(db, name)):
        insert_new(db, broker_secrets, {"name": [name], "value": [make()]})
    return value


def write(db: Connection, name: str, value: str) -> None:
    """Replace it."""
    upsert(db, broker_secrets, [{"name": name, "value": value}])
