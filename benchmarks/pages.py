"""How long each dashboard page takes to be drawn in Chromium, with 1,000 sensors and a year of generated minutes.

Times run from the start of navigation to the second frame after loading. The server has drawn each page once before.
The baseline is the usual way to look at such a year: all its minutes in one plotly figure.
"""

import json
import statistics
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import plotly.graph_objects as go  # pyright: ignore[reportMissingImports]
from fastapi.testclient import TestClient
from playwright.sync_api import BrowserContext

from noisenap.clock import SimulatedClock
from noisenap.dashboard import sign_in_link
from noisenap.ingest.refusals import Incoming
from noisenap.sensors import NewSensor, add_sensor
from noisenap.serve.web import create_app
from noisenap.settings import load_settings
from noisenap.store import Site
from noisenap.store.migrate import migrate
from noisenap.tokens import ensure_admin
from noisenap_analysis.series import Series
from tests.browser import chromium
from tests.programs import free_port
from tests.served import TOKEN, Served
from tests.server.fleet import ZONE, Fleet, street

FLEET = 1000
ROUNDS = 5
FIRST = date.today() - timedelta(365)
PAGES = {
    "Fleet": "/",
    "Sensor, 30 days": "/sensors/awake",
    "Sensor, a year of minutes": f"/sensors/awake?first={FIRST}",
    "Sensor, a year mostly asleep": f"/sensors/asleep?first={FIRST}",
    "Schedule": "/sensors/asleep/schedule",
    "Sensor's set-up": "/sensors/asleep/setup",
    "Set-up": "/setup",
    "Alerts": "/alerts?closed=true",
    "Report on a year of minutes": f"/report/view?sensor=awake&first={FIRST}",
}
_DRAWN = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    await frame();
    await frame();
    return performance.now() / 1000;
}"""


def main() -> None:
    """Print the table."""
    year = street(FIRST, 365)
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        site = fill(folder, year)
        walls = year.instants.astype("datetime64[s]")
        go.Figure(go.Scatter(x=walls, y=year.leq_db)).write_html(folder / "usual.html")
        usual_s = drawn_s(browser.new_context(), (folder / "usual.html").as_uri())
        print("| Page | Empty browser cache, s | Later visits, s | The baseline over later visits |\n|---|---|---|---|")
        with Served(folder, http_port=site.settings.http_port) as server:
            for title, path in PAGES.items():
                context = browser.new_context()
                # These requests share the browser's cookies, but not its cache.
                context.request.get(sign_in_link(site, "admin"))
                context.request.get(server.url + path)
                first_s, *later = (drawn_s(context, server.url + path) for _ in range(1 + ROUNDS))
                context.close()
                later_s = statistics.median(later)
                ratio = f"{usual_s / later_s:.0f}x" if "Sensor, a year" in title else ""
                print(f"| {title} | {first_s:.2f} | {later_s:.2f} | {ratio} |", flush=True)
        print(f"| Baseline: the year in one plotly figure | {usual_s:.2f} | | |")


def drawn_s(context: BrowserContext, url: str) -> float:
    """One visit."""
    page = context.pages[0] if context.pages else context.new_page()
    response = page.goto(url, timeout=120_000)
    assert response and response.ok and page.url == url, url
    return page.evaluate(_DRAWN)


def fill(folder: Path, year: Series) -> Site:
    """A sensor that never sleeps, one that sleeps on a plan, and the rest with a day of levels each."""
    site = Site.open(load_settings(data_dir=folder, http_port=free_port()), SimulatedClock(year.start))
    migrate(site.database)
    with site.database.write() as db:
        ensure_admin(db, TOKEN, year.start)
    api = TestClient(create_app(site), "http://127.0.0.1/api/v1", headers={"Authorization": f"Bearer {TOKEN}"})
    fleet, limits = Fleet(site, api), {"lden": 62.0, "lnight": 55.0}
    awake = fleet.add("awake", year, limits=limits)
    awake.call("DELETE", "/schedule")
    awake.live(365, at_once=365)
    asleep = fleet.add("asleep", year, limits=limits)
    asleep.live(28, at_once=28)
    asleep.live(337, at_once=113)

    random, messages, start = np.random.default_rng(0), [], year.end - 86_400
    with site.database.write() as db:
        for number in range(FLEET - 2):
            north, east = random.normal((41.39, 2.11), 0.01)
            details = {"timezone": ZONE, "latitude": north, "longitude": east, "limits": limits}
            new = NewSensor.model_validate({"id": f"s{number}"} | details)
            add_sensor(db, new, site.author("benchmark"))
            levels = (year.leq_db[-1440:] + random.normal(0, 4)).round(1).tolist()
            status = {"time": year.end, "next_checkin": int(time.time()) + 3600, "battery_v": random.uniform(3.4, 4.2)}
            for kind, message in (("levels", {"runs": [{"start": start, "leq": levels}]}), ("status", status)):
                messages.append(Incoming(new.id, kind, json.dumps({"batch": "b"} | message).encode()))
    fleet.ingest.handle(messages)
    fleet.planner.catch_up()
    return site


if __name__ == "__main__":
    main()
