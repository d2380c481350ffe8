import json
import math
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import (
    PRESETS,
    Coverage,
    assess,
    days_against,
    find_events,
    find_profiles,
    level_history,
    parse_limits,
    parse_periods,
    parse_step,
    summarise,
)
from noisenap_analysis.series import Calendar, Series, day_start
from tests.programs import noisenap, shared

ZONE = "Europe/Madrid"
MONDAY = day_start(date(2024, 9, 9), ZONE)
HOUR, DAY = 3600, 86_400


def sounding(level_at, days=3, step=60, start=MONDAY):
    clocks = [datetime.fromtimestamp(t, ZoneInfo(ZONE)) for t in range(start, start + int(days * DAY), step)]
    return Series(start, step, ZONE, np.array([level_at(clock) for clock in clocks], dtype=float))


def three_levels(clock, day=7, evening=19, night=23):
    return 70 if day <= clock.hour < evening else 60 if evening <= clock.hour < night else 40


@pytest.mark.parametrize("step", [60, 120, 300, 420, 600, 900, 1800, 3600])
@pytest.mark.parametrize("first", [date(2024, 9, 9), date(2024, 3, 30), date(2024, 10, 26)])
def test_70_60_and_40_db_give_the_directives_lden_at_every_step(step, first):
    found = summarise(assess(sounding(three_levels, step=step, start=day_start(first, ZONE))))
    for figures in (found, *found.days[:3]):
        assert (figures.lday, figures.levening, figures.lnight, figures.lden) == (70, 60, 40, 67.45)


@pytest.mark.parametrize(
    ("name", "starts", "lden"),
    [("france", (6, 18, 22), 67.45), ("italy", (6, 20, 22), 67.87), ("8,20,24", (8, 20, 24), 67.45)],
)
@pytest.mark.parametrize("step", [60, 3600])
def test_other_periods_have_their_own_hours_and_weights(name, starts, lden, step):
    found = summarise(assess(sounding(lambda t: three_levels(t, *starts), step=step), periods=parse_periods(name)))
    assert (found.lday, found.levening, found.lnight, found.lden, found.stuck) == (70, 60, 40, lden, [])


def test_every_figure_agrees_with_pandas_on_a_gappy_series_across_a_clock_change():
    chance = np.random.default_rng(1)
    leq = np.where(chance.random(9 * 1440) < 0.1, np.nan, chance.uniform(35, 85, 9 * 1440))
    series = Series(day_start(date(2024, 10, 24), ZONE), 60, ZONE, leq, leq + chance.uniform(0, 20, len(leq)))
    table = pd.DataFrame({"leq": leq, "lmax": series.lmax_db})
    table.index = pd.to_datetime(series.instants, unit="s", utc=True).tz_convert(ZONE)
    found = summarise(assess(series))
    for figures, part in [(found, table), *((day, table.loc[str(day.date)]) for day in found.days)]:
        periods = [
            part.leq.between_time(*ends, inclusive="left")
            for ends in (("7:00", "19:00"), ("19:00", "23:00"), ("23:00", "7:00"))
        ]
        energies = [(10 ** (levels / 10)).mean() for levels in (part.leq, *periods)]
        energies.append(np.dot(energies[1:], [12, 4 * 10**0.5, 8 * 10]) / 24)
        expected = [*10 * np.log10(energies), part.lmax.max(), *part.leq.quantile([1, 0.9, 0.5, 0.1])]
        assert list(vars(figures).values())[:10] == pytest.approx(expected, abs=0.0051)
        assert figures.coverage.evening == pytest.approx(periods[1].notna().mean(), abs=1e-4)


def test_three_hours_a_day_never_give_a_days_level():
    found = summarise(assess(sounding(lambda t: 50 + t.hour if t.hour in (3, 8, 20) else math.nan, days=5)))
    for figures in (found, *found.days):
        assert (figures.leq, figures.lday, figures.lnight, figures.lden) == (None,) * 4
        assert (figures.l50, figures.coverage) == (58, Coverage(0.125, 0.0833, 0.25, 0.125))


def test_loud_days_without_their_nights_give_no_leq():
    found = summarise(assess(sounding(lambda t: 50 + t.hour if 7 <= t.hour < 23 else math.nan)))
    assert (found.leq, found.days[1].leq, found.lden) == (None, None, None)
    assert found.lday > 60


def test_the_coverage_threshold_is_settable():
    series = sounding(lambda t: math.nan if t.hour == 20 else three_levels(t))
    assert summarise(assess(series, min_coverage=0.75)).lden == 67.45
    strict = summarise(assess(series, min_coverage=0.8))
    assert (strict.lday, strict.levening, strict.lden) == (70, None, None)


def test_a_period_that_was_slept_through_gives_no_level_at_any_threshold():
    series = sounding(lambda t: math.nan if (t.day, t.hour) == (10, 20) else three_levels(t))
    assessment = assess(series, min_coverage=0, asleep=[(MONDAY + 44 * HOUR, MONDAY + 45 * HOUR)])
    days = summarise(assessment).days
    assert [(day.lden, day.lday, day.slept) for day in days[:2]] == [(67.45, 70, False), (None, 70, True)]
    assert [row.leq for row in level_history(assessment, DAY).rows()] == [67.13, None, 67.13]


def test_a_short_survey_gives_its_leq_but_no_period_level():
    found = summarise(assess(Series(MONDAY + 9 * HOUR, 60, ZONE, np.array([40.0, 80.0]))))
    assert (found.leq, found.lday, found.days[0].leq, found.percentile_interval_s) == (76.99, None, None, 60)


def test_empty_dates_count_against_a_span_that_was_asked_for_but_not_against_a_file():
    series = sounding(lambda t: three_levels(t) if t.day in (9, 18) else math.nan, days=10, step=HOUR)
    assert (summarise(assess(series)).lden, summarise(assess(series)).days_measured) == (67.45, 2)
    asked = summarise(assess(series, (series.start, series.end)))
    assert (asked.lden, asked.coverage.total) == (None, 0.2)


def test_stuck_and_excluded_spans_stay_out():
    series = sounding(lambda t: 47 if t.day == 10 else 99 if (t.day, t.hour) == (11, 9) else three_levels(t), step=HOUR)
    mower = MONDAY + 2 * DAY + 9 * HOUR + 600
    found = summarise(assess(series, excluded=[(mower, mower + 60)]))
    assert (found.lden, found.highest_leq, found.days[1].coverage.total) == (67.45, 70, 0)
    assert [(span.start.timestamp(), span.end.timestamp()) for span in found.stuck] == [
        (MONDAY + DAY, MONDAY + 2 * DAY)
    ]


def test_steps_follow_the_local_clock_through_its_change():
    assessment = assess(sounding(three_levels, days=3, start=day_start(date(2024, 10, 26), ZONE)))
    hours = [str(row.start)[11:] for row in level_history(assessment, parse_step("1h")).rows()]
    assert hours[25:29] == ["01:00:00+02:00", "02:00:00+02:00", "02:00:00+01:00", "03:00:00+01:00"]
    days = level_history(assessment, parse_step("1d")).rows()
    assert [(str(day.start), day.leq, day.coverage) for day in days[:2]] == [
        ("2024-10-26 00:00:00+02:00", 67.13, 1),
        ("2024-10-27 00:00:00+02:00", 66.96, 1),
    ]
    assert [(week.start.day, week.leq) for week in level_history(assessment, parse_step("1w")).rows()] == [
        (21, None),
        (28, None),
    ]


def test_nothing_finer_is_made_up_from_hours():
    assessment = assess(sounding(three_levels, step=HOUR))
    assert summarise(assessment).percentile_interval_s == HOUR
    for ask in (lambda: level_history(assessment, 1800), lambda: find_profiles(assessment, Calendar(), 30)):
        with pytest.raises(InputError, match="every 3600 s"):
            ask()


def test_profiles_keep_a_weekday_holiday_with_the_holidays():
    series = sounding(lambda t: 40 + t.hour + (10 if t.weekday() < 5 and t.day != 11 else 0), days=14, step=1800)
    profiles = find_profiles(assess(series), Calendar("ES-CT"), 30)
    assert [(one.name, one.days, one.leq[16]) for one in profiles.daily] == [
        ("working", 9, 58),
        ("saturday", 2, 48),
        ("holiday", 3, 48),
    ]
    assert [(one.days, one.leq[0]) for one in profiles.weekly[1:3]] == [(2, 50), (1, 50)]


def test_events_by_leq_and_by_a_bang():
    leq = np.array([50, 70, 80, 50, 75, np.nan, 75, 50.0])
    assessment = assess(Series(MONDAY + 7 * HOUR - 180, 60, ZONE, leq, np.where(np.arange(8) == 7, 95, leq + 1)))
    events = find_events(assessment, 65)
    assert [(one.duration_s, one.leq, one.lmax, one.sel) for one in events.items[:2]] == [
        (120, 77.4, 81, 98.2),
        (60, 75, 76, 92.78),
    ]
    assert (events.count, events.by_period) == (3, {"day": 2, "evening": None, "night": 1})
    assert find_events(assessment, 65, min_duration_s=120).count == 1
    assert [one.lmax for one in find_events(assessment, 90, "lmax").items] == [95]


def test_events_in_unmeasured_time_are_unknown_and_not_zero():
    assert find_events(assess(sounding(three_levels, 1), (MONDAY - DAY, MONDAY)), 65).count is None


def test_days_against_a_limit_allow_for_gaps_tolerance_and_floor():
    night_db = {9: 50, 10: 46, 11: 45, 12: 40, 13: math.nan}
    found = summarise(assess(sounding(lambda t: t.hour + 50 if 7 <= t.hour < 23 else night_db[t.day], 5, HOUR)))
    limit = parse_limits("who-road")[1]

    def judged(**meter):
        return "".join(day.verdict[0] for day in days_against(found, limit, **meter).days)

    assert (judged(), judged(tolerance_db=2), judged(floor_db=43)) == ("aabbu", "auubu", "aubbu")
    counts = days_against(found, parse_limits("Lnight = 45")[0])
    assert (counts.above, counts.below, counts.undetermined, counts.verdict) == (2, 2, 1, "above")


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_step, "7m"),
        (parse_step, "1M"),
        (parse_step, "999w"),
        (parse_periods, "19,7,23"),
        (parse_periods, "spain"),
        (parse_limits, "l10=50"),
    ],
)
def test_a_bad_setting_is_named(parse, text):
    with pytest.raises(InputError, match=text):
        parse(text)


def test_minute_levels_agree_with_the_figures_that_noisemonitor_gives():
    # From noisemonitor 1.0.4; benchmarks/indicators.py repeats the comparison for every day.
    found = json.loads(noisenap("indicators", shared("data/exports/minute-levels.csv"), "--json").stdout)
    names = ("leq", "lday", "levening", "lnight", "lden", "l10", "l50", "l90")
    assert [found[name] for name in names] == pytest.approx(
        [50.76, 51.75, 50.09, 49.22, 56.1, 53.61, 49.11, 44.1], abs=0.1
    )


def test_the_command_gives_every_part_as_text_and_as_json(tmp_path):
    series = sounding(lambda t: three_levels(t, *vars(PRESETS["italy"]).values()), step=HOUR)
    rows = (
        f"{datetime.fromtimestamp(t, ZoneInfo(ZONE)):%d.%m.%Y %H:%M};{v}"
        for t, v in zip(series.instants, series.leq_db, strict=True)
    )
    (path := tmp_path / "levels.csv").write_text("Zeit;LAeq\n" + "\n".join(rows))
    options = f"--timezone {ZONE} --periods italy --from 2024-09-10 --exclude 2024-09-11T08:00/2024-09-11T15:00"
    command = [
        "indicators",
        path,
        *options.split(),
        "--every",
        "12h",
        "--profiles",
        "--events",
        65,
        "--limit",
        "lden=65",
    ]
    done = noisenap(*command, "--json")
    found = json.loads(done.stdout)
    assert [(day["date"], day["lden"], day["coverage"]["day"]) for day in found["days"]] == [
        ("2024-09-10", 67.87, 1),
        ("2024-09-11", 67.87, 0.5),
    ]
    assert (len(found["levels"]), found["events"]["count"], found["limits"][0]["above"]) == (4, 3, 2)
    assert (found["profiles"]["daily"][0]["leq"][6], found["file"]["level_column"]) == (70, "LAeq")
    assert "one every 3600 s, stamped at the start" in done.stderr
    shown = noisenap(*command).stdout
    assert all(part in shown for part in ("67.9", "3600-second Leq", "Leq by weekday", "Above 65 dB: 3", "Lden 65"))


def test_a_mistake_ends_with_one_message(tmp_path):
    done = noisenap("indicators", tmp_path / "absent.csv", "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "cannot read" in done.stderr
