"""How each sensor is doing."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from noisenap.alerts.ledger import Alert, open_alerts
from noisenap.clock import utc
from noisenap.levels.latest import LatestHour, latest_hours
from noisenap.protocol import Status
from noisenap.schedules import Standing, standings
from noisenap.sensors import Sensor
from noisenap.store import among
from noisenap.store.tables.sensors import sensor_states

# Time for a few retries on poor WiFi, and for an ESP32's drift in deep sleep.
GRACE_S = 3600
_USUAL_GAP_S = 3600

State = Literal["new", "measuring", "asleep", "overdue", "faulty", "revoked"]


class SensorHealth(BaseModel):
    """A sensor that is asleep on schedule is not overdue. `new` means that it has never connected."""

    sensor_id: str
    state: State
    seen_at: datetime | None
    expected_at: datetime | None = Field(description="Its next check-in; it is overdue an hour later")
    latest_hour: LatestHour | None
    schedule: Standing
    alerts: list[Alert] = Field(description="The open ones")
    status_at: datetime | None = Field(description="When it reported the fields below")
    battery_v: float | None
    rssi_dbm: float | None
    firmware: str | None
    faults: list[str]
    clock_error_s: int | None = Field(description="How far its clock was ahead of the server's")
    backlog_minutes: int
    dropped_minutes: int = Field(description="Lost because its flash was full")
    undated_minutes: int = Field(description="Lost because it never learned their time")
    rejected_minutes: int = Field(description="Refused by the server for an impossible level or date")
    conflicting_minutes: int = Field(description="Sent with another level than the stored one")
    deferred_at: datetime | None = Field(description="When it last sent minutes from the server's future")

    @property
    def meter_faults(self) -> list[str]:
        """Those of its reported faults that concern the microphone."""
        return [fault for fault in self.faults if fault.startswith("meter-")]

    @property
    def why_faulty(self) -> list[str]:
        """What keeps it from giving true levels."""
        flat = ["battery too low to measure"] if "battery-low" in self.faults else []
        return self.meter_faults + flat + ["stuck on one level" for alert in self.alerts if alert.kind == "stuck"]


_REPORTED = SensorHealth.model_fields.keys() & Status.model_fields.keys() - {"schedule"}
_NO_STATUS = Status(batch="none").model_dump()


def fleet_health(db: Connection, sensors: Sequence[Sensor], now: int) -> list[SensorHealth]:
    """In the same order, in a fixed number of queries. A sensor that has just been deleted is left out."""
    keys = [sensor.key for sensor in sensors]
    rows = {row.sensor: row for row in db.execute(select(sensor_states).where(among(db, sensor_states.c.sensor, keys)))}
    schedules, latest, alerts = standings(db, keys, now), latest_hours(db, sensors), open_alerts(db, keys)
    fleet = []
    for sensor in sensors:
        if sensor.key not in rows or sensor.key not in schedules:
            continue
        row = rows[sensor.key]
        status = row.status or _NO_STATUS
        clock_error_s = None if status["time"] is None else status["time"] - row.status_at
        expected = _expected(row.seen_at, status["next_checkin"], clock_error_s)
        health = SensorHealth(
            sensor_id=sensor.id,
            state="new",
            seen_at=row.seen_at,
            expected_at=expected,
            latest_hour=latest.get(sensor.key),
            schedule=schedules[sensor.key],
            alerts=alerts.get(sensor.key, []),
            status_at=row.status_at,
            clock_error_s=clock_error_s,
            rejected_minutes=row.rejected_minutes,
            conflicting_minutes=row.conflicting_minutes,
            deferred_at=row.deferred_at,
            **{name: status[name] for name in _REPORTED},
        )
        health.state = "revoked" if sensor.revoked else _state(health, now)
        fleet.append(health)
    return fleet


def _expected(seen_at: int | None, next_checkin: int | None, clock_error_s: int | None) -> datetime | None:
    if seen_at is None:
        return None
    promised = (next_checkin or 0) - (clock_error_s or 0)
    return utc(promised if promised > seen_at else seen_at + _USUAL_GAP_S)


def _state(health: SensorHealth, now: int) -> State:
    if health.expected_at is None:
        return "new"
    if now > health.expected_at.timestamp() + GRACE_S:
        return "overdue"
    if health.why_faulty:
        return "faulty"
    return "measuring" if health.schedule.awake else "asleep"
