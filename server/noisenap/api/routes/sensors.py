"""Registering and changing sensors."""

from fastapi import APIRouter

from noisenap import sensors
from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite, SensorId
from noisenap.sensors import Credentials, NewSensor, Sensor, SensorChanges

router = APIRouter(tags=["sensors"])


class AddedSensor(Sensor):
    """A new sensor, with the broker password that is shown this once."""

    mqtt: Credentials


@router.post("/sensors", status_code=201)
def add_sensor(new: NewSensor, site: CurrentSite, author: CurrentAuthor) -> AddedSensor:
    """Register a sensor and make its broker account."""
    with site.database.write() as db:
        sensor, credentials = sensors.add_sensor(db, new, author)
    return AddedSensor(**dict(sensor), mqtt=credentials)


@router.get("/sensors/{id}")
def get_sensor(sensor: CurrentSensor) -> Sensor:
    """One sensor's details."""
    return sensor


@router.patch("/sensors/{id}")
def update_sensor(sensor_id: SensorId, changes: SensorChanges, site: CurrentSite, author: CurrentAuthor) -> Sensor:
    """Change the details that are given."""
    with site.database.write() as db:
        return sensors.update_sensor(db, sensor_id, changes, author)


@router.delete("/sensors/{id}", status_code=204)
def delete_sensor(sensor_id: SensorId, site: CurrentSite, author: CurrentAuthor, with_readings: bool = False) -> None:
    """Remove a sensor for good. One that has readings is kept unless `with_readings` is set."""
    with site.database.write() as db:
        sensors.delete_sensor(db, sensor_id, with_readings, author)


@router.post("/sensors/{id}/credentials", status_code=201)
def rotate_credentials(sensor_id: SensorId, site: CurrentSite, author: CurrentAuthor) -> Credentials:
    """Issue a new broker password. The old one stops working."""
    with site.database.write() as db:
        return sensors.rotate_credentials(db, sensor_id, author)


@router.delete("/sensors/{id}/credentials", status_code=204)
def revoke_credentials(sensor_id: SensorId, site: CurrentSite, author: CurrentAuthor) -> None:
    """Shut the sensor out of the broker. Its readings stay."""
    with site.database.write() as db:
        sensors.revoke_credentials(db, sensor_id, author)
