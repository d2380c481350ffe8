"""Messages in, stored minutes and receipts out."""

import json
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noisenap.ingest import statuses
from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import KEPT_MESSAGES, Incoming
from noisenap.levels import read_series
from noisenap.sensors import NewSensor, add_sensor, get_sensor
from tests.conftest import NOW, on_both_databases
from tests.programs import ROOT

HOUR = 1_767_225_600


@pytest.fixture
def ingest(site):
    with site.database.write() as db:
        add_sensor(db, NewSensor(id="a", timezone="UTC"), site.author("test"))
    return Ingest(site)


def levels(leq, start=HOUR, batch="b", sensor="a", **run):
    return Incoming(
        sensor, "levels", json.dumps({"batch": batch, "runs": [{"start": start, "leq": leq, **run}]}).encode()
    )


def receipts(ingest, *messages):
    return [json.loads(answer.payload) for answer in ingest.handle(messages) if answer.kind == "receipt"]


def stored(site, minutes, start=HOUR, of="leq_db"):
    with site.database.read() as db:
        series = read_series(db, get_sensor(db, "a"), start, start + minutes * 60)
    return [None if np.isnan(level) else level for level in getattr(series, of)]


def example(name):
    return (ROOT / "tests/messages" / f"{name}.json").read_bytes()


@on_both_databases
def test_the_example_messages_get_the_example_receipt(site, ingest):
    answers = receipts(ingest, Incoming("a", "levels", example("levels")), Incoming("a", "status", example("status")))
    assert answers[0] == json.loads(example("receipt"))
    assert answers[1]["batch"] == "s-5be1"
    assert stored(site, 3) == [62.1, None, 61.4]
    assert stored(site, 3, of="lmax_db") == [70.3, None, 66.0]


@pytest.mark.parametrize("impossible", [800, 0, float("nan"), float("inf"), -256])
def test_an_impossible_level_is_dropped_and_counted_and_its_hour_is_kept(site, ingest, api, impossible):
    [receipt] = receipts(ingest, levels([50.0] * 30 + [impossible] + [50.0] * 29))
    assert (receipt["stored"], receipt["rejected"]) == (59, 1)
    assert stored(site, 60) == [50.0] * 30 + [None] + [50.0] * 29
    assert "1 of its minutes" in api.get("/refused-messages").json()["items"][0]["reason"]


@on_both_databases
def test_the_first_value_wins_a_null_erases_nothing_and_gaps_are_filled(site, ingest, api):
    receipts(ingest, levels([50, None, 52]), levels([51]))
    [receipt] = receipts(ingest, levels([None, 61, 62, 63], batch="b"))
    assert receipt["stored"] == 3
    assert stored(site, 4) == [50, 61, 52, 63]
    assert api.get("/sensors/a/health").json()["conflicting_minutes"] == 2


@on_both_databases
@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (Incoming("a", "levels", b"\xff\x00{"), "JSON"),
        (Incoming("a", "levels", b"[" * 100_000), "JSON"),
        (Incoming("a", "levels", b" " * 300_000), "limit is 262144"),
        (levels([None] * 10_081), "limit is 10080"),
        (levels(["60"]), "runs.0.leq.0"),
        (levels([60], start=HOUR + 1), "whole minute"),
        (levels([60], lmax=[70, 70]), "lmax"),
        (levels([60], sensor="nobody\0"), "unknown"),
        (Incoming("a", "status", b'{"batch": "s", "battery_v": NaN}'), "battery_v"),
    ],
    ids=range(9),
)
def test_a_bad_message_changes_nothing_and_is_kept_with_its_reason(site, ingest, api, message, reason):
    answers = receipts(ingest, message, levels([None, 55], batch="good"))
    assert [answer["batch"] for answer in answers] == ["good"]
    assert stored(site, 2) == [None, 55]
    assert reason in api.get("/refused-messages").json()["items"][0]["reason"]


def test_refused_messages_are_bounded(ingest, api):
    for _ in range(3):
        ingest.handle([Incoming("a", "levels", b"junk")] * 600)
    assert len(api.get("/refused-messages?limit=5000").json()["items"]) == KEPT_MESSAGES


def test_minutes_in_the_servers_future_are_deferred_and_stored_once_its_clock_is_right(site, ingest):
    site.clock.set(HOUR - 540)
    [receipt] = receipts(ingest, levels([50, 51, 52, 53]))
    assert (receipt["stored"], receipt["rejected"], receipt["retry"]) == (2, 0, [[HOUR + 120, HOUR + 240]])
    site.clock.set(0)
    assert receipts(ingest, levels([50, 51, 52, 53]))[0]["rejected"] == 0
    site.clock.set(NOW)
    assert receipts(ingest, levels([50, 51, 52, 53]))[0]["retry"] == []
    assert stored(site, 4) == [50, 51, 52, 53]


def test_impossible_dates_get_a_receipt_so_that_they_jam_nothing(ingest):
    past, future = receipts(ingest, levels([50], start=-60), levels([50], start=60 * 10**13))
    assert (past["rejected"], past["retry"]) == (1, [])
    assert (future["rejected"], future["retry"]) == (0, [[60 * 10**13, 60 * 10**13 + 60]])


def test_a_sensor_past_the_rate_limit_is_ignored_for_that_minute(new_site):
    site = new_site(max_messages_per_minute=3)
    with site.database.write() as db:
        for name in "ab":
            add_sensor(db, NewSensor(id=name, timezone="UTC"), site.author("test"))
    ingest = Ingest(site)
    assert len(receipts(ingest, *[levels([50])] * 10, levels([50], sensor="b"))) == 4
    site.clock.set(NOW + 60)
    assert len(receipts(ingest, levels([50]))) == 1


def test_a_message_that_trips_a_fault_costs_no_other_its_receipt(ingest, api, monkeypatch):
    monkeypatch.setattr(statuses, "RESPONDERS", (lambda *_: 1 / 0,))
    answers = receipts(
        ingest, levels([50], batch="1"), Incoming("a", "status", b'{"batch":"s"}'), levels([50], batch="2")
    )
    assert [answer["batch"] for answer in answers] == ["1", "2"]
    assert "ZeroDivisionError" in api.get("/refused-messages").json()["items"][0]["reason"]


@on_both_databases
def test_workers_that_fill_the_same_hour_at_once_lose_no_minute(site, ingest):
    def fill(first):
        worker = Ingest(site)
        for minute in range(first, 60, 4):
            worker.handle([levels([40 + minute], start=HOUR + 60 * minute)])

    threads = [threading.Thread(target=fill, args=(first,)) for first in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert stored(site, 60) == list(range(40, 100))


RUNS = st.lists(
    st.tuples(st.integers(-170, -30), st.lists(st.none() | st.integers(0, 1700).map(lambda n: n / 10), max_size=30)),
    max_size=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(runs=RUNS)
def test_any_runs_store_what_a_dictionary_would(site, ingest, runs):
    site.clock.set(site.clock.now() + 86_400)
    end = site.clock.now() // 60
    expected = {}
    for first, values in runs:
        for minute, value in enumerate(values, first):
            if value is not None and 10 <= value <= 150:
                expected.setdefault(minute, value)
    messages = [levels(values, start=(end + first) * 60) for first, values in runs]
    answers = receipts(ingest, *messages[:4]) + receipts(ingest, *messages[4:])
    assert stored(site, 170, (end - 170) * 60) == [expected.get(minute) for minute in range(-170, 0)]
    assert [a["stored"] + a["rejected"] for a in answers] == [len(v) - v.count(None) for _, v in runs]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@on_both_databases
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(kind=st.sampled_from(["levels", "status"]), value=JSON, data=st.data())
def test_no_damaged_message_trips_a_fault(site, ingest, api, kind, value, data):
    message = json.loads(example(kind))
    target = data.draw(st.sampled_from([message, message["runs" if kind == "levels" else "changes"][0]]))
    target[data.draw(st.sampled_from([*target, "extra", "settings", "update"]))] = value
    answered = receipts(ingest, Incoming("a", kind, json.dumps(message).encode()))
    if not answered:
        assert "the server failed" not in api.get("/refused-messages?limit=1").json()["items"][0]["reason"]
    assert api.get("/sensors/a/health").status_code == 200
