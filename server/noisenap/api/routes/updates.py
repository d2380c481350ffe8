"""Changing a sensor's settings and firmware from afar."""

from functools import cache

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

import noisenap_firmware
from noisenap import updates
from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite
from noisenap.api.paging import After, Limit, Page, page_of
from noisenap.sensors import list_sensors
from noisenap.updates import SettingsChanges, Updates

router = APIRouter(tags=["updates"])

_own_firmware = cache(updates.compile_firmware)


class Firmware(BaseModel):
    """The firmware that came with this server."""

    version: str
    build: str = Field(description="Names its exact content. A sensor that runs it reports the same.")
    size_bytes: int


@router.get("/firmware")
def get_firmware() -> Firmware:
    """The firmware that this server sends."""
    bundle = _own_firmware()
    return Firmware(version=noisenap_firmware.VERSION, build=bundle.build, size_bytes=len(bundle.packed))


@router.get("/updates")
def list_updates(request: Request, site: CurrentSite, after: After = None, limit: Limit = 100) -> Page[Updates]:
    """What each sensor runs, and its latest orders."""
    with site.database.read() as db:
        found = updates.describe_updates(db, list_sensors(db, after=after, limit=limit + 1))
    return page_of(request, found, limit, "after", lambda item: item.id)


@router.get("/sensors/{id}/updates")
def get_updates(sensor: CurrentSensor, site: CurrentSite) -> Updates:
    """What this sensor runs, and its latest orders."""
    with site.database.read() as db:
        return updates.describe_updates(db, [sensor])[0]


@router.post("/sensors/{id}/updates/settings", status_code=202)
def order_settings(
    sensor: CurrentSensor, changes: SettingsChanges, site: CurrentSite, author: CurrentAuthor
) -> Updates:
    """Change the settings that are given, at the sensor's next check-in. Passwords are never shown again."""
    with site.database.write() as db:
        updates.order_settings(db, sensor, changes, author)
        return updates.describe_updates(db, [sensor])[0]


@router.post("/sensors/{id}/updates/firmware", status_code=202)
def order_firmware(sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Updates:
    """Send this server's firmware, from the sensor's next check-in on."""
    bundle = _own_firmware()
    with site.database.write() as db:
        updates.order_firmware(db, sensor, bundle, author)
        return updates.describe_updates(db, [sensor])[0]


@router.delete("/sensors/{id}/updates")
def cancel_orders(sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Updates:
    """Withdraw the orders that are still open."""
    with site.database.write() as db:
        updates.cancel_orders(db, sensor, author)
        return updates.describe_updates(db, [sensor])[0]
