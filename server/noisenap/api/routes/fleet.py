"""The sensors together, with their health."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from noisenap.alerts.health import SensorHealth, fleet_health
from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.api.paging import After, Limit, Page, page_of
from noisenap.errors import NotFound
from noisenap.sensors import Sensor, list_sensors
from noisenap.store import Site

router = APIRouter(tags=["sensors"])

Tag = Annotated[str | None, Query(max_length=200, description="Only sensors with this tag.")]


class ListedSensor(Sensor):
    """A sensor and how it is doing."""

    health: SensorHealth


class Feature(BaseModel):
    """A sensor in GeoJSON. One with no position has no geometry."""

    type: Literal["Feature"] = "Feature"
    id: str
    geometry: dict[str, Any] | None
    properties: dict[str, Any]


class FeatureCollection(BaseModel):
    """GeoJSON, with flat properties so that a GIS can style by them."""

    type: Literal["FeatureCollection"] = "FeatureCollection"
    features: list[Feature]


@router.get("/sensors")
def list_fleet(
    request: Request, site: CurrentSite, tag: Tag = None, after: After = None, limit: Limit = 1000
) -> Page[ListedSensor]:
    """Sensors in order of id, each with its health."""
    return page_of(request, _listed(site, tag, after, limit + 1), limit, "after", lambda sensor: sensor.id)


@router.get("/sensors.geojson")
def fleet_map(site: CurrentSite, tag: Tag = None) -> FeatureCollection:
    """Every sensor as a point, with its state and its last complete day's Lden."""
    return FeatureCollection(features=[_feature(sensor) for sensor in _listed(site, tag, None, None)])


@router.get("/sensors/{id}/health")
def sensor_health(sensor: CurrentSensor, site: CurrentSite) -> SensorHealth:
    """One sensor's state, last report and open alerts."""
    with site.database.read() as db:
        found = fleet_health(db, [sensor], site.clock.now())
    if not found:
        raise NotFound(f'the sensor "{sensor.id}" has just been deleted', "id")
    return found[0]


def _listed(site: Site, tag: str | None, after: str | None, limit: int | None) -> list[ListedSensor]:
    with site.database.read() as db:
        sensors = list_sensors(db, after=after, limit=limit if tag is None else None)
        sensors = {sensor.id: sensor for sensor in [one for one in sensors if tag is None or tag in one.tags][:limit]}
        fleet = fleet_health(db, list(sensors.values()), site.clock.now())
    return [ListedSensor.model_construct(**vars(sensors[health.sensor_id]), health=health) for health in fleet]


def _feature(sensor: ListedSensor) -> Feature:
    position = [sensor.longitude, sensor.latitude]
    day = sensor.health.schedule.latest_day
    return Feature(
        id=sensor.id,
        geometry=None if None in position else {"type": "Point", "coordinates": position},
        properties={
            **sensor.model_dump(include={"id", "name", "place", "tags", "timezone"}),
            "state": sensor.health.state,
            "hours_awake": sensor.health.schedule.hours_awake,
            **(day.model_dump() if day else {}),
        },
    )
