"""The planner's own work: learning, pushing, reviewing, and the queue."""

from datetime import timedelta

import pytest

from tests.conftest import on_both_databases
from tests.server.fleet import MONDAY, Fleet


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


@on_both_databases
def test_a_sensor_is_planned_after_28_complete_days_and_then_sleeps(fleet):
    box = fleet.add()
    box.live(27, at_once=9)
    learning = box.get()
    assert (learning["blocks"], learning["confirmed"], learning["hours_awake"]) == (None, False, 24)
    assert "27 of the 28" in learning["verdict"]
    assert learning["latest_day"]["estimated"] is False

    box.live(1)
    schedule = box.get()
    assert schedule["confirmed"] and schedule["blocks"] == box.timetable.newest.blocks
    assert schedule["hours_awake"] <= 3 and schedule["quality"]["lden_error_db"] < 1.5
    assert (schedule["author"], schedule["mode"], schedule["provisional"]) == ("the planner", "auto", False)

    box.live(5)
    assert [box.hours_measured(MONDAY + timedelta(day)) for day in (28, 29)] == [24, schedule["hours_awake"]]
    latest = box.get()["latest_day"]
    assert latest["estimated"] and latest["lden_low"] < latest["lden"] < latest["lden_high"]
    assert box.get("/jobs", pending=True)["items"] == []
