"""Simulated sensors that live against a real server, on a clock that runs as fast as they can."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from noisenap.client import Client, sensor_path
from noisenap.clock import SimulatedClock, utc
from noisenap.planner.due import find_due
from noisenap.simulation.sensor import SimulatedSensor
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans.policy import LEARNING_DAYS
from noisenap_analysis.series import Series

_HOUR_S = 3600
_BATTERY_V = 3.9
_PLANNER_WITHIN_S = 180


@dataclass(frozen=True)
class Spot:
    """A sensor to simulate: its details for the API, the minutes that it hears, and its planning settings."""

    details: dict[str, Any]
    minutes: Series
    block_minutes: int = 30

    def level_at(self, instant: int) -> tuple[float, float | None] | None:
        """What the meter reads in that minute."""
        index = (instant - self.minutes.start) // 60
        if not 0 <= index < len(self.minutes) or math.isnan(leq_db := float(self.minutes.leq_db[index])):
            return None
        return leq_db, None if self.minutes.lmax_db is None else float(self.minutes.lmax_db[index])


class Campus:
    """Registers the spots' sensors, and moves them and the server's clock forward together."""

    def __init__(self, site: Site, clock: SimulatedClock, client: Client, spots: Sequence[Spot]) -> None:
        self._site, self._clock, self._client, self._spots = site, clock, client, spots
        self._start = clock.now()
        self._sensors = [self._install(spot) for spot in spots]

    def hurry_to(self, end: int, say: Callable[[str], None]) -> None:
        """Live until `end`, an hour at a time. `say` is told of the progress."""
        with ThreadPoolExecutor(len(self._sensors)) as threads:
            for hour, instant in enumerate([*range(self._start + _HOUR_S, end, _HOUR_S), end], 1):
                self._clock.set(instant)
                list(threads.map(SimulatedSensor.run_until, self._sensors, [instant] * len(self._sensors)))
                # By three in the morning every sensor has sent the whole of yesterday.
                day, hour_of_day = divmod(hour, 24)
                if hour_of_day == 3:
                    asleep = sum(bool(sensor.schedule and sensor.schedule.blocks) for sensor in self._sensors)
                    if day % 7 == 6:
                        say(f"Week {day // 7 + 1}: {len(self._sensors) - asleep} awake all day, {asleep} on a schedule")
                    if day >= LEARNING_DAYS and (asleep < len(self._sensors) or day % 7 == 0):
                        self._let_the_planner_catch_up()
        self.check_in(end)
        self._let_the_planner_catch_up()
        self.check_in(end)

    def check_in(self, now: int) -> None:
        """Live until `now`, and have every sensor check in."""
        self._clock.set(now)
        for sensor in self._sensors:
            sensor.run_until(now)
            sensor.check_in()

    def outcome(self) -> list[dict[str, Any]]:
        """Each sensor's schedule as the API tells it, and how well the stored hours match what the meter heard."""
        shown = ("blocks", "block_minutes", "times", "hours_awake", "confirmed", "quality", "verdict", "withheld")
        found = []
        for spot, sensor in zip(self._spots, self._sensors, strict=True):
            schedule = self._client.get(sensor_path(sensor.id, "/schedule"))
            found.append({"id": sensor.id, **{name: schedule[name] for name in shown}, **self._fidelity(spot)})
        return found

    def _install(self, spot: Spot) -> SimulatedSensor:
        added = self._client.request("POST", "/sensors", json=spot.details)
        settings = {"request": {"block_minutes": spot.block_minutes}}
        self._client.request("PATCH", sensor_path(added["id"], "/schedule/settings"), json=settings)
        port = self._site.settings.mqtt_port
        sensor = SimulatedSensor(added["id"], added["mqtt"]["password"], "127.0.0.1", port, spot.level_at, self._start)
        sensor.board.volts = _BATTERY_V
        return sensor

    def _let_the_planner_catch_up(self) -> None:
        """A plan takes a second, which is days on this clock."""
        deadline = time.monotonic() + _PLANNER_WITHIN_S
        while find_due(self._site) or self._client.get("/jobs", pending=True, limit=1)["items"]:
            if time.monotonic() > deadline:
                raise InputError("the planner is not finishing its jobs; its log above says why")
            time.sleep(0.05)

    def _fidelity(self, spot: Spot) -> dict[str, Any]:
        span = {"from": utc(self._start).isoformat(), "to": utc(self._clock.now()).isoformat()}
        stored = self._client.items(sensor_path(spot.details["id"], "/levels"), step="1h", **span)
        heard = spot.minutes.coarsened(_HOUR_S, self._start)
        differences_db = [
            abs(item["leq"] - heard.leq_db[(_instant(item["start"]) - heard.start) // _HOUR_S])
            for item in stored
            if item["coverage"] == 1
        ]
        return {
            "whole_hours_stored": len(differences_db),
            "largest_hourly_difference_db": round(float(np.max(differences_db, initial=0)), 3),
        }


def _instant(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())
