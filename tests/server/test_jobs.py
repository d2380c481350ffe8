"""The planner's queue: crashes, poison, several planners, fleets, and the real processes."""

import json
import threading
from collections import Counter
from datetime import date, timedelta

import pytest
from sqlalchemy import event

from noisenap.planner import claims, due, plans, reviews
from noisenap.planner.worker import Planner
from noisenap.store import Site
from noisenap_analysis.series import day_start
from tests.conftest import on_both_databases
from tests.programs import wait_for
from tests.served import PlainSensor
from tests.server.fleet import MONDAY, ZONE, Fleet, street

HOURLY = {"request": {"block_minutes": 60}}


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


def job_of(fleet, job):
    return fleet.api.get(f"/jobs/{job['id']}").json()


@on_both_databases
def test_a_dead_planners_job_waits_for_its_lease_and_then_takes_effect_once(fleet, site, monkeypatch):
    box = fleet.add(sound=street(days=14), settings=HOURLY).learn(14)
    job = box.call("POST", "/plans", {})
    [lost] = claims.claim(site, 8)
    site.clock.set(site.clock.now() + 86_400)
    fleet.planner.catch_up()
    assert job_of(fleet, job)["state"] == "running"

    later = claims.time.time() + claims.LEASE_S + 1
    monkeypatch.setattr(claims.time, "time", lambda: later)
    fleet.planner.catch_up()
    done = job_of(fleet, job)
    assert (done["state"], done["attempts"], done["pushed"]) == ("done", 2, True)
    monkeypatch.setattr(claims, "claim", lambda *_: [lost])
    fleet.planner.step()
    assert job_of(fleet, job) == done and len(box.get("/plans")["items"]) == 1


def test_a_job_that_keeps_killing_planners_fails_and_spares_those_claimed_with_it(fleet, site, monkeypatch):
    box = fleet.add(sound=street(days=1))
    poison, other = (box.call("POST", "/plans", {}) for _ in range(2))
    monkeypatch.setattr(claims, "LEASE_S", -1)
    assert [len(claims.claim(site, 8)) for _ in range(3)] == [2, 1, 1]
    monkeypatch.undo()
    fleet.planner.catch_up()
    assert "stopped 3 times" in job_of(fleet, poison)["error"]
    assert "no levels yet" in job_of(fleet, other)["error"]


def test_a_fault_of_ours_is_tried_three_times_and_a_review_again_the_next_day(fleet, monkeypatch):
    box = fleet.add(sound=street(days=3))
    calls = Counter()

    def broken(name):
        def fail(*_):
            calls[name] += 1
            raise ZeroDivisionError

        return fail

    monkeypatch.setattr(plans, "make_plan", broken("plan"))
    monkeypatch.setattr(reviews, "review", broken("review"))
    job = box.learn(1).plan()
    assert calls == {"plan": 3, "review": 3} and job["state"] == "failed" and "ZeroDivisionError" in job["error"]
    assert "review failed" in box.get()["withheld"]
    monkeypatch.undo()
    assert box.learn(1).get()["withheld"] is None


@on_both_databases
def test_several_planners_do_each_job_once(fleet, site):
    sound = street(days=1)
    for number in range(30):
        fleet.add(f"s{number}", sound)
    job = fleet.api.post("/plans").json()
    assert (job["state"], job["counts"]) == ("queued", {"queued": 30})
    threads = [threading.Thread(target=Planner(site).catch_up) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    parts = fleet.api.get("/jobs", params={"fleet_job": job["id"]}).json()["items"]
    assert [part["attempts"] for part in parts] == [1] * 30 and job_of(fleet, job)["counts"] == {"failed": 30}
    assert due.find_due(site) == set()


def test_an_order_given_during_a_review_is_not_overruled(fleet, monkeypatch):
    box = fleet.add(sound=street(days=14), settings=HOURLY | {"learning_days": 14})
    review = reviews.review

    def interrupted(*arguments):
        box.call("DELETE", "/schedule")
        return review(*arguments)

    monkeypatch.setattr(reviews, "review", interrupted)
    schedule = box.learn(14).get()
    assert (schedule["mode"], schedule["blocks"], schedule["reviewed_through"]) == ("always-on", None, "2026-01-18")


def test_a_sensor_is_due_only_at_the_end_of_a_day_and_an_idle_planner_writes_nothing(fleet, site):
    box = fleet.add(sound=street(days=3)).learn(1)
    box.measure(box.now + 20 * 3600)
    fleet.planner.step()
    statements = []
    event.listen(site.database.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    assert not fleet.planner.step() and due.find_due(site) == set()
    assert {statement.split()[0] for statement in statements} == {"SELECT"}
    for minutes, through in ((200, "2026-01-05"), (40, "2026-01-05"), (1, "2026-01-06")):
        box.measure(box.now + minutes * 60)
        fleet.planner.catch_up()
        assert box.get()["reviewed_through"] == through


@on_both_databases
def test_previews_and_jobs_are_forgotten_after_a_month_but_not_what_was_pushed(fleet, site):
    box = fleet.add(sound=street(days=14), settings=HOURLY).learn(14)
    pushed, _ = box.plan(blocks=[8], block_minutes=60), box.plan(blocks=[9], block_minutes=60, push=False)
    site.clock.set(site.clock.now() + 31 * 86_400)
    Planner(site).step()
    assert [plan["id"] for plan in box.get("/plans")["items"]] == [pushed["plan_id"]]
    assert box.get("/jobs")["items"] == []
    box.call("DELETE", "", expect=204, with_readings=True)


def test_one_call_plans_a_fleet_on_a_dask_cluster(fleet, site):
    from distributed import LocalCluster

    sound = street(days=14)
    boxes = [fleet.add(name, sound, HOURLY, tags=["campus"]).learn(14) for name in "ab"]
    boxes[1].call("DELETE", "/schedule")
    fleet.add("empty", sound, tags=["campus"])
    fleet.add("elsewhere", sound)
    job = fleet.api.post("/plans", json={"tag": "campus", "budget_hours": 2}).json()
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        settings = site.settings.model_copy(update={"cluster": cluster.scheduler_address})
        Planner(Site(settings, site.database, site.clock)).catch_up()
        assert cluster.workers[0].state.executed_count
    assert (job_of(fleet, job)["state"], job_of(fleet, job)["counts"]) == ("done", {"done": 2, "failed": 1})
    assert [box.get()["hours_awake"] for box in boxes] == [2, 24]
    assert boxes[0].plan(push=False)["blocks"] == boxes[0].get()["blocks"]
    assert fleet.api.post("/plans", json={"sensors": ["a", "nobody"]}).status_code == 404


def test_the_same_seed_gives_the_same_plans_with_any_number_of_workers(fleet, site):
    for seed, name in enumerate("ab"):
        fleet.add(name, street(days=14, seed=seed)).learn(14)

    def planned(workers):
        job = fleet.api.post("/plans", json={"seed": 7, "push": False}).json()
        settings = site.settings.model_copy(update={"planner_workers": workers})
        Planner(Site(settings, site.database, site.clock)).catch_up()
        parts = fleet.api.get("/jobs", params={"fleet_job": job["id"]}).json()["items"]
        return {part["sensor_id"]: fleet.api.get(f"/plans/{part['plan_id']}").json()["plan"] for part in parts}

    alone = planned(1)
    assert alone == planned(2) and alone["a"] != alone["b"]


def test_the_real_server_plans_a_plain_client_and_the_commands_drive_its_schedule(served):
    def run(*arguments):
        done = served.cli("schedule", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    password = served.add_sensor("sleeper")
    assert "No verdict yet" in run("show", "sleeper")
    served.api.patch("/sensors/sleeper/schedule/settings", json=HOURLY | {"learning_days": 14})
    with PlainSensor(served.mqtt_port, "sleeper", password) as sensor:
        for day, levels in enumerate(street(days=14).leq_db.reshape(14, -1).tolist()):
            run_ = {"start": day_start(MONDAY, ZONE) + day * 86_400, "leq": levels}
            sensor.send("levels", {"batch": "b", "runs": [run_]})
        planned = sensor.next("schedule")
    with PlainSensor(served.mqtt_port, "sleeper", password) as sensor:
        assert sensor.next("schedule") == planned
        sensor.send("status", {"batch": "s", "schedule": served.api.get("/sensors/sleeper/schedule").json()["digest"]})
    wait_for(lambda: served.api.get("/sensors/sleeper/schedule").json()["confirmed"])

    shown = run("show", "sleeper")
    assert "confirmed; starts" in shown and "Lden error" in shown
    preview = json.loads(run("plan", "sleeper", "--budget-hours", "1", "--preview", "--json"))
    assert len(preview["blocks"]) == 1 and not preview["pushed"]
    assert json.loads(run("set", "sleeper", "08:00-09:00", "--json"))["blocks"] == [16, 17]
    assert "has not said when" in run("watch", "sleeper", f"{date.today()}/{date.today() + timedelta(5)}")
    assert "always-on" in run("clear", "sleeper")
    assert json.loads(run("restore", "sleeper", "1", "--json"))["blocks"] == planned["blocks"]
    assert "restored version 1" in run("history", "sleeper")
    assert "Mode         auto" in run("mode", "sleeper", "auto")
    refused = served.cli("schedule", "plan", "sleeper", "--budget-hours", "0.1")
    assert refused.returncode and "one block takes" in refused.stderr and "Traceback" not in refused.stderr
