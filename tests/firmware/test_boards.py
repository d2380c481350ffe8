"""The adapters, on the real interpreter over fakes that complain of whatever would go wrong on a board."""

import mpy_cross
import pytest

from tests.firmware.interpreter import Life, true_start
from tests.firmware.peer import Peer
from tests.firmware.schedules import DAY, HOUR, NEW_YEAR, awake_minutes, schedule
from tests.programs import ROOT

T = NEW_YEAR
MIDNIGHT = T + 23 * HOUR
BLOCKS = [16, 17, 44]
both = pytest.mark.parametrize("board", ["rp2", "esp32"])


@pytest.mark.parametrize("architecture", ["armv6m", "xtensawin"])
def test_all_firmware_compiles(architecture, tmp_path):
    for module in (ROOT / "firmware").rglob("*.py"):
        assert mpy_cross.run(f"-march={architecture}", "-o", str(tmp_path / "out.mpy"), str(module)).wait() == 0


@both
@pytest.mark.parametrize("ntp", [True, False])
def test_it_sleeps_with_the_radio_off_and_wakes_on_time(board, ntp):
    peer = Peer()
    peer.schedule, peer.ntp = schedule(BLOCKS), ntp
    life = Life(board, peer, T, MIDNIGHT + 4 * DAY + 7 * HOUR)
    planned = awake_minutes(BLOCKS, MIDNIGHT, MIDNIGHT + 4 * DAY)
    assert [minute for minute in sorted(peer.levels) if minute >= MIDNIGHT] == planned
    assert all(abs(true_start(minute, level) - minute) <= 3 for minute, level in peer.levels.items())
    assert sum(int(ms) for moment, ms in life.log["radio"] if moment > MIDNIGHT) < 4 * 240_000
    if board == "esp32":
        assert sum(int(ms) for _, ms in life.log["sleep"]) > 4 * 22 * HOUR * 1000


@both
@pytest.mark.parametrize("trouble", [{"wifi": False}, {"broker": None}, {"broker": False}, {"server": False}, {}])
def test_a_fast_meter_is_served_through_uploads_and_a_dead_network(board, trouble):
    peer = Peer()

    def each_join():
        vars(peer).update(trouble if T + 60 < peer.now < T + HOUR else {"wifi": True, "broker": True, "server": True})

    Life(board, peer, T, T + 2 * HOUR, each_join, poll_ms=125)
    assert sorted(peer.levels)[:90] == list(range(T + 60, T + 91 * 60, 60))
    assert peer.statuses[-1]["faults"] == []


@both
def test_tls_starts_from_the_flashing_time_and_then_the_saved_one(board):
    peer = Peer()
    peer.ntp = False
    life = Life(board, peer, T, T + 2 * DAY, cuts=[[T + DAY + HOUR, 4 * HOUR, 0]])
    behind = [moment - int(rtc_ms) // 1000 for moment, rtc_ms in life.log["rtc"]]
    first, after_cut = (seconds for seconds in behind if abs(seconds) > 3)
    assert first == pytest.approx(HOUR, abs=20)
    assert 4 * HOUR <= after_cut <= 11 * HOUR
    assert max(peer.levels) >= T + 2 * DAY - 2 * HOUR


@pytest.mark.parametrize(("board", "pin"), [("rp2", 29), ("rp2", 27), ("esp32", 35)])
def test_the_battery_is_reported_and_spared(board, pin):
    peer, battery = Peer(), {"battery": {"pin": pin, "divider": 3, "floor_v": 3.3}}
    life = Life(board, peer, T, T + 8 * HOUR, settings=battery, volts=[[0, 3.9], [T + HOUR, 3.1], [T + 5 * HOUR, 3.7]])
    reports = {(status["battery_v"], *status["faults"]) for status in peer.statuses}
    assert reports == {(3.9,), (3.1, "battery-low"), (3.7,)}
    assert not [second for second in life.measured if T + HOUR + 660 < second < T + 5 * HOUR]
    assert peer.levels.keys() >= set(range(T + 5 * HOUR + 900, T + 7 * HOUR, 60))
    assert all(abs(true_start(minute, level) - minute) <= 3 for minute, level in peer.levels.items())


@both
def test_the_watchdog_leaves_someone_at_the_usb_port_alone(board):
    assert Life(board, Peer(), T, T + HOUR, interrupt_at=T + 200).log["left-alone"]


@both
def test_the_watchdog_fires_when_the_program_hangs(board):
    with pytest.raises(AssertionError, match="watchdog"):
        Life(board, Peer(), T, T + HOUR, hang_at=T + 200)
