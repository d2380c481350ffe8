"""Alerts as they open and close."""

from collections.abc import Iterable, Mapping
from datetime import datetime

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
    message: str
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


def settle(db: Connection, sensor: Sensor, were_open: Iterable[Alert], hold: Mapping[str, str], now: int) -> None:
    """Open an alert for each kind that newly holds, close those that no longer do, and queue a notice of each."""
    were = {alert.kind: alert for alert in were_open}
    told = []
    for kind in sorted(hold.keys() - were.keys()):
        values = {"sensor": sensor.key, "sensor_id": sensor.id, "kind": kind, "message": hold[kind], "opened_at": now}
        alert_id = db.execute(insert(alerts).returning(alerts.c.id), values).scalar_one()
        told.append((alert_id, "opened", kind, hold[kind]))
    for kind in sorted(were.keys() - hold.keys()):
        db.execute(update(alerts).where(alerts.c.id == were[kind].id), {"closed_at": now})
        told.append((were[kind].id, "closed", kind, f"no longer holds: {were[kind].message}"))
    queue_notices(
        db,
        [
            Notice(
                id=f"{id_}-{event}",
                event=event,
                at=utc(now),
                sensor_id=sensor.id,
                kind=kind,
                text=f"{sensor.id}: {text}",
            )
            for id_, event, kind, text in told
        ],
    )


def _alert(row: RowMapping) -> Alert:
    return Alert.model_validate(dict(row))  # pydantic reads Unix seconds as UTC
