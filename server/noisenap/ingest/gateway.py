"""A `levels` message that comes over HTTP."""

from sqlalchemy import update

from noisenap.errors import Conflict
from noisenap.ingest.minutes import Receipt, store_levels
from noisenap.protocol import parse_levels
from noisenap.sensors import lock_sensors
from noisenap.store import Site
from noisenap.store.tables.sensors import sensor_states


def store_upload(site: Site, sensor_id: str, payload: bytes) -> Receipt:
    """Judge and store it as if the sensor had published it. The receipt is returned after the commit."""
    message, now = parse_levels(payload), site.clock.now()
    with site.database.write() as db:
        key = lock_sensors(db, [sensor_id], revoked_too=False).get(sensor_id)
        if key is None:
            raise Conflict(f'"{sensor_id}" is revoked; issue it new credentials to accept its levels again', "id")
        db.execute(update(sensor_states).where(sensor_states.c.sensor == key), {"seen_at": now})
        return store_levels(db, [(key, message)], now)[0]
