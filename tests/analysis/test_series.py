import math
from collections import defaultdict
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import read_levels
from noisenap_analysis.series import Calendar, Series, daily_curves, day_start, energy_mean, local_seconds, stuck_mask
from noisenap_analysis.series.localtime import parse_instant
from tests.programs import shared

NAN = math.nan
CHANGES = [
    ("Europe/Madrid", date(2024, 3, 31)),
    ("Europe/Madrid", date(2024, 10, 27)),
    ("America/Havana", date(2024, 3, 10)),
    ("America/Havana", date(2024, 11, 3)),
    ("America/Santiago", date(2024, 4, 6)),
    ("Australia/Lord_Howe", date(2024, 10, 6)),
    ("Asia/Kathmandu", date(2024, 6, 1)),
]


def test_levels_are_averaged_as_energy_by_duration():
    assert energy_mean([40, 80, NAN]) == pytest.approx(76.99, abs=0.005)
    assert energy_mean([60, 70], [9, 1]) == pytest.approx(62.79, abs=0.005)
    assert np.isnan(energy_mean([NAN]))


def test_coarsening_keeps_energy_maximum_and_coverage():
    series = Series(60, 60, "UTC", np.array([40, 80, NAN, 50.0]), np.array([45, 90, NAN, 55.0])).coarsened(180)
    assert series.start == 0
    assert series.leq_db == pytest.approx([76.99, 50], abs=0.005)
    assert (series.lmax_db.tolist(), series.measured_s.tolist()) == ([90, 55], [120, 60])
    with pytest.raises(InputError, match="cannot give a step of 60 s"):
        series.coarsened(60)


def test_a_window_beyond_the_series_is_missing():
    window = Series(600, 60, "UTC", np.array([50.0, 51.0])).between(530, 780)
    assert window.start == 540
    np.testing.assert_array_equal(window.leq_db, [NAN, 50, 51, NAN])


@given(st.sampled_from(CHANGES), st.sampled_from([15, 30, 60, 120]), st.integers(0, 90_000), st.integers(1, 300))
def test_daily_curves_agree_with_reading_the_clock_for_every_level(change, block_minutes, lead_s, size):
    zone, day = change
    chance = np.random.default_rng(lead_s)
    levels = np.where(chance.random(size) < 0.2, NAN, chance.uniform(30, 90, size))
    series = Series(day_start(day, zone) - lead_s, 900, zone, levels)
    clocks = [datetime.fromtimestamp(instant, ZoneInfo(zone)) for instant in series.instants.tolist()]
    assert local_seconds(series.instants, zone).tolist() == [t.replace(tzinfo=UTC).timestamp() for t in clocks]
    energies = defaultdict(list)
    for clock, level in zip(clocks, levels, strict=True):
        if not math.isnan(level):
            energies[clock.date(), (clock.hour * 60 + clock.minute) // block_minutes].append(10 ** (level / 10))
    curves = daily_curves(series, block_minutes)
    cells = {(curves.dates[row].item(), block): (row, block) for row, block in np.argwhere(curves.measured_s).tolist()}
    assert cells.keys() == energies.keys()
    for key, energy in energies.items():
        assert curves.leq_db[cells[key]] == pytest.approx(10 * math.log10(sum(energy) / len(energy)))
        assert curves.measured_s[cells[key]] == 900 * len(energy)


@pytest.mark.parametrize(("day", "seconds"), [(date(2024, 3, 31), 0), (date(2024, 10, 27), 7200)])
def test_a_clock_change_skips_or_doubles_a_block(day, seconds):
    curves = daily_curves(Series(day_start(day, "Europe/Madrid"), 3600, "Europe/Madrid", np.array([50.0])), 60)
    assert curves.duration_s.tolist() == [[3600, 3600, seconds] + [3600] * 21]


def test_day_types_follow_weekday_public_holidays_and_own_spans():
    dates = np.arange("2024-09-09", "2024-09-16", dtype="datetime64[D]")
    calendar = Calendar("ES-CT", ((date(2024, 9, 13), date(2024, 9, 13), "saturday"),))
    assert calendar.types(dates).tolist() == [0, 0, 2, 0, 1, 1, 2]
    with pytest.raises(InputError, match="not a holiday calendar"):
        Calendar("Catalonia")


@pytest.mark.parametrize(
    ("hours", "stuck"),
    [
        ([47.0] * 15, 0),
        ([47.0] * 16, 16),
        ([47.0] * 8 + [NAN] * 30 + [47.0] * 8, 16),
        (list(np.linspace(19, 21, 40)), 40),
        (list(np.linspace(59, 61, 40)), 0),
        ([25.0, 29.0] * 20, 0),
    ],
)
@pytest.mark.parametrize("step", [60, 3600])
def test_what_counts_as_stuck(hours, stuck, step):
    levels = np.repeat([62.0, *hours, 63.0], 3600 // step)
    assert stuck_mask(Series(0, step, "UTC", levels)).sum() * step == stuck * 3600


def test_a_real_dead_microphone_is_stuck_and_nothing_else_at_its_site():
    series = read_levels(shared("data/noise/dublin__ballymun.csv")).series
    stuck, dead = stuck_mask(series), series.leq_db < 25
    assert not (stuck & ~dead).any()
    assert stuck.sum() >= 0.99 * dead.sum() > 100


@pytest.mark.parametrize(
    "text", ["2026-01-01", "2026-01-01 00:00", "2025-12-31T23:00:00.000Z", "2026-01-01T01:00:00 02:00", "1767222000"]
)
def test_instants_as_users_type_them(text):
    assert parse_instant(text, "Europe/Madrid", "from") == 1_767_222_000


@pytest.mark.parametrize("text", ["", "yesterday", "01/02/2026", "0001-01-01", "2026-13-01"])
def test_what_is_not_an_instant_names_its_field(text):
    with pytest.raises(InputError) as error:
        parse_instant(text, "UTC", "from")
    assert error.value.field == "from"
