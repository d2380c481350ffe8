"""The newest messages that ingest refused, kept for the operator."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, delete, func, insert, select

from noisenap.clock import utc
from noisenap.store import newest_first
from noisenap.store.tables.operations import refused_messages

KEPT_MESSAGES = 1000
KEPT_BYTES = 1024


class Incoming(NamedTuple):
    """A message from a sensor, not yet read."""

    sensor_id: str
    kind: str
    payload: bytes


class RefusedMessage(BaseModel):
    """A message that was refused in whole or in part, with the start of its payload."""

    id: int
    at: datetime
    sensor_id: str
    kind: str
    reason: str
    payload: str


def keep_refused(db: Connection, refused: Sequence[tuple[Incoming, str]], now: int) -> None:
    """Keep `(message, reason)` pairs, and forget the oldest."""
    if not refused:
        return
    rows = [
        {
            "at": now,
            "sensor_id": repr(message.sensor_id[:64])[1:-1],
            "kind": message.kind,
            "reason": reason[:300].replace("\0", ""),
            "payload": message.payload[:KEPT_BYTES],
        }
        for message, reason in refused[-KEPT_MESSAGES:]
    ]
    db.execute(insert(refused_messages), rows)
    newest = select(func.max(refused_messages.c.id)).scalar_subquery()
    db.execute(delete(refused_messages).where(refused_messages.c.id <= newest - KEPT_MESSAGES))


def list_refused(db: Connection, sensor_id: str | None, before: int | None, limit: int) -> list[RefusedMessage]:
    """The newest first."""
    return [
        RefusedMessage.model_validate({**row, "at": utc(row["at"]), "payload": row["payload"].decode(errors="replace")})
        for row in newest_first(db, refused_messages, sensor_id, before, limit)
    ]
