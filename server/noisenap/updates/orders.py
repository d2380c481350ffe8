"""Ordering a change of settings or firmware, and seeing how far it has come."""

import json
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, func, select, update

from noisenap.clock import utc
from noisenap.sensors import Sensor, lock_sensors, record_change
from noisenap.store import Author, among, insert_new, upsert
from noisenap.store.tables.sensors import sensor_states
from noisenap.store.tables.updates import firmware_builds, update_orders
from noisenap.updates.bundle import Bundle
from noisenap.updates.pins import check_pins
from noisenap.updates.reports import Kind, Remote, remote_part
from noisenap.updates.settings import SettingsChanges, without_secrets
from noisenap_analysis.errors import InputError

Ending = Literal["applied", "failed", "cancelled"]
OPEN = update_orders.c.state == "waiting"


class Order(BaseModel):
    """One change for one sensor."""

    state: Literal["waiting", "downloading", "on-trial", "applied", "failed", "cancelled"]
    error: str | None = Field(description="Why it failed. The sensor then runs what it ran before.")
    requested_at: datetime
    finished_at: datetime | None
    build: str | None = Field(description="The firmware that was ordered.")
    downloaded: float | None = Field(description="The share of it that the sensor holds.")
    settings: dict[str, Any] | None = Field(description="The settings that were ordered, without their passwords.")


class Updates(BaseModel):
    """What a sensor runs, and its latest order of each kind."""

    id: str
    running_build: str | None = Field(description="Null if it has not reported one, and so cannot take orders yet.")
    settings: Order | None = None
    firmware: Order | None = None


def order_settings(db: Connection, sensor: Sensor, changes: SettingsChanges, author: Author) -> None:
    """Queue these changes, together with any that are still waiting."""
    given = changes.as_sent()
    if not given:
        raise InputError("give at least one setting to change")
    lock_sensors(db, [sensor.id])
    waiting = db.scalar(select(update_orders.c.settings).where(*_the(sensor.key, "settings")))
    merged = (waiting or {}) | given
    check_pins(sensor.id, sensor.board, merged)
    _place(db, sensor, "settings", author, settings=merged, shown=without_secrets(merged))
    record_change(db, author, sensor.id, f"ordered settings {json.dumps(without_secrets(given), ensure_ascii=False)}")


def order_firmware(db: Connection, sensor: Sensor, bundle: Bundle, author: Author) -> None:
    """Queue this firmware. It is stored, so a download outlasts an upgrade of the server."""
    lock_sensors(db, [sensor.id])
    insert_new(db, firmware_builds, {"build": [bundle.build], "sha256": [bundle.sha256], "content": [bundle.packed]})
    _place(db, sensor, "firmware", author, build=bundle.build)
    record_change(db, author, sensor.id, f"ordered firmware {bundle.build}")


def cancel_orders(db: Connection, sensor: Sensor, author: Author) -> None:
    """Withdraw what is still open. A change that the sensor is already trying runs its course."""
    lock_sensors(db, [sensor.id])
    for kind in db.scalars(select(update_orders.c.kind).where(update_orders.c.sensor == sensor.key, OPEN)).all():
        finish(db, sensor.key, kind, "cancelled", None, author.at)
        record_change(db, author, sensor.id, f"cancelled the {kind} order")


def finish(db: Connection, sensor_key: int, kind: Kind, ending: Ending, error: str | None, now: int) -> None:
    """Close an order, and forget its passwords."""
    values = {"state": ending, "error": error, "finished_at": now, "settings": None}
    db.execute(update(update_orders).where(*_the(sensor_key, kind)), values)


def describe_updates(db: Connection, sensors: Sequence[Sensor]) -> list[Updates]:
    """One entry for each of these sensors, in two queries."""
    keys = [sensor.key for sensor in sensors]
    statuses = select(sensor_states.c.sensor, sensor_states.c.status).where(among(db, sensor_states.c.sensor, keys))
    remotes = {key: remote_part(status or {}) or Remote() for key, status in db.execute(statuses)}
    found = {sensor.key: Updates(id=sensor.id, running_build=remotes[sensor.key].build) for sensor in sensors}
    orders = select(update_orders, func.length(firmware_builds.c.content).label("size")).outerjoin(firmware_builds)
    for row in db.execute(orders.where(among(db, update_orders.c.sensor, keys))):
        setattr(found[row.sensor], row.kind, _order(row, remotes[row.sensor]))
    return list(found.values())


def _the(sensor_key: int, kind: Kind) -> tuple[Any, ...]:
    return update_orders.c.sensor == sensor_key, update_orders.c.kind == kind


def _place(db: Connection, sensor: Sensor, kind: Kind, author: Author, **content: Any) -> None:
    # The id is random because a restored backup would rewind a counter, and the sensor would take it for an old one.
    fresh = {"id": secrets.token_hex(6), "state": "waiting", "error": None, "finished_at": None}
    upsert(db, update_orders, [{"sensor": sensor.key, "kind": kind, "requested_at": author.at, **fresh, **content}])


def _order(row: Row[*tuple[Any, ...]], remote: Remote) -> Order:
    state, downloaded = row.state, None
    if state == "waiting" and remote.trial == row.id:
        state = "on-trial"
    elif state == "waiting" and remote.download and remote.download.build == row.build:
        state, downloaded = "downloading", min(1, remote.download.offset / row.size)
    return Order(
        state=state,
        error=row.error,
        requested_at=utc(row.requested_at),
        finished_at=None if row.finished_at is None else utc(row.finished_at),
        build=row.build,
        downloaded=downloaded,
        settings=row.shown,
    )
