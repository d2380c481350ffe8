"""What routes are handed."""

from typing import Annotated

from fastapi import Depends, Path, Request

from noisenap.sensors import Sensor, get_sensor
from noisenap.store import Author, Site


async def _site(request: Request) -> Site:
    return request.app.state.site


CurrentSite = Annotated[Site, Depends(_site)]
SensorId = Annotated[str, Path(alias="id", examples=["library"])]


async def _author(request: Request, site: CurrentSite) -> Author:
    return site.author(request.state.token.name)


def _sensor(site: CurrentSite, sensor_id: SensorId) -> Sensor:
    with site.database.read() as db:
        return get_sensor(db, sensor_id)


CurrentAuthor = Annotated[Author, Depends(_author)]
CurrentSensor = Annotated[Sensor, Depends(_sensor)]
