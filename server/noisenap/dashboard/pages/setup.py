"""Setting up the installation, and each sensor."""

import shlex
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from fastapi import Query, Request, Response

from noisenap.alerts.channels import list_channels
from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.broker.tls import broker_access
from noisenap.dashboard.guard import origin
from noisenap.dashboard.pages.sensor import heading
from noisenap.dashboard.rendering import page, page_router
from noisenap.levels.logbook import read_logbook
from noisenap.sensors import list_sensors
from noisenap.sensors.models import Line
from noisenap.store import Site
from noisenap.tokens import list_tokens
from noisenap_analysis.energy import built_in_profiles
from noisenap_analysis.errors import InputError

router = page_router()


@router.get("/setup")
def installation(request: Request, site: CurrentSite) -> Response:
    with site.database.read() as db:
        sensors, tokens, channels = list_sensors(db), list_tokens(db), list_channels(db)
    newest = max(sensors, key=lambda sensor: sensor.key, default=None)
    return page(request, "setup", sensors=sensors, newest=newest, tokens=tokens, channels=channels, **_choices())


@router.get("/sensors/{id}/setup")
def sensor_setup(
    request: Request, site: CurrentSite, sensor: CurrentSensor, wifi: Annotated[Line, Query()] = ""
) -> Response:
    with site.database.read() as db:
        row, logbook = heading(db, site, sensor), read_logbook(db, sensor)
    options = {"url": origin(request), "board": sensor.board, "meter": sensor.meter, "wifi": wifi or "NETWORK"}
    # With `=`, a value that starts with a dash is not taken for an option.
    words = [f"--{name}={shlex.quote(value)}" for name, value in options.items() if value]
    return page(
        request,
        "sensor_setup",
        row=row,
        logbook=logbook,
        setup=logbook.setup_before(site.clock.now() + 1),
        wifi=wifi,
        command=" ".join(["noisenap flash", sensor.id, *words]),
        unreachable=_why_unreachable(site),
        **_choices(),
    )


def _why_unreachable(site: Site) -> str | None:
    try:
        broker_access(site)
    except InputError as error:
        return str(error)
    return None


@cache
def _choices() -> dict[str, Any]:
    profiles = built_in_profiles()
    return {"zones": sorted(available_timezones()), "boards": list(profiles.boards), "meters": list(profiles.meters)}
