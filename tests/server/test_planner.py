"""Learning, plans on request, estimates, and a schedule's life over months."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from benchmarks.replay import LOCKDOWN, replay
from benchmarks.replay_server import through_server
from benchmarks.replay_sites import Site
from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.indicators import assess, summarise
from noisenap_analysis.plans import PlanRequest, Policy, between_dates, estimate_span, load_plan
from noisenap_analysis.series import Calendar, day_start
from tests.conftest import on_both_databases
from tests.programs import shared
from tests.server.fleet import MONDAY, ZONE, Fleet, street

SOON = {"learning_days": 14, "request": {"block_minutes": 60}}


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


@on_both_databases
def test_a_sensor_is_planned_after_28_complete_days_and_its_sleeping_days_are_estimated(fleet):
    sound = street(days=36)
    box = fleet.add(sound=sound).learn(27)
    learning = box.get()
    assert (learning["blocks"], learning["confirmed"], learning["hours_awake"]) == (None, False, 24)
    assert "27 of the 28" in learning["verdict"] and learning["latest_day"]["estimated"] is False

    box.live(1)
    schedule = box.get()
    assert schedule["confirmed"] and schedule["blocks"] == box.timetable.newest.blocks
    assert schedule["hours_awake"] <= 3 and schedule["quality"]["lden_error_db"] < 1.5
    assert (schedule["author"], schedule["mode"], schedule["provisional"]) == ("the planner", "auto", False)

    box.live(8, at_once=4)
    assert [box.hours_measured(MONDAY + timedelta(day)) for day in (28, 29, 30)] == [24, schedule["hours_awake"], 24]
    latest = box.get()["latest_day"]
    assert latest["estimated"] and latest["lden_low"] < latest["lden"] < latest["lden_high"]
    assert box.get("/jobs", pending=True)["items"] == []

    found = box.get("/estimates", **{"from": "2026-02-03", "to": "2026-02-10"})
    truth = summarise(assess(between_dates(sound, date(2026, 2, 3), date(2026, 2, 9))))
    assert [day["estimated"] for day in found["days"]] == [True, False] + [True] * 5
    assert [day["lden"] for day in found["days"]] == pytest.approx([day.lden for day in truth.days], abs=1)
    assert found["span"]["lden_low"] < found["span"]["lden"] < found["span"]["lden_high"]
    assert found["span"]["lden"] == pytest.approx(truth.lden, abs=0.5)
    assert found["unusual_days"] == [] and len(box.get("/estimates")["days"]) == 30

    box.call("PATCH", "", {"calendar": [{"first": "2026-02-05", "last": "2026-02-05"}]})
    assert box.get("/estimates")["unusual_days"] == ["2026-02-05"]
    assert box.get("/estimates", **{"from": "2026-02-09", "to": "2026-03-01"})["span"]["last"] == "2026-02-09"
    assert box.get("/estimates", **{"from": "2026-01-01", "to": "2026-01-07"})["days"][0]["date"] == "2026-01-05"
    box.call("GET", "/estimates", expect=409, **{"from": "2026-01-01", "to": "2026-01-05"})


def test_a_plan_over_the_limit_is_withheld_with_its_reason_until_a_user_says_otherwise(fleet):
    box = fleet.add(sound=street(days=14), settings=SOON | {"lden_limit_db": 0.05}).learn(14)
    assert box.get()["blocks"] is None and "above the limit of 0.05 dB" in box.get()["withheld"]
    job = box.plan(push=True)
    assert (job["state"], job["pushed"]) == ("done", False) and f"plan {job['plan_id']}" in job["withheld"]
    assert fleet.announced() == {}

    box.call("PATCH", "/schedule/settings", {"lden_limit_db": 1.5})
    fleet.planner.catch_up()
    assert box.get()["blocks"] == job["blocks"] and box.get()["withheld"] is None


@on_both_databases
def test_a_plan_is_previewed_pushed_and_then_kept_to_by_the_planner(fleet):
    box = fleet.add(sound=street(days=21), settings={"request": {"block_minutes": 60}}).learn(21)
    asked = {
        "budget_hours": 2,
        "method": "hill",
        "forced_on": ["03:00-04:00"],
        "from": "2026-01-07",
        "to": "2026-01-25",
    }
    response = fleet.api.post(box.path + "/plans", json=asked | {"push": False})
    assert response.status_code == 202 and [response.json()] == box.get("/jobs", pending=True)["items"]
    fleet.planner.catch_up()
    job = fleet.api.get(response.headers["location"].removeprefix("/api/v1")).json()
    assert (job["state"], job["pushed"], job["withheld"], box.get()["blocks"]) == ("done", False, None, None)
    plan = load_plan(fleet.api.get(f"/plans/{job['plan_id']}").json()["plan"])
    assert (plan.method, plan.trained.first, plan.trained.last) == ("hill", date(2026, 1, 7), date(2026, 1, 24))
    assert 3 in plan.blocks and plan.hours_awake <= 2

    schedule = box.call("PUT", "/schedule", {"plan": job["plan_id"]})
    assert (schedule["blocks"], schedule["mode"], schedule["quality"]) == (plan.blocks, "auto", job["quality"])
    assert box.get("/schedule/settings")["request"]["forced_on"] == ["03:00-04:00"]
    fleet.planner.catch_up()
    assert box.get()["version"] == 1

    box.call("PATCH", "/schedule/settings", {"request": {"forced_on": ["01:00-02:00"]}})
    fleet.planner.catch_up()
    assert 1 in box.get()["blocks"] and box.get()["hours_awake"] <= 2
    assert [item["id"] for item in box.get("/plans")["items"]] == [box.get()["plan"]["id"], job["plan_id"]]


def test_an_empty_order_plans_and_one_that_cannot_be_met_says_why(fleet):
    box = fleet.add(sound=street(days=14), settings={"request": {"block_minutes": 60}})
    assert "no levels yet" in box.plan()["error"]
    failed = box.learn(5).plan()
    assert (failed["state"], failed["attempts"]) == ("failed", 1) and "14 complete days" in failed["error"]
    box.learn(9).call("POST", "/plans", expect=202)
    fleet.planner.catch_up()
    assert box.get()["blocks"]
    assert "none on those dates" in box.plan(**{"from": "2030-01-01"})["error"]


def test_the_planner_leaves_manual_and_always_on_sensors_alone(fleet):
    box = fleet.add(sound=street(days=18), settings=SOON)
    box.call("DELETE", "/schedule", expect=204)
    assert box.learn(14).get()["blocks"] is None
    assert "always-on" in box.plan()["withheld"]

    evaluation = box.get("/evaluation", blocks=[2, 3], block_minutes=60)
    assert evaluation["times"] == ["02:00-04:00"] and evaluation["quality"]["day_type_accuracy"] < 0.9
    box.call("PUT", "/schedule", {"blocks": [2, 3], "block_minutes": 60})
    fleet.planner.catch_up()
    assert (box.get()["blocks"], box.get()["quality"]) == ([2, 3], evaluation["quality"])
    box.live(4)
    assert box.get("/estimates")["days"][-1]["estimated"]

    box.call("PUT", "/schedule/mode", {"mode": "auto"})
    fleet.planner.catch_up()
    assert box.get()["plan"]["objective"] == "levels" and box.get()["blocks"] != [2, 3]


def test_a_manual_sensor_given_back_to_the_planner_wakes_to_learn(fleet):
    box = fleet.add(sound=street(days=3))
    box.call("PUT", "/schedule", {"blocks": [16]})
    box.live(3)
    assert box.get()["verdict"].startswith("There is no model of these blocks yet. It has 2 of the 14")
    box.call("PUT", "/schedule/mode", {"mode": "auto"})
    fleet.planner.catch_up()
    assert box.get()["blocks"] is None and "of the 28 complete days" in box.get()["reason"]


def import_hours(fleet, sensor_id, sound):
    hours = sound.coarsened(3600)
    rows = (f"{np.datetime64(int(t), 's')}Z,{level:.1f}" for t, level in zip(hours.instants, hours.leq_db, strict=True))
    file = "\n".join(["timestamp,laeq", *rows])
    assert fleet.api.post(f"/sensors/{sensor_id}/import", files={"file": ("history.csv", file)}).is_success


def test_hourly_history_imported_later_does_not_upset_a_plan_of_half_hours(fleet):
    box = fleet.add(sound=street(days=18), settings={"learning_days": 14}).learn(14)
    import_hours(fleet, "a", street(date(2025, 12, 29), days=7))
    schedule = box.learn(4).get()
    assert (schedule["block_minutes"], schedule["withheld"], schedule["version"]) == (30, None, 1)
    assert box.get("/estimates")["days"][-1]["lden"]


def test_imported_history_or_a_neighbours_plan_gives_a_provisional_start(fleet):
    sound = street(days=5)
    box, neighbour = fleet.add("a", sound), fleet.add("b", sound)
    box.check_in()
    fleet.planner.catch_up()
    import_hours(fleet, "a", street(date(2025, 11, 3), days=28))
    fleet.planner.catch_up()
    own = box.get()
    assert own["provisional"] and own["block_minutes"] == 60 and own["full_days"][0][0] >= "2026-01-05"

    borrowed = neighbour.call("PUT", "/schedule", {"plan": own["plan"]["id"]})
    assert (borrowed["provisional"], borrowed["blocks"], borrowed["mode"]) == (True, own["blocks"], "auto")
    widths = []
    for each in (box, neighbour):
        each.check_in()
        each.live(4, at_once=2)
        assert each.get()["blocks"] == own["blocks"] and each.get("/estimates")["provisional"]
        [day] = each.get("/estimates", **{"from": "2026-01-08", "to": "2026-01-09"})["days"]
        widths.append(day["lden_high"] - day["lden_low"])
    assert widths[1] > widths[0] > 0


def test_a_shift_in_level_moves_the_model_and_leaves_the_sensor_asleep(fleet):
    sound = street(days=52)
    sound = replace(sound, leq_db=sound.leq_db + 5 * (sound.instants >= day_start(date(2026, 1, 31), ZONE)))
    box = fleet.add(
        sound=sound, settings={"learning_days": 21, "request": {"block_minutes": 60, "audit_every_days": 0}}
    )
    before = box.learn(21).get()
    box.live(14, at_once=7)
    after = box.get()
    assert "louder" in after["notice"] and after["version"] == 1 and after["plan"]["id"] != before["plan"]["id"]
    box.live(17, at_once=17)
    assert box.get()["notice"] is None


def test_months_at_gracia_go_as_in_the_analysis_replay_and_the_lockdown_is_flagged(fleet):
    recorded = read_levels(shared("data/noise/barcelona__1192-gracia.csv"), ReadOptions(timezone=ZONE)).series
    first, last, watched = date(2019, 11, 18), date(2020, 4, 25), [(date(2019, 12, 31), date(2020, 1, 1))]
    calendar, policy = Calendar("ES-CT"), Policy(request=PlanRequest(block_minutes=60), audit_phase=1)
    site = Site("barcelona", "gracia", recorded, calendar)
    expected, served = replay(site, first, last, policy, watched), through_server(fleet, site, first, last, watched, 1)
    box, notices = served.box, {shown["notice_since"]: shown["notice"] for shown in served.schedules.values()}

    assert [(day, served.schedules[day]["verdict"]) for day, _ in expected.decisions[1:]] == [
        (day, decision.reason) for day, decision in expected.decisions[1:]
    ]
    assert {day: box.hours_measured(day) for day in expected.hours_awake} == expected.hours_awake
    assert box.hours_measured(date(2019, 12, 31)) == 24
    flagged = [str(day) for day, decision in expected.decisions if decision.flagged and day > LOCKDOWN]
    assert flagged[0] <= "2020-03-21" and "quieter" in notices[flagged[0]] and set(flagged) <= notices.keys()
    span = box.get("/estimates", **{"from": "2020-01-01", "to": "2020-04-26"})["span"]
    theirs = estimate_span(expected.plans, expected.stored, date(2020, 1, 1), last, watched=watched)
    assert span["audit_days"] == theirs.audit_days > 3
    figures = ("lden", "lden_low", "lden_high", "lnight")
    assert [span[name] for name in figures] == pytest.approx([getattr(theirs, name) for name in figures], abs=0.02)
