"""What each sensor's last complete day showed: a limit exceeded, or a stuck microphone."""

from collections.abc import Sequence
from datetime import date, timedelta

from sqlalchemy import Connection, select

from noisenap.alerts.health import SensorHealth
from noisenap.figures import sensor_indicators, sensor_limits
from noisenap.sensors import Sensor, lock_sensors
from noisenap.store import Site, among, upsert
from noisenap.store.tables.alerts import day_checks
from noisenap.store.tables.schedules import schedule_states
from noisenap_analysis.series import day_start, local_date

# Imported history is no news.
_RECENT = timedelta(days=7)


def day_findings(site: Site, fleet: Sequence[tuple[Sensor, SensorHealth]], now: int) -> dict[int, dict[str, str]]:
    """A message for each kind of alert that holds, by sensor key. A day is judged again only after a change."""
    keys = [sensor.key for sensor, _ in fleet]
    with site.database.read() as db:
        query = select(day_checks).where(among(db, day_checks.c.sensor, keys))
        checks = {row["sensor"]: dict(row) for row in db.execute(query).mappings()}
        reviews = select(schedule_states.c.sensor, schedule_states.c.reviewed_change)
        last_changes = dict(db.execute(reviews.where(among(db, schedule_states.c.sensor, keys))).all())
        judged = {}
        for sensor, health in fleet:
            day = health.schedule.reviewed_through
            basis = f"{day} {last_changes.get(sensor.key)} {sensor.periods} {sorted(sensor.limits.items())}"
            before = checks.get(sensor.key, {"basis": None, "findings": {}})
            if day and basis != before["basis"]:
                is_news = local_date(now, sensor.timezone) - day <= _RECENT
                findings = _judge(db, sensor, day, before["findings"]) if is_news else {}
                checks[sensor.key] = judged[sensor.id] = {"sensor": sensor.key, "basis": basis, "findings": findings}
    if judged:
        with site.database.write() as db:
            existing = set(lock_sensors(db, judged).values())
            upsert(db, day_checks, [check for check in judged.values() if check["sensor"] in existing])
    return {key: check["findings"] for key, check in checks.items()}


def _judge(db: Connection, sensor: Sensor, day: date, before: dict[str, str]) -> dict[str, str]:
    start, end = day_start(day, sensor.timezone), day_start(day + timedelta(days=1), sensor.timezone)
    figures = sensor_indicators(db, sensor, start, end, with_estimate=bool(sensor.limits))
    findings = {}
    if figures.stuck:
        findings["stuck"] = f"its level did not move on {day}; the microphone may be broken or wet"
    for result in sensor_limits(sensor, figures) if sensor.limits else ():
        kind, name = f"limit-{result.limit.indicator}", result.limit.indicator.capitalize()
        estimate = result.estimated if result.level is None else None
        verdict = (estimate or result).verdict
        if verdict == "above":
            level = (
                f"is estimated at {estimate.level:.1f} dB ({estimate.low:.1f} to {estimate.high:.1f})"
                if estimate
                else f"was {result.level:.1f} dB"
            )
            findings[kind] = f"{name} on {day} {level}, over its limit of {result.limit.db:g} dB"
        elif verdict == "undetermined" and kind in before:
            findings[kind] = before[kind]  # a day that cannot tell clears nothing
    return findings
