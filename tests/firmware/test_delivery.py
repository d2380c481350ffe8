import errno
import json
from itertools import pairwise

import pytest

from noisenap_firmware.settings import Settings
from noisenap_firmware.uplink.link import Receipt
from tests.firmware.bench import finish, level_at, levels, wired
from tests.firmware.peer import SETTINGS
from tests.firmware.schedules import DAY, HOUR, NEW_YEAR
from tests.programs import ROOT

T = NEW_YEAR


def example(name):
    return (ROOT / f"tests/messages/{name}.json").read_bytes()


def test_every_minute_is_published_once_an_hour():
    sensor, peer = wired()
    finish(sensor, T + DAY)
    assert peer.levels == levels(T, T + DAY)
    assert set(peer.times_sent.values()) == {1}
    assert set(peer.batches[1:-1]) == {60}


def test_a_status_has_the_fields_of_the_example_and_keeps_its_promise():
    sensor, peer = wired()
    sensor.run_until(T + 5 * HOUR)
    assert peer.statuses[0].keys() - {"heard"} == json.loads(example("status")).keys()
    assert all(earlier["next_checkin"] == later["heard"] for earlier, later in pairwise(peer.statuses))


def test_the_example_levels_come_out_as_they_went_in():
    run = json.loads(example("levels"))["runs"][0]
    given = {run["start"] + 60 * at: [*level] for at, level in enumerate(zip(run["leq"], run["lmax"])) if level[0]}
    sensor, peer = wired(given.get, run["start"])
    finish(sensor, run["start"] + 180)
    assert peer.levels == given


def test_the_example_receipt_is_understood():
    receipt = Receipt(example("receipt"))
    assert (receipt.batch, receipt.retry, receipt.now, receipt.resend) == ("9f2c41d07be3", [], 1767229260, None)


@pytest.mark.parametrize(
    ("level", "fault"),
    [(None, "meter-silent"), *(((leq, 90), "meter-range") for leq in (800, 0, float("nan"), float("-inf")))],
)
def test_a_bad_minute_is_missing_and_reported_until_it_is_over(level, fault):
    sensor, peer = wired(lambda minute: level if minute == T + 600 else level_at(minute))
    finish(sensor, T + 2 * HOUR)
    assert peer.levels.keys() == levels(T, T + 2 * HOUR).keys() - {T + 600}
    assert [status["faults"] for status in peer.statuses] == [[], [fault], [], []]


@pytest.mark.parametrize(("coverage", "kept"), [(0.89, 0), (0.9, 10)])
def test_a_minute_needs_nine_tenths_of_its_samples(coverage, kept):
    sensor, peer = wired()
    sensor.meter.take = lambda: (60.0, None, coverage, None)
    finish(sensor, T + 600)
    assert list(peer.levels.values()) == [[60.0, None]] * kept
    assert peer.statuses[-1]["faults"] == ([] if kept else ["meter-coverage"])


def test_a_minute_that_was_closed_late_is_not_passed_off_as_one():
    sensor, peer = wired()
    sensor.meter.take = lambda: (60.0, 70.0, 1.0, None)
    sensor.run_until(T + 110)
    sensor.board.idle(30_000)
    finish(sensor, T + 300)
    assert list(peer.levels) == [T, T + 180, T + 240]
    assert peer.statuses[-1]["faults"] == ["overrun"]


def test_a_broker_that_takes_messages_releases_nothing_without_a_receipt():
    sensor, peer = wired()
    peer.server = False
    sensor.run_until(T + DAY)
    assert sensor.backlog_minutes == 1440
    peer.server = True
    finish(sensor, T + DAY)
    assert (peer.levels, sensor.backlog_minutes) == (levels(T, T + DAY), 0)


def test_a_receipt_for_other_readings_releases_nothing():
    sensor, peer = wired()
    sensor.run_until(T + 600)
    peer._levels = lambda payload: (b"", {"batch": "9f2c41d07be3"})
    assert not sensor.check_in()
    assert peer.statuses[-1]["backlog_minutes"] == sensor.backlog_minutes == 10


def test_a_backlog_drains_in_large_batches():
    sensor, peer = wired()
    sensor.run_until(T)
    peer.wifi = False
    sensor.run_until(T + 10 * DAY)
    peer.wifi = True
    assert sensor.check_in()
    assert (sum(peer.batches), len(peer.batches)) == (14_400, 10)


def test_batches_shrink_until_they_get_through():
    sensor, peer = wired()
    sensor.run_until(T)
    peer.wifi, peer.largest_packet = False, 2000
    sensor.run_until(T + 2 * DAY)
    peer.wifi = True
    finish(sensor, T + 3 * DAY)
    assert peer.levels == levels(T, T + 3 * DAY)


def test_minutes_in_the_servers_future_are_kept_and_not_sent_over_and_over():
    sensor, peer = wired()
    peer.server_error_s = -365 * DAY
    finish(sensor, T + DAY)
    sensor.cut_power()
    assert (peer.levels, sum(peer.batches), sensor.backlog_minutes) == ({}, 1440, 1440)
    peer.server_error_s = 0
    finish(sensor, T + DAY + HOUR)
    assert (peer.levels, sensor.backlog_minutes) == (levels(T, T + DAY + HOUR), 0)


def test_the_part_of_a_batch_that_was_stored_is_released():
    sensor, peer = wired()
    peer.server_error_s = -1800
    finish(sensor, T + 4 * HOUR)
    assert sensor.backlog_minutes == 19
    assert peer.levels == levels(T, T + 4 * HOUR - 19 * 60)
    assert set(peer.times_sent.values()) == {1}


def test_after_a_restore_it_resends_once_what_it_is_asked_for():
    sensor, peer = wired()
    finish(sensor, T + 3 * DAY)
    peer.levels, peer.resend = {}, {"token": "a81f", "from": T + DAY + 600}
    assert sensor.check_in()
    assert peer.levels == levels(T + DAY + 600, T + 3 * DAY)
    sensor.cut_power()
    finish(sensor, T + 4 * DAY)
    assert max(peer.times_sent.values()) == 2
    assert peer.statuses[-1]["resent"] == "a81f"


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("seconds", range(1259, 1600, 60))
def test_a_power_cut_loses_at_most_five_minutes(seconds, in_folder, tmp_path):
    sensor, peer = wired(folder=tmp_path if in_folder else None)
    sensor.run_until(T + seconds)
    sensor.cut_power(600)
    finish(sensor, sensor.now)
    assert peer.levels.items() >= levels(T, T + seconds - 299).items()


def test_a_sensor_whose_flash_has_failed_still_delivers_and_says_so():
    sensor, peer = wired()
    sensor.board.storage.write = lambda name, data: False
    finish(sensor, T + 3 * DAY)
    assert peer.levels.items() <= levels(T, T + 3 * DAY).items()
    assert 3 * 1440 - len(peer.levels) == peer.statuses[-1]["dropped_minutes"] < 120
    assert peer.statuses[-1]["faults"] == ["flash-write"]


def test_damage_in_flash_costs_one_record_and_is_counted():
    sensor, peer = wired()
    sensor.run_until(T)
    peer.wifi = False
    sensor.run_until(T + 2 * DAY)
    damaged = bytearray(sensor.board.storage.read("00000000"))
    damaged[400] ^= 4
    sensor.board.storage.write("00000000", damaged)
    peer.wifi = True
    assert sensor.check_in()
    assert peer.levels == levels(T, T + 2 * HOUR) | levels(T + 4 * HOUR, T + 2 * DAY)
    assert peer.statuses[-1]["dropped_minutes"] == 120


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_full_flash_drops_the_oldest_and_counts_those_without_a_receipt(confirmed):
    sensor, peer = wired()
    sensor.run_until(T)
    storage = sensor.board.storage
    storage.free_bytes = lambda: 4096 * (12 - len(storage.names()))
    peer.wifi = confirmed
    sensor.run_until(T + 8 * DAY)
    peer.wifi = True
    assert sensor.check_in()
    dropped = peer.statuses[-1]["dropped_minutes"]
    assert bool(dropped) != confirmed
    assert peer.levels == levels(T + 60 * dropped, T + 8 * DAY)


def test_sensors_spread_their_uploads_over_the_hour():
    slots = []
    for number in range(240):
        sensor, _ = wired(sensor_id=f"lamp-{number}")
        sensor.board.network.peer.wifi = False
        sensor.cycle.clock.hear(T * 1000, 0, True), sensor.cycle.clock.hear(T * 1000, 0, True)
        slots.append(sensor.cycle.pacing.plan(False) % HOUR // 600)
    assert all(25 <= slots.count(ten_minutes) <= 55 for ten_minutes in range(6))


def test_failures_back_off_and_success_restores_the_hourly_rhythm():
    sensor, peer = wired()
    sensor.run_until(T)
    peer.server = False
    sensor.run_until(T + 3 * DAY)
    gaps = [later - earlier for earlier, later in pairwise(peer.connections[1:])]
    assert gaps[0] < 150
    assert 4 * HOUR <= gaps[-1] == pytest.approx(max(gaps), abs=5)
    peer.server = True
    sensor.run_until(T + 4 * DAY)
    assert peer.connections[-1] - peer.connections[-2] == HOUR


def test_a_flat_battery_stops_the_measuring_until_it_has_recovered():
    sensor, peer = wired()
    sensor.cycle.settings = Settings({**SETTINGS, "battery": {"pin": 29, "floor_v": 3.3}})
    for volts, until in [(3.7, HOUR), (3.2, 3 * DAY), (3.4, 4 * DAY), (3.6, 5 * DAY), (0.0, 6 * DAY)]:
        sensor.board.volts = volts
        sensor.run_until(T + until)
    stopped, resumed = next(pair for pair in pairwise(sensor.measured) if pair[1] - pair[0] > 60)
    assert (stopped, resumed) == (pytest.approx(T + HOUR, abs=660), pytest.approx(T + 4 * DAY, abs=720))
    assert sensor.measured[-1] == T + 6 * DAY - 60, "a battery that reads nothing is a loose wire"
    low = [status["battery_v"] for status in peer.statuses if "battery-low" in status["faults"]]
    assert low[0] == 3.2
    assert len(low) == 4


def test_an_extension_adds_to_the_status_hears_its_messages_and_can_ask_for_rounds():
    class Extension:
        def __init__(self):
            self.heard, self.rounds = [], [True] * 9 + [False]

        def report(self):
            return {"remote": len(self.heard), "faults": ["its-own"]}

        def receive(self, kind, payload):
            self.heard.append((kind, payload))

        def wants_round(self):
            return self.rounds.pop(0)

        def finished(self, ok):
            self.heard.append(ok)

    sensor, peer = wired()
    extension = sensor.cycle.extension = Extension()
    peer.outbox = [("update", bytes(8193)), ("update", bytes(8192)), ("settings", b"{}")]
    assert sensor.check_in()
    peer.wifi = False
    assert not sensor.check_in()
    assert extension.heard == [("update", bytes(8192)), ("settings", b"{}"), True, False]
    assert [(status["remote"], status["faults"]) for status in peer.statuses] == [(0, ["its-own"])] + [
        (2, ["its-own"])
    ] * 9


@pytest.mark.parametrize("refusal", [OSError(errno.ENOMEM, ""), OSError(-10368, "MBEDTLS_ERR_X509_ALLOC_FAILED")])
def test_a_meter_that_leaves_tls_no_memory_is_stopped_for_the_upload(refusal):
    sensor, peer = wired()
    connect = sensor.board.network.connect

    def connect_if_there_is_room(*arguments):
        if sensor.cycle.recorder.running:
            raise refusal
        return connect(*arguments)

    sensor.meter.lightsleep_ok = False
    sensor.board.network.connect = connect_if_there_is_room
    sensor.run_until(T + 6 * HOUR)
    assert len(peer.levels.keys() & levels(T, T + 4 * HOUR)) >= 4 * 58
    assert peer.statuses[-1]["faults"] == ["low-memory"]


def test_a_heap_that_stays_exhausted_ends_in_a_restart():
    def starve(*_):
        raise MemoryError

    sensor, _ = wired()
    sensor.board.network.connect = starve
    sensor.run_until(T + 120)
    with pytest.raises(MemoryError):
        sensor.run_until(T + HOUR)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"port": "8883"}, "port"),
        ({"id": ""}, "id"),
        ({"wifi": {"password": "x"}}, "ssid"),
        ({"version": 2}, "version"),
    ],
)
def test_bad_settings_name_their_field(change, named):
    with pytest.raises(ValueError, match=named):
        Settings(SETTINGS | change)
