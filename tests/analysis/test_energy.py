import pytest

from noisenap_analysis.energy import Power, built_in_profiles, edited_profiles, energy_use
from noisenap_analysis.energy.model import ASLEEP_CHECKIN_HOURS
from noisenap_analysis.errors import InputError
from noisenap_firmware import meters
from noisenap_firmware.cycle import pacing

ROUND = Power(
    board={"measuring_ma": 30, "asleep_ma": 1, "radio_ma": 100, "checkin_s": 36, "wake_s": 6},
    meter={"measuring_ma": 6, "asleep_ma": 2, "warmup_s": 4},
    battery_mah=1000,
)


def test_a_pico_that_is_always_awake_empties_a_cell_in_about_four_days_and_cannot_learn_on_it():
    use = energy_use(Power(board="pico-w", battery_mah=3000), None)
    assert use.basis == "modelled"
    assert 3.5 <= use.always_on.battery_days <= 4.5
    assert use.scheduled == use.always_on
    assert use.learning.batteries == pytest.approx(28 / use.always_on.battery_days, rel=0.02)


def test_every_part_of_a_day_is_counted():
    use = energy_use(ROUND, [8, 9, 20], 60, audit_every_days=10)
    day = use.scheduled
    assert (day.measuring_mah, day.asleep_mah) == (3 * 36, 21 * 3)
    # Three hourly check-ins, one after each of two runs, and one in each sleep of ten and eleven hours.
    assert day.radio_mah == 7
    assert day.wake_ups_mah == pytest.approx((2 * 10 * 36 + 2 * 6 * 30) / 3600)
    assert use.always_on.mah_per_day == 24 * 36 + 24
    assert day.audits_mah == pytest.approx((888 - 178.3) / 10)
    assert (day.mah_per_day, day.battery_days) == (249.3, 4.0)


def test_adjacent_blocks_cost_less_even_through_midnight():
    apart, together, midnight = (energy_use(ROUND, blocks, 60).scheduled for blocks in ([3, 15], [3, 4], [0, 23]))
    assert midnight == together
    assert together.mah_per_day < apart.mah_per_day


def test_switching_the_meter_off_saves_its_sleeping_current():
    switched = ROUND.model_copy(update={"meter_switched": True})
    assert energy_use(switched, [8, 9, 20], 60).scheduled.asleep_mah == 21


def test_the_model_matches_the_firmware():
    assert set(built_in_profiles().meters) == set(meters.TYPES)
    assert ASLEEP_CHECKIN_HOURS * 3600 == pacing.MOST_GAP_S


def test_profiles_can_be_changed_and_added_to():
    own = edited_profiles("[boards.esp32]\nasleep_ma = 9\n[meters.mine]\nmeasuring_ma = 1\nasleep_ma = 0\nwarmup_s = 2")
    assert (own.board("esp32").asleep_ma, own.board("esp32").measuring_ma, own.meter("mine").warmup_s) == (9, 36, 2)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[boards.esp32]\nasleep = 9", "boards.esp32.asleep"),
        ("[boards.esp32]\nasleep_ma = -1", "boards.esp32.asleep_ma"),
        ("[meters.mine]\nasleep_ma = 1", "meters.mine.measuring_ma: Field required"),
        ("boards = 3", "boards"),
        ("asleep_ma: 3", "not TOML"),
    ],
)
def test_a_wrong_profile_is_named(toml, message):
    with pytest.raises(InputError, match=message):
        edited_profiles(toml)
