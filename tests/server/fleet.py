"""Sensors that keep the firmware's timetable and talk to ingest directly, and a planner that is run by hand."""

import json
from datetime import date, timedelta

import numpy as np

from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import Incoming
from noisenap.planner.worker import Planner
from noisenap.schedules.delivery import announce
from noisenap_analysis.series import Calendar, Series, day_start, local_date, local_seconds
from noisenap_firmware.schedule import Timetable

ZONE = "Europe/Madrid"
MONDAY = date(2026, 1, 5)


def street(first=MONDAY, days=120, seed=0, scatter_db=0.7):
    """Generated minutes: a rush hour on working days, a late morning on Saturdays, and quiet Sundays."""
    rng = np.random.default_rng(seed)
    instants = np.arange(day_start(first, ZONE), day_start(first + timedelta(days), ZONE), 60)
    day, second = np.divmod(local_seconds(instants, ZONE), 86_400)
    kind, hour = Calendar().types(day.astype("datetime64[D]")), second / 3600
    peak = np.exp(-(((hour - np.array([8.5, 12, 17])[kind]) / 2.5) ** 2)) * np.array([10, 7, 3])[kind]
    halves = (instants - instants[0]) // 1800
    noise = rng.normal(0, scatter_db, halves[-1] + 1)[halves] + rng.normal(0, 0.5, len(instants))
    return Series(int(instants[0]), 60, ZONE, (55 - 5 * np.cos((hour - 3) * np.pi / 12) + peak + noise).round(1))


class Flash(dict):
    def load(self, name):
        return self.get(name, {})

    save = dict.__setitem__


class Box:
    """A sensor. It measures `sound` whenever its timetable says so, and checks in when told to."""

    def __init__(self, fleet, sensor_id, sound):
        self.fleet, self.id, self.sound = fleet, sensor_id, sound
        self.path = f"/sensors/{sensor_id}"
        self.now = sound.start
        self.timetable = Timetable(Flash())
        self.measured = np.zeros((sound.end - sound.start) // 60, dtype=bool)

    @property
    def today(self):
        return local_date(self.now, self.sound.zone)

    def live(self, days, at_once=1):
        """To the next midnights, with a check-in and all the planner's work at each `at_once`."""
        for done in range(0, days, at_once):
            self.measure(day_start(self.today + timedelta(min(at_once, days - done)), self.sound.zone))
            self.fleet.planner.catch_up()
            self.check_in()

    def learn(self, days=28):
        self.live(days, at_once=days)
        return self

    def measure(self, until):
        start, now = self.now, self.now
        while now < until:
            running = self.timetable.running(now)
            awake, end = running.span(now) if running else (True, until)
            end = min(end, until, day_start(local_date(now, self.sound.zone) + timedelta(1), self.sound.zone))
            self.measured[(now - self.sound.start) // 60 : (end - self.sound.start) // 60] = awake
            now = end
        self.now = until
        self.fleet.reach(until)
        for since in range(start, until, 7 * 86_400):
            minutes = np.arange(since - self.sound.start, min(since + 7 * 86_400, until) - self.sound.start, 60) // 60
            levels = np.where(self.measured[minutes], self.sound.leq_db[minutes * 60 // self.sound.step], np.nan)
            if self.sound.step > 60:  # a level that never moves would be taken for a stuck meter
                levels += np.where(minutes % 2, 0.2, -0.21)
            leq = [None if level != level else level for level in levels.tolist()]
            self.send("levels", {"runs": [{"start": since, "leq": leq}]})

    def check_in(self, next_in=6 * 3600):
        """The schedules that came in answer."""
        arrived = []
        while True:
            changes, newest = list(self.timetable.changes), self.timetable.newest
            status = {"time": self.now, "next_checkin": self.now + next_in, "changes": changes}
            answers = self.send("status", status | {"schedule": newest and newest.digest})
            self.timetable.acknowledge(changes)
            payloads = [answer.payload for answer in answers if answer.kind == "schedule"]
            arrived += payloads
            if not [payload for payload in payloads if self.timetable.receive(payload, self.now)]:
                return [json.loads(payload) for payload in arrived]

    def send(self, kind, message):
        answers = self.fleet.ingest.handle([Incoming(self.id, kind, json.dumps({"batch": "b"} | message).encode())])
        assert answers[-1].kind == "receipt"
        return answers

    def hours_measured(self, day):
        start, end = ((day_start(d, self.sound.zone) - self.sound.start) // 60 for d in (day, day + timedelta(1)))
        return self.measured[start:end].sum() / 60

    def call(self, method, rest, body=None, expect=None, **params):
        response = self.fleet.api.request(method, self.path + rest, json=body, params=params)
        assert response.status_code == expect if expect else response.is_success, response.text
        return response.json() if response.content else None

    def get(self, rest="/schedule", **params):
        return self.call("GET", rest, **params)

    def plan(self, **order):
        """The finished job."""
        job = self.call("POST", "/plans", order, expect=202)
        self.fleet.planner.catch_up()
        return self.fleet.api.get(f"/jobs/{job['id']}").json()


class Fleet:
    """With `follows`, the server's clock keeps up with the sensors'."""

    def __init__(self, site, api):
        self.site, self.api, self.follows = site, api, True
        self.ingest, self.planner = Ingest(site), Planner(site)

    def reach(self, instant):
        if self.follows:
            self.site.clock.set(instant)

    def add(self, sensor_id="a", sound=None, settings=None, **details):
        box = Box(self, sensor_id, sound or street())
        self.reach(box.now)
        response = self.api.post("/sensors", json={"id": sensor_id, "timezone": box.sound.zone, **details})
        assert response.status_code == 201, response.text
        if settings:
            box.call("PATCH", "/schedule/settings", settings)
        return box

    def announced(self):
        with self.site.database.write() as db:
            return {message.sensor_id: json.loads(message.payload) for message in announce(db)}
