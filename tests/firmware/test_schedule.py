import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap import protocol
from noisenap_firmware.schedule import Schedule
from tests.firmware.bench import finish, wired
from tests.firmware.schedules import AUTUMN, DAY, HOUR, NEW_YEAR, SPRING, awake_minutes, day_number, schedule
from tests.programs import ROOT

T = NEW_YEAR
MIDNIGHT = T + 23 * HOUR


def all_of(start, end):
    return list(range(start, end, 60))


def sleeping(blocks=(16, 17, 44), **changes):
    """A sensor at 13:00 on its second day, and asleep."""
    sensor, peer = wired()
    peer.schedule = schedule(list(blocks), **changes)
    sensor.run_until(T + 36 * HOUR)
    sensor.measured.clear()
    return sensor, peer


def test_the_example_starts_at_midnight_is_confirmed_and_survives_a_power_cut():
    sensor, peer = wired(start=T - DAY)
    peer.schedule = payload = (ROOT / "tests/messages/schedule.json").read_bytes()
    sensor.run_until(T - DAY)
    change = {"version": 3, "digest": protocol.digest(payload), "received": T - DAY - 30, "start": T - HOUR}
    assert (peer.statuses[-1]["changes"], sensor.confirmed, sensor.running_schedule) == ([change], True, None)
    peer.schedule = None
    sensor.cut_power()
    finish(sensor, T + 17 * DAY)
    values = json.loads(payload)
    planned = awake_minutes(values["blocks"], T - HOUR, T + 17 * DAY, values["full_days"][0])
    assert sensor.measured == sorted(peer.levels) == all_of(T - DAY, T - HOUR) + planned
    assert (peer.statuses[-1]["changes"], peer.statuses[-1]["schedule"]) == ([], change["digest"])


def test_a_change_is_repeated_until_a_status_has_its_receipt():
    sensor, peer = wired()
    peer.schedule, peer.loses_receipt = schedule([1]), lambda: True
    sensor.run_until(T + HOUR)
    assert not sensor.confirmed
    sensor.cut_power()
    peer.loses_receipt = lambda: False
    assert sensor.check_in()
    assert len(peer.statuses) > 3
    assert {status["changes"][0]["received"] for status in peer.statuses[1:]} == {T - 30}
    assert sensor.confirmed


@given(
    st.sampled_from([10, 15, 30, 60]).flatmap(lambda m: st.tuples(st.just(m), st.sets(st.integers(0, 1439 // m)))),
    st.sampled_from([SPRING, AUTUMN]),
)
def test_blocks_follow_wall_time_through_a_clock_change(plan, change):
    block_minutes, blocks = plan
    plan = Schedule(schedule(sorted(blocks), block_minutes=block_minutes))
    minutes, now = [], change - DAY
    while now < change + DAY:
        awake, until = plan.span(now)
        minutes += all_of(now, min(until, change + DAY)) * awake
        now = until
    assert minutes == awake_minutes(blocks, change - DAY, change + DAY, block_minutes=block_minutes)


def test_a_plan_starts_with_the_day_even_when_the_clocks_skip_midnight():
    plan = Schedule(schedule([3], offsets=[[0, -4 * HOUR], [T + 4 * HOUR, -3 * HOUR]]))
    assert plan.start_after(None, T) == T + 4 * HOUR


def test_new_blocks_wait_for_midnight_whatever_their_version():
    sensor, peer = sleeping(version=9)
    peer.schedule = schedule([30], version=2)
    sensor.run_until(MIDNIGHT + 2 * DAY)
    before, after = (T + 36 * HOUR, MIDNIGHT + DAY), (MIDNIGHT + DAY, MIDNIGHT + 2 * DAY)
    assert sensor.measured == awake_minutes([44], *before) + awake_minutes([30], *after)


@pytest.mark.parametrize(
    "payload",
    [
        schedule(None),
        schedule([30], full_days=[[day_number(T + 36 * HOUR)] * 2]),
        b"",
        b"{",
        schedule([48]),
        schedule([1], offsets=[]),
        schedule([1], block_minutes=0),
        schedule([1], padding=" " * 9000),
    ],
    ids=["always", "today", "withdrawn", "no-json", "no-such-block", "no-offsets", "empty-blocks", "too-large"],
)
def test_an_order_to_wake_or_a_broken_schedule_wakes_it_at_once(payload):
    sensor, peer = sleeping()
    peer.schedule = payload
    assert sensor.check_in()
    finish(sensor, MIDNIGHT + DAY)
    assert sensor.measured == all_of(T + 36 * HOUR, MIDNIGHT + DAY)
    assert peer.statuses[-1]["faults"] == (["schedule-broken"] if payload and not sensor.schedule else [])
    assert len(peer.statuses) < 50


def test_the_same_blocks_start_at_once():
    sensor, peer = sleeping()
    peer.schedule = schedule([16, 17, 44], version=2)
    assert sensor.check_in()
    assert sensor.running_schedule.version == 2


def test_past_the_known_offsets_it_stays_awake():
    sensor, _ = sleeping(valid_until=T + 40 * HOUR)
    sensor.run_until(T + 3 * DAY)
    assert sensor.measured == all_of(T + 40 * HOUR, T + 3 * DAY)


def test_with_an_unknown_clock_it_stays_awake():
    sensor, peer = sleeping()
    peer.wifi = False
    sensor.cut_power()
    sensor.run_until(T + 60 * HOUR)
    assert len(sensor.measured) == 1440


def test_a_sleeping_sensor_uploads_after_its_blocks_and_checks_in_a_few_times_a_day():
    sensor, peer = sleeping([16])
    peer.connections.clear()
    sensor.run_until(T + 36 * HOUR + 10 * DAY)
    assert 4 * 10 <= len(peer.connections) <= 6 * 10
    assert max(later - earlier for earlier, later in pairwise(peer.connections)) <= 6 * HOUR
    assert sensor.backlog_minutes == 0
