"""The demo's story: which sensors hear what and when, and the server that they talk to."""

import secrets
import socket
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
from pydantic import SecretStr

from noisenap.client import Client
from noisenap.clock import SimulatedClock
from noisenap.serve import Server
from noisenap.serve.roles import ROLES
from noisenap.serve.supervisor import save_token
from noisenap.settings import Settings, load_settings
from noisenap.simulation.campus import Campus, Spot
from noisenap.simulation.sounds import CAMPUS, generated, replayed
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans import count_complete_days
from noisenap_analysis.plans.policy import LEARNING_DAYS
from noisenap_analysis.series import Calendar, Series, day_start, local_date

DAYS = 84
_SPARE_DAYS = 30  # for the sensors to go on hearing while the server is left up


@dataclass(frozen=True)
class Story:
    """Sensors, and the span that they hurry through."""

    spots: list[Spot]
    start: int
    end: int


def generated_story(zone: str, holidays: str | None, seed: int) -> Story:
    """An invented campus in the twelve weeks up to now."""
    end = int(time.time())
    start = day_start(local_date(end, zone) - timedelta(days=DAYS), zone)
    spots = []
    for index, place in enumerate(CAMPUS):
        details = {name: getattr(place, name) for name in ("id", "latitude", "longitude")}
        details |= {"name": f"{place.name} (simulated)", "timezone": zone, "holidays": holidays, "tags": ["simulated"]}
        details |= {"limits": {"lden": 65, "lnight": 55}, "board": "esp32", "battery_mah": 10_000}
        minutes = generated(place, start, DAYS + _SPARE_DAYS, zone, Calendar(holidays), seed * len(CAMPUS) + index)
        spots.append(Spot(details, minutes))
    return Story(spots, start, end)


def replayed_story(series: Series, name: str, holidays: str | None, seed: int) -> Story:
    """One sensor that hears the first twelve weeks of a real series, from its first midnight."""
    Calendar(holidays)
    first = local_date(int(series.instants[~np.isnan(series.leq_db)][0]) - 1, series.zone) + timedelta(days=1)
    start, end, spare_end = (day_start(first + timedelta(days=n), series.zone) for n in (0, DAYS, DAYS + _SPARE_DAYS))
    if (days := count_complete_days(series.between(start, end))) < LEARNING_DAYS:
        raise InputError(f"{name} has {days} complete days in its first twelve weeks; learning takes {LEARNING_DAYS}")
    details = {"id": "replay", "name": f"Replay of {name[:100]}", "timezone": series.zone, "holidays": holidays}
    block_minutes = max(30, series.step // 60)
    spot = Spot(details | {"tags": ["simulated"]}, replayed(series.between(start, spare_end), seed), block_minutes)
    return Story([spot], start, min(end, series.end))


@contextmanager
def staged(story: Story, folder: Path, http_port: int | None) -> Generator[tuple[Server, Campus]]:
    """A server of its own with the story's sensors. Settings that point to a real database or broker are ignored."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; the demo's simulated data needs a folder of its own", "data_dir")
    wanted = load_settings()
    token = wanted.admin_token or SecretStr(secrets.token_urlsafe(24))
    settings = Settings.model_construct(
        data_dir=folder,
        admin_token=token,
        log_level="warning",
        http_port=http_port or _free_port(wanted.http_port),
        mqtt_port=_free_port(0),
    )
    clock = SimulatedClock(story.start)
    # On a clock that jumps by the hour, every sensor would seem to have the wrong time.
    with Server(settings, clock, [role for role in ROLES if role != "alerts"]) as server:
        save_token(folder, token.get_secret_value())
        yield server, Campus(server.site, clock, Client(settings.http_url, token.get_secret_value()), story.spots)


def live_on(server: Server, campus: Campus) -> None:
    """Run at real speed until interrupted. Sensors check in often, so that a pushed schedule is soon confirmed."""
    behind_s = int(time.time()) - server.site.clock.now()
    with Server(server.site.settings, server.site.clock, ["alerts"]):
        while True:
            time.sleep(5)
            campus.check_in(int(time.time()) - behind_s)


def _free_port(preferred: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return listener.getsockname()[1]
