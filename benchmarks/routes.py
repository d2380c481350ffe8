"""Every GET route and page of a real server, for one sensor with five weeks, and for 10,000 with ten years on one.

The levels are generated, the database is SQLite, and each route takes its default span; exports take a day.
The baseline is `/health`.
"""

import json
import re
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from fastapi.testclient import TestClient

from benchmarks.indicators import best_seconds
from noisenap.clock import SimulatedClock
from noisenap.dashboard import sign_in_link
from noisenap.ingest.refusals import Incoming
from noisenap.sensors import NewSensor, add_sensor
from noisenap.serve.web import create_app
from noisenap.settings import load_settings
from noisenap.store import Site
from noisenap.store.migrate import migrate
from noisenap.tokens import ensure_admin
from tests.programs import free_port
from tests.served import TOKEN, Served
from tests.server.fleet import ZONE, Fleet, street

PAGES = ["/", "/sensors/{id}", "/sensors/{id}/schedule", "/sensors/{id}/setup", "/setup", "/alerts", "/report"]
QUERIES = {
    "events": "?threshold=70",
    "evaluation": "?blocks=16&blocks=17",
    "compare": "?sensor=a&sensor=s0",
    "v1/report": "?sensor=a",
    "export": f"?from={date.today() - timedelta(1)}",
}
SHOWN_FROM_MS = 50


def fill(folder: Path, days: int, others: int) -> Site:
    """Sensor `a` learns for four weeks and then sleeps on its plan. The others have an hour of levels each."""
    sound = street(date.today() - timedelta(days), days)
    site = Site.open(load_settings(data_dir=folder, http_port=free_port()), SimulatedClock(sound.start))
    migrate(site.database)
    with site.database.write() as db:
        ensure_admin(db, TOKEN, sound.start)
    api = TestClient(create_app(site), "http://127.0.0.1/api/v1", headers={"Authorization": f"Bearer {TOKEN}"})
    fleet = Fleet(site, api)
    sensor = fleet.add("a", sound, limits={"lden": 62}).learn()
    sensor.plan()
    sensor.live(days - 28, at_once=180)
    with site.database.write() as db:
        for number in range(others):
            place = {"timezone": ZONE, "latitude": 41 + number / 1e5, "longitude": 2 + number % 97 / 1e3}
            new = NewSensor.model_validate({"id": f"s{number}", **place})
            add_sensor(db, new, site.author("benchmark"))
    levels = {"runs": [{"start": sound.end - 3600, "leq": sound.leq_db[-60:].tolist()}]}
    status = {"time": sound.end, "next_checkin": int(time.time()) + 3600, "battery_v": 3.9}
    for kind, message in (("levels", levels), ("status", status)):
        payload = json.dumps({"batch": "b"} | message).encode()
        fleet.ingest.handle([Incoming(f"s{number}", kind, payload) for number in range(others)])
    return site


def measure(days: int, others: int) -> dict[str, float]:
    """Milliseconds by path: the best of three."""
    with tempfile.TemporaryDirectory() as folder:
        site = fill(Path(folder), days, others)
        ports = {"http_port": site.settings.http_port, "tls_port": free_port()}
        with Served(folder, public_host="localhost", log_level="warning", **ports) as server:
            del server.api.headers["Authorization"]  # pages need a session, and the API takes one too
            server.api.get(sign_in_link(site, "admin"))
            routes = server.api.get(f"{server.url}/openapi.json").json()["paths"]
            job = server.api.get("/jobs").json()["items"][0]["id"]
            found = {}
            for path in dict.fromkeys(["/health", *(path for path in routes if "get" in routes[path]), *PAGES]):
                query = next((query for end, query in QUERIES.items() if path.endswith(end)), "")
                url = server.url + re.sub(r"{\w+}", "1", path.replace("{id}", "a").replace("{job}", str(job))) + query
                found[path] = 1000 * best_seconds(lambda url=url: server.api.get(url).raise_for_status())
    return found


def main() -> None:
    """Print the table."""
    small, large = measure(35, 1), measure(3650, 9_999)
    print("| GET | Two sensors, five weeks, ms | 10,000 sensors, ten years, ms | Times `/health` |\n|---|---|---|---|")
    slow = [path for path in sorted(large, key=lambda path: -large[path]) if large[path] >= SHOWN_FROM_MS]
    for path in [*slow, "/health"]:
        ratio = large[path] / large["/health"]
        print(f"| `{path.removeprefix('/api/v1')}` | {small[path]:.0f} | {large[path]:.0f} | {ratio:.0f} |")
    print(f"\nThe other {len(large) - len(slow) - 1} take under {SHOWN_FROM_MS} ms.")


if __name__ == "__main__":
    main()
