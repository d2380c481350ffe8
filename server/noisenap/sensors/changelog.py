"""Who changed what."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, insert

from noisenap.clock import utc
from noisenap.store import Author, newest_first
from noisenap.store.tables.sensors import changes


class LoggedChange(BaseModel):
    """One change to a sensor, a schedule or a token."""

    id: int
    at: datetime
    author: str
    sensor_id: str | None
    what: str


def record_change(db: Connection, author: Author, sensor_id: str | None, what: str) -> None:
    """Call in the transaction that makes the change."""
    db.execute(insert(changes), {"at": author.at, "author": author.name, "sensor_id": sensor_id, "what": what})


def list_changes(db: Connection, sensor_id: str | None, before: int | None, limit: int) -> list[LoggedChange]:
    """The newest first."""
    rows = newest_first(db, changes, sensor_id, before, limit)
    return [LoggedChange.model_validate({**row, "at": utc(row["at"])}) for row in rows]
