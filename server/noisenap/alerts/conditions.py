"""What in a sensor's health needs a person."""

from datetime import datetime, timedelta

from noisenap.alerts.health import SensorHealth
from noisenap.clock import utc
from noisenap.sensors import Sensor
from noisenap_analysis.series import zone_info

CLOCK_ERROR_S = 300
# A cell's voltage recovers a little at rest and in the warmth of the day.
BATTERY_RECOVERY_V = 0.1
_DEFERRAL_HOLDS = timedelta(hours=2)
_TIME_TO_APPLY = timedelta(minutes=15)
# The firmware checks in at least every six hours, and is overdue an hour later.
_LONGEST_SILENCE = timedelta(hours=8)


def conditions(sensor: Sensor, health: SensorHealth, now: int) -> dict[str, str]:
    """A message for each kind of alert that holds."""
    found = {
        "overdue": _overdue(sensor, health),
        "battery": _battery(sensor, health),
        "meter": f"its meter reports {', '.join(faults)}" if (faults := health.meter_faults) else None,
        "clock": _clock(health),
        "schedule": _schedule(health, utc(now)),
        "drift": health.schedule.notice,
    }
    return {kind: message for kind, message in found.items() if message}


def _overdue(sensor: Sensor, health: SensorHealth) -> str | None:
    if health.state != "overdue" or health.expected_at is None:
        return None
    return (
        f"it missed the check-in due at {health.expected_at.astimezone(zone_info(sensor.timezone)):%Y-%m-%d %H:%M %Z}"
    )


def _battery(sensor: Sensor, health: SensorHealth) -> str | None:
    margin_v = BATTERY_RECOVERY_V if any(alert.kind == "battery" for alert in health.alerts) else 0
    if "battery-low" in health.faults:
        volts = "" if health.battery_v is None else f" at {health.battery_v:.2f} V,"
        return f"its battery is{volts} too low to measure"
    if health.battery_v is not None and health.battery_v < sensor.low_battery_v + margin_v:
        return f"its battery is at {health.battery_v:.2f} V"
    return None


def _clock(health: SensorHealth) -> str | None:
    if "clock-unknown" in health.faults:
        return "it does not know the time; check its NTP host"
    if abs(error_s := health.clock_error_s or 0) > CLOCK_ERROR_S:
        return f"its clock is {abs(error_s) // 60} minutes {'ahead of' if error_s > 0 else 'behind'} the server's"
    if health.deferred_at and health.seen_at and health.seen_at - health.deferred_at < _DEFERRAL_HOLDS:
        return "it sent minutes from the server's future; one of the two clocks is wrong"
    return None


def _schedule(health: SensorHealth, now: datetime) -> str | None:
    """Only once the sensor has had its chance: one that is asleep or overdue has not been told yet."""
    schedule = health.schedule
    if schedule.confirmed or schedule.set_at is None or health.seen_at is None:
        return None
    # A check-in that is under way has been heard, but has not confirmed yet.
    has_left = health.seen_at > schedule.set_at and now - health.seen_at > _TIME_TO_APPLY
    # A client that reports every few minutes never leaves.
    kinds = {alert.kind for alert in health.alerts}
    came_before = health.seen_at - schedule.set_at > _LONGEST_SILENCE and "overdue" not in kinds
    if "schedule" in kinds or has_left or came_before:
        return f"it has checked in without applying version {schedule.version} of its schedule"
    return None
