import pytest

from tests.firmware.bench import finish, levels, wired
from tests.firmware.schedules import DAY, HOUR, NEW_YEAR, schedule

T = NEW_YEAR


def test_minutes_taken_before_the_time_is_known_are_dated_afterwards():
    sensor, peer = wired()
    peer.wifi = False
    sensor.run_until(T + 3 * DAY)
    peer.wifi = True
    finish(sensor, T + 4 * DAY)
    assert peer.levels.items() <= levels(T, T + 4 * DAY).items()
    assert sorted(peer.levels) == sensor.measured
    assert len(peer.levels) >= 4 * 1440 - 2


def test_minutes_of_a_boot_that_never_learned_the_time_are_counted_and_dropped():
    sensor, peer = wired()
    sensor.run_until(T)
    peer.wifi = False
    sensor.run_until(T + HOUR)
    sensor.cycle.journal.flush()
    sensor.cut_power()
    sensor.run_until(T + HOUR + 3 * DAY)
    sensor.cycle.journal.flush()
    sensor.cut_power()
    peer.wifi = True
    finish(sensor, T + 4 * DAY)
    assert peer.levels == levels(T, T + HOUR) | levels(T + HOUR + 3 * DAY, T + 4 * DAY)
    assert (peer.statuses[-1]["undated_minutes"], peer.statuses[-1]["dropped_minutes"]) == (3 * 1440, 0)


@pytest.mark.parametrize("error_s", [-DAY, 600, 10 * 365 * DAY])
@pytest.mark.parametrize("at", [0, 3])
def test_one_wrong_answer_does_not_move_the_clock(at, error_s):
    sensor, peer = wired()
    sensor.board.network.ntp_errors_s = [0] * at + [error_s]
    finish(sensor, T + 6 * HOUR)
    assert peer.levels == levels(T, T + 6 * HOUR)


def test_two_answers_that_agree_move_it_and_no_minute_is_used_twice():
    sensor, peer = wired()
    peer.ntp_error_s = 300
    finish(sensor, T + HOUR)
    assert peer.statuses[-1]["time"] == T + HOUR + 300
    peer.ntp_error_s = 0
    finish(sensor, T + 4 * HOUR)
    assert peer.statuses[-1]["time"] == T + 4 * HOUR
    assert set(peer.times_sent.values()) == {1}
    assert peer.levels.items() >= levels(T + 2 * HOUR, T + 4 * HOUR).items()


def test_without_ntp_the_time_and_then_the_schedule_come_from_the_server():
    sensor, peer = wired()
    peer.ntp, peer.schedule = False, schedule([16])
    finish(sensor, T + 2 * HOUR)
    assert peer.levels == levels(T, T + 2 * HOUR)
    assert [status["time"] is None for status in peer.statuses[:3]] == [True, True, False]
    assert peer.statuses[2]["changes"][0]["start"] == T + 23 * HOUR
    assert peer.statuses[-1]["faults"] == ["ntp-silent"]


def test_a_wrong_server_clock_does_not_overrule_ntp_even_after_a_power_cut():
    sensor, peer = wired()
    finish(sensor, T + HOUR)
    peer.ntp, peer.server_error_s = False, -30 * DAY
    finish(sensor, T + DAY)
    assert peer.statuses[-1]["time"] == pytest.approx(T + DAY, abs=10)
    sensor.cut_power()
    finish(sensor, T + DAY + HOUR)
    assert peer.statuses[-1]["time"] is None
    assert "clock-unknown" in peer.statuses[-1]["faults"]


def test_certificates_are_checked_against_the_last_saved_time_while_the_time_is_unknown():
    sensor, peer = wired()
    finish(sensor, T + 2 * DAY)
    sensor.cut_power(5 * DAY)
    peer.ntp, set_to = False, []
    sensor.board.set_rtc = set_to.append
    assert sensor.check_in()
    assert T + 2 * DAY - 7 * HOUR <= set_to[0] <= T + 2 * DAY
