"""The alerts process: it sweeps the fleet, and delivers the notices."""

import threading
import time
from collections.abc import Callable, Sequence

import structlog

from noisenap.alerts.conditions import conditions
from noisenap.alerts.days import check_days, store_checks
from noisenap.alerts.delivery import deliver
from noisenap.alerts.health import fleet_health
from noisenap.alerts.ledger import open_alerts, settle
from noisenap.sensors import Sensor, list_sensors, lock_sensors
from noisenap.store import Site

log = structlog.get_logger(__name__)

_SENSORS_AT_ONCE = 500
_REST_PER_WORK = 20


def run(site: Site) -> None:
    """Sweep and deliver side by side, so that a slow webhook delays no alert."""
    threading.Thread(target=_repeat, args=(deliver, site, 1.0), daemon=True).start()
    _repeat(sweep, site, 5.0)


def sweep(site: Site) -> None:
    """Open and close every sensor's alerts."""
    after = None
    while True:
        with site.database.read() as db:
            sensors = list_sensors(db, after=after, limit=_SENSORS_AT_ONCE)
        if not sensors:
            return
        _check(site, sensors)
        after = sensors[-1].id


def _check(site: Site, sensors: Sequence[Sensor]) -> None:
    now = site.clock.now()
    by_id = {sensor.id: sensor for sensor in sensors}
    with site.database.read() as db:
        fleet = [(by_id[health.sensor_id], health) for health in fleet_health(db, sensors, now)]
        checks = check_days(db, fleet, now)
    changed = {}
    for sensor, health in fleet:
        check, present = checks[sensor.key], conditions(sensor, health, now)
        holds = [{}] if sensor.revoked else [present | findings for findings in check.findings]
        if check.basis != check.stored_basis or holds != [{alert.kind: alert.message for alert in health.alerts}]:
            changed[sensor.id] = holds
    if changed:
        with site.database.write() as db:
            # Read again under the lock, so that two sweepers give one notice between them.
            locked = [by_id[id_] for id_, key in lock_sensors(db, changed).items() if key == by_id[id_].key]
            current = store_checks(db, {sensor.key: checks[sensor.key] for sensor in locked})
            were_open = open_alerts(db, current)
            for sensor in locked:
                still_open = were_open.get(sensor.key, [])
                for hold in changed[sensor.id] if sensor.key in current else ():
                    still_open = settle(db, sensor, still_open, hold, now)


def _repeat(job: Callable[[Site], bool | None], site: Site, rest_s: float) -> None:
    """A job that returns True has more to do. A large fleet is swept less often, not with more of the CPU."""
    while True:
        started = time.thread_time()
        try:
            if job(site):
                continue
        except Exception:
            log.exception("alerts failed; trying again", job=job.__name__)
        time.sleep(min(max(rest_s, (time.thread_time() - started) * _REST_PER_WORK), 60))
