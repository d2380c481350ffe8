"""What each sensor's complete days showed: a limit exceeded, or a stuck microphone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sqlalchemy import Connection, select

from noisenap.alerts.health import SensorHealth
from noisenap.figures import sensor_indicators, sensor_limits
from noisenap.schedules.states import LatestDay
from noisenap.sensors import Sensor
from noisenap.store import among, upsert
from noisenap.store.tables.alerts import day_checks
from noisenap.store.tables.schedules import schedule_states
from noisenap_analysis.series import day_start, local_date

# Imported history is no news.
_RECENT_DAYS = 7


@dataclass(frozen=True)
class DayCheck:
    """`findings` has a message for each kind of alert, for each day in turn. The last are those that hold now.

    `basis` is the last day, a space, and what it was judged by. `stored_basis` is what the database had.
    """

    findings: list[dict[str, str]]
    basis: str | None = None
    stored_basis: str | None = None


def check_days(db: Connection, fleet: Sequence[tuple[Sensor, SensorHealth]], now: int) -> dict[int, DayCheck]:
    """By sensor key. Days that came together, as after an outage, are each judged; the last again after a change."""
    keys = [sensor.key for sensor, _ in fleet]
    checks = _stored(db, keys)
    reviews = select(schedule_states.c.sensor, schedule_states.c.reviewed_change)
    last_changes = dict(db.execute(reviews.where(among(db, schedule_states.c.sensor, keys))).all())
    for sensor, health in fleet:
        last, before = health.schedule.reviewed_through, checks[sensor.key]
        basis = f"{last} {last_changes.get(sensor.key)} {sensor.periods} {sorted(sensor.limits.items())}"
        if last and basis != before.basis:
            findings = list(before.findings)
            for day in _days_to_judge(before, last, local_date(now, sensor.timezone)):
                findings.append(_judge(db, sensor, day, findings[-1], health.schedule.latest_day))
            checks[sensor.key] = DayCheck(findings[1:] or [{}], basis, before.basis)
    return checks


def store_checks(db: Connection, checks: Mapping[int, DayCheck]) -> set[int]:
    """Under their sensors' locks. Returns the keys of those that no other process has overtaken."""
    stored = _stored(db, checks)
    current = {key: check for key, check in checks.items() if stored[key].basis == check.stored_basis}
    new = {key: check for key, check in current.items() if check.basis != check.stored_basis}
    upsert(db, day_checks, [{"sensor": k, "basis": one.basis, "findings": one.findings[-1]} for k, one in new.items()])
    return set(current)


def _stored(db: Connection, keys: Iterable[int]) -> dict[int, DayCheck]:
    checks = {key: DayCheck([{}]) for key in keys}
    rows = db.execute(select(day_checks).where(among(db, day_checks.c.sensor, checks)))
    return checks | {row.sensor: DayCheck([row.findings], row.basis, row.basis) for row in rows}


def _days_to_judge(before: DayCheck, last: date, today: date) -> list[date]:
    following = _day_of(before.basis) + timedelta(1) if before.basis else last
    first = max(min(following, last), today - timedelta(_RECENT_DAYS))
    return [first + timedelta(number) for number in range((last - first).days + 1)]


def _day_of(text: str) -> date:
    """The day that a basis or a finding is about."""
    return date.fromisoformat(re.findall(r"\d{4}-\d\d-\d\d", text)[0])


def _judge(
    db: Connection, sensor: Sensor, day: date, before: dict[str, str], listed: LatestDay | None
) -> dict[str, str]:
    start, end = day_start(day, sensor.timezone), day_start(day + timedelta(days=1), sensor.timezone)
    figures = sensor_indicators(db, sensor, start, end, with_estimate=bool(sensor.limits))
    if (estimates := figures.estimate) and estimates.span.estimated and listed and listed.date == day:
        # An estimate moves a little as levels come in, and an alert must quote the one that the fleet lists.
        span = estimates.span.model_copy(update=listed.model_dump(include={"lden", "lden_low", "lden_high"}))
        figures = replace(figures, estimate=estimates.model_copy(update={"span": span}))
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
        elif verdict == "undetermined" and kind in before and _day_of(before[kind]) < day:
            findings[kind] = before[kind]  # a day that cannot tell clears nothing, except what was said of it
    return findings
