"""Adding, finding, changing and removing sensors."""

import json
import re
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from noisenap.broker import accounts, passwords
from noisenap.clock import utc
from noisenap.errors import Conflict, NotFound
from noisenap.sensors.changelog import record_change
from noisenap.sensors.models import ID_PATTERN, Credentials, NewSensor, Sensor, SensorChanges
from noisenap.store import Author, among
from noisenap.store.tables.levels import hours
from noisenap.store.tables.sensors import sensor_states, sensors


def add_sensor(db: Connection, new: NewSensor, author: Author) -> tuple[Sensor, Credentials]:
    """Register a sensor and make its broker account."""
    password, password_hash = passwords.new_password()
    values = {
        "id": new.id,
        "details": new.model_dump(mode="json", exclude={"id"}, exclude_unset=True),
        "password_hash": password_hash,
        "created_at": author.at,
        "updated_at": author.at,
    }
    try:
        row = db.execute(insert(sensors).returning(sensors), values).one()
    except IntegrityError:
        raise Conflict(f'a sensor "{new.id}" exists already; choose another id', "id") from None
    db.execute(insert(sensor_states), {"sensor": row.key})
    accounts.mark_changed(db)
    record_change(db, author, new.id, "added the sensor")
    return _sensor(row), Credentials(username=new.id, password=password)


def get_sensor(db: Connection, sensor_id: str) -> Sensor:
    """The sensor of that id."""
    found = list_sensors(db, ids=[sensor_id])
    if not found:
        raise NotFound(f'there is no sensor "{sensor_id}"; `noisenap sensor list` shows them', "id")
    return found[0]


def list_sensors(
    db: Connection,
    ids: Iterable[str] | None = None,
    keys: Iterable[int] | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[Sensor]:
    """Sensors in order of id, in one query."""
    query = select(sensors).order_by(sensors.c.id).limit(limit)
    if ids is not None:
        query = query.where(among(db, sensors.c.id, _well_formed(ids)))
    if keys is not None:
        query = query.where(among(db, sensors.c.key, keys))
    if after is not None:
        query = query.where(sensors.c.id > after)
    return [_sensor(row) for row in db.execute(query)]


def lock_sensors(db: Connection, ids: Iterable[str], revoked_too: bool = True) -> dict[str, int]:
    """Shut out other writers of these sensors' readings and state until the commit. Returns their keys by id."""
    query = (
        select(sensors.c.id, sensors.c.key)
        .join(sensor_states)
        .where(among(db, sensors.c.id, _well_formed(ids)))
        .order_by(sensors.c.key)  # one order for everyone, so that writers cannot deadlock
        .with_for_update(of=sensor_states, key_share=True)
    )
    if not revoked_too:
        query = query.where(sensors.c.password_hash.is_not(None))
    return dict(db.execute(query).all())


def update_sensor(db: Connection, sensor_id: str, changes: SensorChanges, author: Author) -> Sensor:
    """Change the details that were given."""
    lock_sensors(db, [sensor_id])
    sensor = get_sensor(db, sensor_id)
    given = changes.model_dump(mode="json", exclude_unset=True)
    details = sensor.model_dump(mode="json", include=set(SensorChanges.model_fields), exclude_unset=True) | given
    db.execute(update(sensors).where(sensors.c.key == sensor.key), {"details": details, "updated_at": author.at})
    record_change(db, author, sensor_id, f"set {json.dumps(given, ensure_ascii=False)}")
    return get_sensor(db, sensor_id)


def rotate_credentials(db: Connection, sensor_id: str, author: Author) -> Credentials:
    """A new password. The old one stops working, and a revoked sensor is admitted again."""
    password, password_hash = passwords.new_password()
    _set_password_hash(db, sensor_id, password_hash)
    record_change(db, author, sensor_id, "issued new credentials")
    return Credentials(username=sensor_id, password=password)


def revoke_credentials(db: Connection, sensor_id: str, author: Author) -> None:
    """Shut the sensor out of the broker. Its readings stay."""
    _set_password_hash(db, sensor_id, None)
    record_change(db, author, sensor_id, "revoked the credentials")


def delete_sensor(db: Connection, sensor_id: str, with_readings: bool, author: Author) -> None:
    """Remove the sensor and all that belongs to it."""
    lock_sensors(db, [sensor_id])
    key = get_sensor(db, sensor_id).key
    if not with_readings and db.scalar(select(hours.c.hour).where(hours.c.sensor == key).limit(1)) is not None:
        raise Conflict(f'"{sensor_id}" has readings; revoke it to keep them, or delete with_readings', "with_readings")
    db.execute(delete(hours).where(hours.c.sensor == key))
    db.execute(delete(sensors).where(sensors.c.key == key))
    accounts.mark_changed(db)
    record_change(db, author, sensor_id, "deleted the sensor")


def _set_password_hash(db: Connection, sensor_id: str, password_hash: str | None) -> None:
    db.execute(update(sensors).where(sensors.c.key == get_sensor(db, sensor_id).key), {"password_hash": password_hash})
    accounts.mark_changed(db)


def _well_formed(ids: Iterable[str]) -> Iterable[str]:
    return filter(re.compile(ID_PATTERN).fullmatch, ids)


def _sensor(row: Row[*tuple[Any, ...]]) -> Sensor:
    key, sensor_id, details, password_hash, created_at, updated_at = row
    return Sensor(
        **details,
        key=key,
        id=sensor_id,
        created_at=utc(created_at),
        updated_at=utc(updated_at),
        revoked=password_hash is None,
    )
