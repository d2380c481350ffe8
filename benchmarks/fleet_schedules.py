"""A fleet's schedules on SQLite: the bulk functions beside the same work done a sensor at a time."""

import tempfile
import time
from collections.abc import Callable

import numpy as np

from noisenap.clock import SimulatedClock
from noisenap.levels import stored_span, write_minutes
from noisenap.planner.due import find_due, last_change
from noisenap.protocol import Report, Status
from noisenap.schedules import ScheduleOrder, get_schedule, set_schedule, standings
from noisenap.schedules.delivery import answer_status
from noisenap.schedules.states import write_state
from noisenap.sensors import NewSensor, add_sensor
from noisenap.settings import load_settings
from noisenap.store import Site
from noisenap.store.migrate import migrate

SENSORS, PAGE = 10_000, 1_000
NOW = 1_767_268_800


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site.open(
            load_settings(data_dir=folder, database_url=f"sqlite:///{folder}/fleet.db"), SimulatedClock(NOW)
        )
        migrate(site.database)
        author, order = site.author("benchmark"), ScheduleOrder.model_validate({"blocks": [8, 16, 17, 30, 44]})
        with site.database.write() as db:
            new = (NewSensor.model_validate({"id": f"s{n}", "timezone": "Europe/Madrid"}) for n in range(SENSORS))
            fleet = [add_sensor(db, details, author)[0] for details in new]
            page, keys = fleet[:PAGE], np.array([sensor.key for sensor in fleet])
            write_minutes(db, keys, np.full(SENSORS, NOW // 60 - 1), np.full(SENSORS, 60.0), np.full(SENSORS, np.nan))
            for sensor in page:
                set_schedule(db, site, sensor, order, author)
            change = last_change(db)
            for sensor in fleet:
                # Every sensor's last hour of the day is awaited: the planner's busiest look.
                write_state(db, sensor, review_hour=NOW // 3600, reviewed_change=change)
            held = [(sensor, get_schedule(db, site, sensor).digest) for sensor in page]
            reports = [Report(sensor.key, sensor.id, Status(batch="s", schedule=digest)) for sensor, digest in held]
            answer_status(db, reports, NOW)

        print("| Work | In bulk, ms | One by one, ms | Ratio |\n|---|---|---|---|")
        with site.database.read() as db:
            for name, bulk, single in (
                (
                    f"Answer {PAGE:,} statuses",
                    lambda: answer_status(db, reports, NOW),
                    lambda: [answer_status(db, [report], NOW) for report in reports],
                ),
                (
                    f"Standings of {PAGE:,} sleeping sensors",
                    lambda: standings(db, keys[:PAGE].tolist(), NOW),
                    lambda: [standings(db, [sensor.key], NOW) for sensor in page],
                ),
                (
                    f"Look for due reviews among {SENSORS:,}",
                    lambda: find_due(site, changed_too=False),
                    lambda: [stored_span(db, sensor) for sensor in fleet],
                ),
            ):
                bulk_ms, single_ms = min(cpu_ms(bulk) for _ in range(3)), cpu_ms(single)
                print(f"| {name} | {bulk_ms:.1f} | {single_ms:.0f} | {single_ms / bulk_ms:.0f} |")
        site.database.close()


if __name__ == "__main__":
    main()
