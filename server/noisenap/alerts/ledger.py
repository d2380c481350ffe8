"""Alerts as they open and close."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, RowMapping, insert, select, update

from noisenap.alerts.channels import Notice, queue_notices
from noisenap.clock import utc
from noisenap.sensors import Sensor
from noisenap.store import among, newest_first
from noisenap.store.tables.alerts import alerts

_IS_OPEN = alerts.c.closed_at.is_(None)


class Alert(BaseModel):
    """Something about one sensor that needed a person, from `opened_at` until `closed_at`."""

    id: int
    sensor_id: str
    kind: str = Field(examples=["overdue"])
    message: str = Field(description="The latest finding while it was open")
    opened_at: datetime
    closed_at: datetime | None


def list_alerts(db: Connection, sensor_id: str | None, open_only: bool, before: int | None, limit: int) -> list[Alert]:
    """The newest first."""
    conditions = [_IS_OPEN] if open_only else []
    return [_alert(row) for row in newest_first(db, alerts, sensor_id, before, limit, *conditions)]


def open_alerts(db: Connection, sensor_keys: Iterable[int]) -> dict[int, list[Alert]]:
    """By sensor key, for those that have any."""
    found: dict[int, list[Alert]] = {}
    query = select(alerts).where(_IS_OPEN, among(db, alerts.c.sensor, sensor_keys)).order_by(alerts.c.id)
    for row in db.execute(query).mappings():
        found.setdefault(row["sensor"], []).append(_alert(row))
    return found


def settle(
    db: Connection, sensor: Sensor, were_open: Iterable[Alert], hold: Mapping[str, str], now: int
) -> list[Alert]:
    """Open an alert for each kind that newly holds, close those that no longer do, and queue a notice of each.

    One that stays open takes the new message without a notice. Returns those that are open now.
    """
    were = {alert.kind: alert for alert in were_open}
    still_open, told = [], []
    for kind, message in sorted(hold.items()):
        if (alert := were.pop(kind, None)) is None:
            values = {"sensor": sensor.key, "sensor_id": sensor.id, "kind": kind, "message": message, "opened_at": now}
            alert = _alert(db.execute(insert(alerts).returning(alerts), values).mappings().one())
            told.append(_notice(alert, "opened", now))
        elif alert.message != message:
            db.execute(update(alerts).where(alerts.c.id == alert.id), {"message": message})
        still_open.append(alert.model_copy(update={"message": message}))
    for alert in were.values():
        db.execute(update(alerts).where(alerts.c.id == alert.id), {"closed_at": now})
        told.append(_notice(alert, "closed", now))
    queue_notices(db, told)
    return still_open


def _notice(alert: Alert, event: Literal["opened", "closed"], now: int) -> Notice:
    return Notice(
        # An alert's number alone comes round again after a restore, and a receiver would drop the notice as a repeat.
        id=f"{alert.sensor_id}-{alert.id}-{int(alert.opened_at.timestamp())}-{event}",
        event=event,
        at=utc(now),
        sensor_id=alert.sensor_id,
        kind=alert.kind,
        text=f"{alert.sensor_id}: {'no longer holds: ' if event == 'closed' else ''}{alert.message}",
    )


def _alert(row: RowMapping) -> Alert:
    return Alert.model_validate(dict(row))  # pydantic reads Unix seconds as UTC
