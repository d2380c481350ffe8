"""The fleet's rows: each sensor's health, and its last day against its limit."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from noisenap.alerts.health import SensorHealth, fleet_health
from noisenap.levels.logbook import Logbook, read_logbooks
from noisenap.reports.sheets import Figure
from noisenap.sensors import Sensor
from noisenap_analysis.indicators import Limit
from noisenap_analysis.indicators.limits import Verdict, verdicts

_URGENT_FIRST = ("faulty", "overdue", "new", "measuring", "asleep", "revoked")


@dataclass
class Row:
    """There is no verdict without both an Lden and a limit."""

    sensor: Sensor
    health: SensorHealth
    verdict: Verdict | None = None

    @property
    def name(self) -> str:
        return self.sensor.name or self.sensor.id

    @property
    def lden(self) -> Figure | None:
        if (day := self.health.schedule.latest_day) is None:
            return None
        return (
            Figure("estimated", day.lden, day.lden_low, day.lden_high)
            if day.estimated
            else Figure("measured", day.lden)
        )

    def matches(self, search: str) -> bool:
        """Whether every word is somewhere in its id, name, place, tags or state."""
        sensor = self.sensor
        text = " ".join([sensor.id, self.name, sensor.place or "", *sensor.tags, self.health.state]).casefold()
        return all(word in text for word in search.casefold().split())


FILTERS: dict[str, Callable[[Row], bool]] = {
    "all": lambda row: True,
    "above": lambda row: row.verdict == "above",
    "attention": lambda row: bool(row.health.alerts) or row.health.state in ("overdue", "faulty"),
    "measuring": lambda row: row.health.state == "measuring",
    "asleep": lambda row: row.health.state == "asleep",
}
SORT_KEYS: dict[str, Callable[[Row], Any]] = {
    "name": lambda row: row.name.casefold(),
    "state": lambda row: _URGENT_FIRST.index(row.health.state),
    "latest": lambda row: row.health.latest_hour and row.health.latest_hour.leq,
    "lden": lambda row: row.lden and row.lden.level,
    "battery": lambda row: row.health.battery_v,
    "awake": lambda row: row.health.schedule.hours_awake,
    "alerts": lambda row: len(row.health.alerts),
}


def read_rows(db: Connection, sensors: Sequence[Sensor], now: int) -> list[Row]:
    """In a fixed number of queries."""
    by_id, logbooks = {sensor.id: sensor for sensor in sensors}, read_logbooks(db, sensors)
    rows = [Row(by_id[health.sensor_id], health) for health in fleet_health(db, sensors, now)]
    alike = defaultdict(list)
    for row in rows:
        if (day := row.health.schedule.latest_day) and (limit_db := row.sensor.limits.get("lden")):
            setup = logbooks.get(row.sensor.key, Logbook([], [])).setup_before(now)
            terms = Limit("lden", limit_db), row.sensor.day_periods, setup.tolerance_db or 0.0, setup.floor_db
            alike[terms].append((row, day.lden_low, day.lden_high))
    for terms, members in alike.items():
        judged, lows_db, highs_db = zip(*members, strict=True)
        for row, verdict in zip(judged, verdicts(lows_db, highs_db, *terms), strict=True):
            row.verdict = verdict
    return rows


def sorted_rows(rows: list[Row], column: str, descending: bool) -> list[Row]:
    """Those that lack the figure come last either way."""
    key = SORT_KEYS[column]
    known = sorted((row for row in rows if key(row) is not None), key=key, reverse=descending)
    return known + [row for row in rows if key(row) is None]
