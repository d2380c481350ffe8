"""Sites of `benchmarks.replay` again, through the server itself: ingest, database, planner and REST API.

The firmware's own timetable decides what is measured. It fails if any day or figure differs from that replay's.
"""

import argparse
import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from fastapi.testclient import TestClient

from benchmarks.replay import END, INSTALLED, YEAR, festivals, replay, truth
from benchmarks.replay_sites import Site, sites
from noisenap import store
from noisenap.clock import SimulatedClock
from noisenap.serve.web import create_app
from noisenap.settings import load_settings
from noisenap.store.migrate import migrate
from noisenap.tokens import ensure_admin
from noisenap_analysis.plans import Policy, between_dates, estimate_span
from noisenap_analysis.series import day_start
from tests.served import TOKEN
from tests.server.fleet import Box, Fleet

FIGURES = ("lden", "lden_low", "lden_high", "lnight")
# The server stores hundredths of a decibel.
ROUNDING_DB = 0.025


@dataclass(frozen=True)
class Served:
    """The sensor after its last day, and its schedule as the API showed it at the end of each."""

    box: Box
    schedules: dict[date, Any]


def through_server(
    fleet: Fleet, site: Site, first: date, last: date, watched: list[tuple[date, date]], audit_phase: int
) -> Served:
    """The sites are hourly, so half-hour blocks would be handed the level of a whole hour."""
    settings = {"audit_phase": audit_phase, "request": {"block_minutes": 60}}
    box = fleet.add(site.name, between_dates(site.series, first, last), settings, holidays=site.calendar.holidays)
    for start, end in watched:
        box.call("POST", "/watches", {"first": str(start), "last": str(end)})
    schedules = {}
    for day in map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)):
        box.measure(day_start(day + timedelta(1), site.series.zone) - 60)
        fleet.planner.catch_up()
        box.check_in()
        schedules[day] = box.get()
    box.measure(box.sound.end)
    return Served(box, schedules)


def agrees(fleet: Fleet, site: Site, number: int, watching: bool) -> bool:
    watched = festivals(site) if watching else []
    expected = replay(site, INSTALLED, END, Policy(audit_phase=number), watched)
    served = through_server(fleet, site, INSTALLED, END, watched, number)
    other_hours = [day for day, hours in expected.hours_awake.items() if served.box.hours_measured(day) != hours]
    flagged = [(day, decision.reason) for day, decision in expected.decisions if decision.flagged or decision.plan]
    other_verdicts = [day for day, reason in flagged if served.schedules[day]["verdict"] != reason]
    span = (served.box.get("/estimates", **{"from": YEAR[0], "to": YEAR[1] + timedelta(1)}) or {})["span"]
    theirs = estimate_span(expected.plans, expected.stored, *YEAR, watched=watched)
    apart_db = max(abs(span[name] - getattr(theirs, name)) for name in FIGURES)
    days = len(expected.hours_awake)
    print(
        f"| {site.name} | {days - len(other_hours)} of {days} | {len(flagged) - len(other_verdicts)} of {len(flagged)} "
        f"| {span['lden'] - truth(site, *YEAR).lden:+.2f} dB | {apart_db:.2f} dB |",
        flush=True,
    )
    return not other_hours and not other_verdicts and apart_db < ROUNDING_DB


def main() -> None:
    known = {site.name: (site, number) for number, site in enumerate(sites())}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["selva-de-mar"], help=", ".join(known))
    parser.add_argument("--unwatched", action="store_true", help="leave the festivals unwatched")
    options = parser.parse_args()
    if unknown := set(options.sites) - set(known):
        parser.error(f"there is no site {min(unknown)}; use {', '.join(known)}")
    print("| Site | Days with the same hours | Plans and flags alike | Lden error, 2019 | From the replay's |")
    print("|---|---|---|---|---|")
    same = []
    for name in options.sites:
        with tempfile.TemporaryDirectory() as folder:
            server = store.Site.open(
                load_settings(data_dir=folder, database_url=f"sqlite:///{folder}/replay.db"), SimulatedClock(0)
            )
            migrate(server.database)
            with server.database.write() as db:
                ensure_admin(db, TOKEN, 0)
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with TestClient(create_app(server), "http://127.0.0.1/api/v1", headers=headers) as api:
                same.append(agrees(Fleet(server, api), *known[name], not options.unwatched))
            server.database.close()
    if not all(same):
        raise SystemExit("the server and the replay differ")


if __name__ == "__main__":
    main()
