"""What every interface says of a sensor that was moved, given another zone, or fell silent while it slept."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from noisenap.alerts.worker import sweep
from tests.server.fleet import MONDAY, ZONE, Fleet, street
from tests.server.test_planner import import_hours

SOON = {"learning_days": 14, "request": {"audit_every_days": 0}}


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


def true_lden(sound, first, end, zone=ZONE):
    """By the Directive's formula, for dates without a clock change."""
    start = datetime.combine(MONDAY + timedelta(first), datetime.min.time(), ZoneInfo(zone)).timestamp()
    at = (int(start) - sound.start) // 60
    hours = sound.leq_db[at : at + (end - first) * 1440].reshape(-1, 24, 60)
    penalties = np.repeat([10, 0, 5, 10], [7, 12, 4, 1])[:, None]
    return 10 * np.log10(np.mean(10 ** ((hours + penalties) / 10)))


def dates(first, end):
    return {"from": str(MONDAY + timedelta(first)), "to": str(MONDAY + timedelta(end))}


def sheet(box, span):
    return box.fleet.api.get("/report", params={"format": "json", **span}).json()["sections"][0]["sheet"]


def moved_on_day_18(fleet):
    """To a quieter place whose day runs nine hours later. Nobody says so until two days on."""
    sound = street(days=36)
    sound.leq_db[18 * 1440 :] = np.roll(sound.leq_db, 9 * 60)[18 * 1440 :] - 8
    box = fleet.add(sound=sound, settings=SOON, limits={"lden": 55}).learn(14).learn(6)
    box.call("POST", "/records", {"kind": "move", "at": str(MONDAY + timedelta(18))})
    return box


def test_a_moved_sensor_learns_its_new_place_and_is_never_estimated_by_the_old_one(fleet):
    box = moved_on_day_18(fleet)
    days = box.get("/estimates", **dates(17, 20))["days"]
    assert [day["lden"] for day in days] == [pytest.approx(true_lden(box.sound, 17, 18), abs=0.7), None, None]
    assert box.get("/limits", **dates(18, 20))["items"][0]["estimated"]["undetermined"] == 2

    fleet.planner.catch_up()
    box.check_in()
    assert box.get()["blocks"] is None and "moved on 2026-01-23" in box.get()["verdict"]
    assert box.learn(14).get()["plan"]["trained"]["first"] == "2026-01-25"
    days = box.get("/estimates", **dates(17, 20))["days"]
    truth = [true_lden(box.sound, day, day + 1) for day in (17, 18, 19)]
    assert [day["lden"] for day in days] == pytest.approx(truth, abs=0.7)


def test_the_old_plan_is_provisional_for_a_user_who_keeps_it_after_a_move(fleet):
    box = moved_on_day_18(fleet)
    old = box.get()["plan"]
    box.call("PUT", "/schedule", {"plan": old["id"]})
    fleet.planner.catch_up()
    assert (box.get()["blocks"], box.get()["provisional"]) == (old["blocks"], True)
    assert box.get("/estimates", **dates(18, 20))["provisional"]


def test_a_sensor_is_planned_again_by_its_new_zones_clock(fleet):
    box = fleet.add(sound=street(days=22), settings=SOON).learn(16).learn(6)
    box.call("PATCH", "", {"timezone": "America/New_York"})
    box.call("GET", "/estimates", expect=409)
    fleet.planner.catch_up()
    span = box.get("/estimates", **dates(17, 21))["span"]
    assert span["lden"] == pytest.approx(true_lden(box.sound, 17, 21, "America/New_York"), abs=0.7)
    latest = box.get()["latest_day"]
    assert latest["lden"] == pytest.approx(true_lden(box.sound, 20, 21, "America/New_York"), abs=1)


def test_weeks_of_silence_get_no_level_and_no_verdict_anywhere(fleet):
    box = fleet.add(sound=street(days=40), settings=SOON, limits={"lden": 70}).learn(14).learn(4)
    awake = box.get()["hours_awake"] / 24
    box.now += 20 * 86_400
    fleet.reach(box.now)
    for days_back in (0, 1):
        box.live(days_back)
        end, heard_days = 38 + days_back, 3 + days_back
        span = dates(15, end)
        estimated = box.get("/limits", **span)["items"][0]["estimated"]
        assert (estimated["level"], estimated["verdict"]) == (None, "undetermined")
        assert (estimated["below"], estimated["undetermined"]) == (heard_days, 20)
        [compared] = fleet.api.get("/compare", params={"sensor": "a", **span}).json()["items"]
        assert compared["estimate"]["lden"] is None
        assert compared["estimate"]["coverage"] == pytest.approx(awake * heard_days / (end - 15), abs=1e-3)
        assert sheet(box, span)["missing_share"] == pytest.approx(20 / (end - 15), abs=1e-3)
    assert box.get()["latest_day"] is None


def test_a_day_is_estimated_only_once_it_is_over(fleet):
    box = fleet.add(sound=street(days=18), settings=SOON, limits={"lden": 55}).learn(14).learn(3)
    box.measure(box.now + 23 * 3600)
    assert box.get("/estimates")["days"][-1]["date"] == "2026-01-21"
    assert box.get("/limits", **dates(16, 18))["items"][0]["estimated"]["above"] == 1


def test_an_alert_quotes_the_fleets_estimate_although_later_levels_have_moved_it(fleet):
    box = fleet.add(sound=street(days=18), settings=SOON, limits={"lden": 55}).learn(14).learn(3)
    box.measure(box.now + 12 * 3600)
    fleet.planner.catch_up()
    box.send("levels", {"runs": [{"start": box.now - 36 * 3600, "leq": [60.1, 59.9] * 90}]})
    sweep(fleet.site)
    health = box.get("/health")
    quoted = "Lden on {date} is estimated at {lden:.1f} dB ({lden_low:.1f} to {lden_high:.1f}), over its limit of 55 dB"
    listed = health["schedule"]["latest_day"]
    assert quoted.format(**listed) in [alert["message"] for alert in health["alerts"]]
    assert quoted.format(**listed) != quoted.format(**box.get("/estimates", **dates(16, 17))["days"][0])


def test_imported_hours_count_as_measured_beside_a_plan_of_half_hours(fleet):
    box = fleet.add(sound=street(days=18), settings=SOON).learn(14).learn(4)
    earlier = street(date(2025, 12, 8), days=28, seed=1)
    earlier = replace(earlier, leq_db=earlier.leq_db + 6)
    import_hours(fleet, "a", earlier)
    both = replace(earlier, leq_db=np.r_[earlier.leq_db, box.sound.leq_db])
    found = sheet(box, dates(-28, 18))
    assert found["levels"]["lden"]["level"] == pytest.approx(true_lden(both, -28, 18), abs=0.1)
    assert found["unknown_days"] == found["missing_share"] == 0
    assert found["coverage"]["total"] + found["asleep_share"] == pytest.approx(1, abs=1e-3)
