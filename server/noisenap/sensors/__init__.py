"""The fleet: each sensor's details, credentials and change log."""

from noisenap.sensors.changelog import record_change
from noisenap.sensors.models import Credentials, NewSensor, Sensor, SensorChanges
from noisenap.sensors.registry import (
    add_sensor,
    delete_sensor,
    get_sensor,
    list_sensors,
    lock_sensors,
    revoke_credentials,
    rotate_credentials,
    update_sensor,
)

__all__ = [
    "Credentials",
    "NewSensor",
    "Sensor",
    "SensorChanges",
    "add_sensor",
    "delete_sensor",
    "get_sensor",
    "list_sensors",
    "lock_sensors",
    "record_change",
    "revoke_credentials",
    "rotate_credentials",
    "update_sensor",
]
