"""What users order, what goes on the wire, and what the server knows the sensor ran."""

import json
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event

from noisenap.ingest.refusals import Incoming
from noisenap.schedules import asleep_intervals, standings
from noisenap.schedules.wire import VALID_S, Blocks, Wire
from noisenap.sensors import get_sensor, list_sensors
from noisenap_analysis.series import day_start, local_date
from noisenap_firmware.schedule import Schedule, Timetable
from tests.conftest import on_both_databases
from tests.programs import ROOT
from tests.server.fleet import MONDAY, ZONE, Flash, Fleet, street

MORNING = {"blocks": [17, 16, 44], "block_minutes": 30}
NO_AUDITS = {"request": {"audit_every_days": 0}}


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


def at(days, hours=0.0):
    return day_start(MONDAY + timedelta(days), ZONE) + int(hours * 3600)


def slept(box, start, end):
    with box.fleet.site.database.read() as db:
        return asleep_intervals(db, get_sensor(db, box.id), start, end)


def reasons(box):
    return [version["reason"] for version in box.get("/schedule/history")["items"]]


@on_both_databases
def test_blocks_set_by_hand_are_announced_once_and_pending_until_the_sensor_confirms(fleet):
    box = fleet.add(sound=street(days=3), settings=NO_AUDITS)
    box.measure(at(0, 10))
    schedule = box.call("PUT", "/schedule", MORNING | {"reason": "lectures"})
    assert (schedule["mode"], schedule["confirmed"], schedule["hours_awake"]) == ("manual", False, 1.5)
    assert schedule["times"] == ["08:00-09:00", "22:00-22:30"]
    sent = fleet.announced()["a"]
    assert sent.keys() == json.loads((ROOT / "tests/messages/schedule.json").read_text()).keys()
    assert sent["blocks"] == [16, 17, 44] and sent["valid_until"] == at(0, 10) + 400 * 86_400
    assert sent["offsets"] == [[at(0, 10), 3600], [1774746000, 7200], [1792890000, 3600]]
    assert fleet.announced() == {}

    assert box.check_in() == [sent]
    assert box.check_in() == []
    schedule = box.get()
    assert (schedule["confirmed"], schedule["running_version"], schedule["asleep_until"]) == (True, None, None)
    assert (schedule["start"], schedule["author"], schedule["reason"]) == ("2026-01-05T23:00:00Z", "admin", "lectures")
    box.measure(at(1, 10))
    assert (box.get()["running_version"], box.get()["asleep_until"]) == (1, "2026-01-06T21:00:00Z")
    assert slept(box, at(0), at(2)) == [(at(1), at(1, 8)), (at(1, 9), at(1, 22)), (at(1, 22.5), at(2))]
    assert box.call("PUT", "/schedule", MORNING)["version"] == 1


@on_both_databases
def test_the_server_knows_every_minute_that_the_sensor_slept(fleet):
    box = fleet.add(sound=street(date(2026, 3, 24), days=12), settings={"request": {"audit_every_days": 5}})
    orders = [
        ("PUT", "/schedule", {"blocks": [0, 4, 5, 47]}),
        ("PUT", "/schedule", {"blocks": [9], "block_minutes": 60}),
        ("PUT", "/schedule", {"blocks": [2, 3], "block_minutes": 60}),
        ("POST", "/watches", {"first": "2026-04-01"}),
        ("DELETE", "/schedule", None),
        ("POST", "/schedule/restore", {"version": 1}),
    ]
    for hours, order in zip((5, 50, 52, 150, 215, 230), orders, strict=True):
        box.measure(box.sound.start + hours * 3600)
        box.call(*order)
        box.check_in()
    box.measure(box.sound.end)

    asleep = np.zeros(len(box.measured), dtype=bool)
    for start, end in slept(box, box.sound.start, box.sound.end):
        asleep[(start - box.sound.start) // 60 : (end - box.sound.start) // 60] = True
    assert 0.3 < asleep.mean() < 0.8 and (asleep == ~box.measured).all()
    assert (
        reasons(box) == ["restored version 1", "cleared", "watch from 2026-04-01 to 2026-04-01"] + ["set by hand"] * 3
    )
    assert box.get()["blocks"] == [0, 4, 5, 47] and box.get()["mode"] == "manual"
    page = box.get("/schedule/history", limit=4)
    assert [item["version"] for item in fleet.api.get(page["next"].removeprefix("/api/v1")).json()["items"]] == [2, 1]


@given(
    st.sampled_from([ZONE, "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC"]),
    st.sampled_from([10, 30, 60, 360]),
    st.sets(st.integers(0, 143), min_size=1, max_size=8),
    st.sampled_from([date(2026, 3, 28), date(2026, 4, 3), date(2026, 9, 4), date(2026, 10, 2), date(2027, 2, 7)]),
    st.lists(st.integers(0, 4), max_size=3),
)
def test_the_server_reads_a_schedule_as_the_firmware_does(zone, minutes, blocks, first, full):
    blocks = Blocks(sorted({block % (1440 // minutes) for block in blocks}), minutes)
    full_days = [(first + timedelta(day), first + timedelta(day + day % 2)) for day in full]
    wire = Wire.made(1, blocks, full_days, zone, (at(0), at(0) + VALID_S))
    start = day_start(first, zone) + 420
    end, theirs, schedule = start + 4 * 86_400, [], Schedule(wire.payload)
    now = start
    while now < end:
        awake, until = schedule.span(now)
        if not awake:
            theirs.append((theirs.pop()[0] if theirs and theirs[-1][1] == now else now, min(until, end)))
        now = until
    assert wire.asleep(start, end) == theirs


def test_a_digest_confirms_and_a_version_number_does_not(fleet):
    box = fleet.add(sound=street(days=2))
    digest = box.call("PUT", "/schedule", MORNING)["digest"]
    other = {"schedule": "0" * 16, "changes": [{"version": 1, "digest": "0" * 16, "start": box.now}]}
    assert [answer.kind for answer in box.send("status", other)] == ["schedule", "receipt"]
    assert not box.get()["confirmed"]
    assert [answer.kind for answer in box.send("status", {"schedule": digest})] == ["receipt"]
    assert box.get()["confirmed"] and box.get()["start"]


def test_a_sensor_that_loses_its_schedule_is_awake_until_it_has_it_again(fleet):
    box = fleet.add(sound=street(days=4), settings=NO_AUDITS)
    box.call("PUT", "/schedule", MORNING)
    box.check_in()
    box.measure(at(1, 12))
    box.timetable = Timetable(Flash())
    assert [schedule["version"] for schedule in box.check_in()] == [1]
    assert slept(box, at(1, 10), at(2, 9)) == [(at(1, 10), at(1, 12)), (at(2), at(2, 8))]


def test_a_repeated_status_changes_nothing(fleet):
    box = fleet.add(sound=street(days=2), settings=NO_AUDITS)
    digest = box.call("PUT", "/schedule", MORNING)["digest"]
    status = {"schedule": digest, "changes": [{"version": 1, "digest": digest, "start": at(1)}]}
    for hours in (1, 2):
        box.measure(at(0, hours))
        box.send("status", status)
    assert slept(box, at(0), at(1, 9)) == [(at(1), at(1, 8))]


@pytest.mark.parametrize("wrong", [86_400, 4_000_000_000])
def test_a_wrong_clock_does_not_rewrite_when_the_sensor_slept(fleet, wrong):
    box = fleet.add(sound=street(days=3), settings=NO_AUDITS)
    box.call("PUT", "/schedule", MORNING)
    box.check_in()
    box.measure(at(2, 12))
    before = slept(box, at(-9), at(2, 12))
    digest = box.call("PUT", "/schedule", {"blocks": [1]})["digest"]
    box.send(
        "status", {"time": wrong, "schedule": digest, "changes": [{"version": 2, "digest": digest, "start": wrong}]}
    )
    box.send("status", {"time": wrong})
    assert slept(box, at(-9), at(2, 12)) == before != []


def test_a_sensor_with_a_schedule_that_the_server_never_made_is_woken(fleet):
    box = fleet.add(sound=street(days=2))
    box.timetable.receive((ROOT / "tests/messages/schedule.json").read_bytes().strip(), box.now - 86_400)
    assert [schedule["blocks"] for schedule in box.check_in()] == [None]
    assert box.timetable.next_awake(box.now, box.now + 3600) == box.now and box.check_in() == []


def test_statuses_and_standings_take_as_many_queries_for_many_sensors_as_for_few(fleet, site):
    statements = []
    event.listen(site.database.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    sound, counts = street(days=1), []
    for size in (2, 12):
        messages = []
        for number in range(size):
            box = fleet.add(f"s{size}-{number}", sound)
            digest = box.call("PUT", "/schedule", MORNING)["digest"]
            taken = {"schedule": digest, "changes": [{"version": 1, "digest": digest, "start": box.now}]}
            messages.append(
                Incoming(box.id, "status", json.dumps({"batch": "s"} | (taken if number % 2 else {})).encode())
            )
        statements.clear()
        assert sum(answer.kind == "schedule" for answer in fleet.ingest.handle(messages)) == size // 2
        with site.database.read() as db:
            found = standings(db, [sensor.key for sensor in list_sensors(db)], site.clock.now())
        counts.append(len(statements))
    assert counts[0] == counts[1]
    assert sorted(standing.confirmed for standing in found.values()) == [False] * 7 + [True] * 7


@on_both_databases
def test_a_watch_says_when_the_order_arrives_and_ends_by_itself(fleet):
    box = fleet.add(sound=street(days=8), settings=NO_AUDITS)
    box.call("PUT", "/schedule", MORNING)
    box.check_in()
    box.measure(at(1, 20))
    box.check_in(next_in=6 * 3600)
    late = box.call("POST", "/watches", {"first": "2026-01-07", "reason": "complaint"}, expect=201)
    assert (late["order_arrives_at"], late["in_time"], late["covered"]) == ("2026-01-07T01:00:00Z", False, False)
    assert "2026-01-07 02:00 local time" in late["message"] and "missed" in late["message"]
    assert box.call("POST", "/watches", {"first": "2026-01-09", "last": "2026-01-11"})["in_time"]

    box.measure(at(2, 2))
    box.check_in()
    festival, complaint = box.get("/watches")["items"]
    assert festival["covered"] and complaint["covered"] and festival["order_arrives_at"] is None
    box.measure(at(5, 12))
    box.call("DELETE", f"/watches/{festival['id']}", expect=204)
    box.check_in()
    box.measure(at(8))
    assert [box.hours_measured(MONDAY + timedelta(day)) for day in range(1, 8)] == [1.5, 22, 1.5, 24, 24, 1.5, 1.5]
    assert box.get("/watches")["items"][0]["last"] == "2026-01-10"


def test_the_fullest_schedule_fits_in_what_the_firmware_accepts(fleet):
    box = fleet.add(sound=street(days=1), settings={"request": {"audit_every_days": 2}})
    box.call("PUT", "/schedule", {"blocks": list(range(143)), "block_minutes": 10})
    assert len(json.dumps(fleet.announced()["a"], separators=(",", ":"))) < 4096


@on_both_databases
def test_offsets_are_renewed_in_good_time_and_when_the_zone_changes(fleet, site):
    box = fleet.add(sound=street(days=1))
    box.call("PUT", "/schedule", MORNING)
    first = fleet.announced()["a"]
    site.clock.set(at(199))
    fleet.planner.catch_up()
    assert fleet.announced() == {}
    site.clock.set(at(201))
    fleet.planner.catch_up()
    renewed = fleet.announced()["a"]
    assert renewed["valid_until"] == at(201) + VALID_S and renewed["blocks"] == first["blocks"]
    assert {(day - first["full_days"][0][0]) % 15 for day, _ in renewed["full_days"]} == {0}

    box.call("PATCH", "", {"name": "Library"})
    fleet.planner.catch_up()
    assert fleet.announced() == {}
    box.call("PATCH", "", {"timezone": "Europe/Dublin"})
    fleet.planner.catch_up()
    assert fleet.announced()["a"]["offsets"][0] == [at(201), 3600]
    assert "Europe/Dublin" in reasons(box)[0] and "renewed" in reasons(box)[1]


def test_a_sensor_that_lives_in_the_past_gets_the_offsets_and_audits_of_its_own_dates(fleet, site):
    site.clock.set(at(180))
    fleet.follows = False
    box = fleet.add(sound=street(days=17), settings={"learning_days": 14}).learn(1)
    box.live(13, at_once=13)
    box.check_in()
    box.live(3)
    schedule = box.get()
    assert schedule["confirmed"] and not schedule["provisional"] and schedule["full_days"][0][0] < "2026-02-05"
    assert box.timetable.newest.span(at(16, schedule["blocks"][0] / 2))[0]
    assert local_date(fleet.announced()["a"]["offsets"][0][0], ZONE) < date(2026, 1, 20)


def test_settings_lie_over_the_servers_defaults_and_the_sensors_parts(new_site):
    from noisenap.schedules import read_state
    from noisenap.sensors import NewSensor, add_sensor

    site = new_site(learning_days=14, audit_every_days=10)
    with site.database.write() as db:
        new = NewSensor(id="a", timezone=ZONE, board="esp32", meter="home-made", battery_mah=10_000, periods="italy")
        policy = read_state(db, site, add_sensor(db, new, site.author("test"))[0]).policy
    assert (policy.learning_days, policy.request.audit_every_days, policy.lden_limit_db) == (14, 10, 1.5)
    power = policy.request.power
    assert (power.board, power.battery_mah, policy.request.periods.evening) == ("esp32", 10_000, 20)


def test_settings_change_one_at_a_time_and_reach_the_sensor_and_the_energy_model(fleet):
    box = fleet.add(sound=street(days=1), battery_mah=3000)
    learning = box.get("/energy")
    assert learning["basis"] == "modelled" and learning["scheduled"] == learning["always_on"]
    assert 3 < learning["always_on"]["battery_days"] < 5 and learning["learning"]["batteries"] > 5
    box.call("PUT", "/schedule", MORNING)
    audited = box.get("/energy")["scheduled"]["battery_days"]
    box.call("PATCH", "/schedule/settings", {"request": {"budget_hours": 2, "power": {"meter_switched": True}}})
    box.call("PATCH", "/schedule/settings", {"request": {"target_error_db": 1, "audit_every_days": 0}})
    request = box.get("/schedule/settings")["request"]
    assert (request["budget_hours"], request["target_error_db"], request["power"]["meter_switched"]) == (None, 1, True)
    assert box.get()["full_days"] == []
    assert box.get("/energy")["scheduled"]["battery_days"] > audited > 4 * learning["always_on"]["battery_days"]
    assert box.call("DELETE", "/schedule/settings")["request"]["audit_every_days"] == 15
    assert len(box.get()["full_days"]) in (26, 27)
    assert {change["author"] for change in fleet.api.get("/changes").json()["items"]} == {"admin"}


@on_both_databases
def test_a_mistake_is_named_and_changes_nothing(fleet):
    box = fleet.add(sound=street(days=1))
    for method, path, body, status, words in [
        ("PUT", "/schedule", {"blocks": [48]}, 422, "use 0 to 47"),
        ("PUT", "/schedule", {"blocks": [-1]}, 422, "no block -1"),
        ("PUT", "/schedule", {"blocks": []}, 422, "at least 1"),
        ("PUT", "/schedule", {}, 422, "either blocks or plan"),
        ("PUT", "/schedule", {"blocks": [1], "block_minutes": 35}, 422, "do not divide a day"),
        ("PUT", "/schedule", {"blocks": [1], "reason": "a\0"}, 422, "reason"),
        ("PUT", "/schedule", {"plan": 7}, 404, "no plan 7"),
        ("PUT", "/schedule/mode", {"mode": "manual"}, 409, "no blocks to keep"),
        ("POST", "/schedule/restore", {"version": 2}, 404, "no version 2"),
        ("PATCH", "/schedule/settings", {"learning_days": 3}, 422, "learning_days"),
        ("PATCH", "/schedule/settings", {"request": {"blocks": [1]}}, 422, "not a setting"),
        ("PATCH", "/schedule/settings", {"request": {"power": {"board": "uno"}}}, 422, "uno"),
        ("POST", "/watches", {"first": "2026-02-02", "last": "2026-02-01"}, 422, "before it starts"),
        ("POST", "/watches", {"first": "2026-02-02", "last": "2028-02-01"}, 422, "always-on"),
        ("POST", "/watches", {"first": "9999-12-31"}, 422, "first"),
        ("DELETE", "/watches/4", None, 404, "no watch 4"),
        ("POST", "/plans", {"budget_hours": 2, "battery_days": 9}, 422, "only one"),
        ("POST", "/plans", {"from": "2026-02-02", "to": "2026-02-02"}, 422, "after"),
        ("GET", "/estimates", None, 409, "a plan"),
    ]:
        assert words in box.call(method, path, body, expect=status)["detail"]
    assert "no levels yet" in box.call("GET", "/evaluation", expect=422, blocks=[1])["detail"]
    assert (box.get()["version"], box.get()["mode"], box.get("/jobs")["items"]) == (None, "auto", [])
