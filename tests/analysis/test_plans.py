import json
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap_analysis.energy import Power
from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import SiteModel
from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.indicators import EU
from noisenap_analysis.plans import (
    PlanRequest,
    between_dates,
    blocks_of,
    count_complete_days,
    estimate_days,
    load_plan,
    make_plan,
    times_of,
)
from noisenap_analysis.plans.objective import LevelsObjective
from noisenap_analysis.search import METHODS, Space, search
from noisenap_analysis.series import Calendar
from tests.analysis.streets import CALENDAR, asleep, day, plan_for, street, usual_plan, wall_clock
from tests.programs import shared


def test_the_default_plan_keeps_to_three_hours_and_beats_the_other_ways_on_unseen_days():
    plan = usual_plan()
    others = plan.baselines
    assert (plan.block_minutes, plan.hours_awake, plan.quality.days) == (60, 3, 56)
    assert plan.quality.day_type_accuracy >= 0.95
    assert plan.quality.lden_error_db < min(others.evenly_spaced.lden_error_db, others.random.lden_error_db)
    assert plan.quality.day_type_accuracy > others.random.day_type_accuracy
    assert others.never_measuring.day_type_accuracy == pytest.approx(5 / 7, abs=0.001)
    assert plan.quality.lden_error_db < 0.6 * others.never_measuring.lden_error_db
    assert [other.hours_awake for other in (others.evenly_spaced, others.random, others.never_measuring)] == [3, 3, 0]


def test_the_trade_off_falls_with_the_hours_and_holds_the_plan_itself():
    curve = usual_plan().trade_off
    assert [point.hours_awake for point in curve] == [1, 2, 3, 4, 6, 8]
    assert usual_plan().quality in curve
    assert curve[-1].lden_error_db < curve[2].lden_error_db < curve[0].lden_error_db


def test_the_search_finds_the_one_hour_that_the_others_say_nothing_about():
    def nightclub(days, hours, levels):
        return levels + (hours == 3) * (18 + 4 * np.random.default_rng(1).normal(size=len(levels)))

    assert 3 in plan_for(street(42, change=nightclub)).blocks
    assert 3 not in plan_for(street(42, change=nightclub), forced_off=["03:00-04:00"]).blocks


def test_quality_is_not_flattered_by_a_search_among_pure_noise():
    series = street(28, step=1800)
    noise = replace(series, leq_db=np.random.default_rng(0).normal(60, 2, len(series)))
    plan = plan_for(noise)
    assert plan.quality.day_type_accuracy <= 5 / 7 + 0.04
    assert any("sound much alike" in note for note in plan.notes)


def test_adjacent_blocks_win_where_every_block_is_as_good():
    alike = SiteModel(curves_db=[[60] * 48] * 8, covariance_db2=(1 + np.eye(48)).tolist(), uplift_db=[0, 0, 0])
    objective, space = LevelsObjective(alike, EU), Space(48, max_size=4, forced_on=[6])
    blocks = np.flatnonzero(objective.polished(search(objective, space).mask, space))
    assert np.diff(blocks).tolist() == [1, 1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_a_good_plan_within_the_budget(method):
    plan = plan_for(street(28), method=method, budget_hours=2)
    assert (plan.method, plan.hours_awake) == (method, 2)
    assert plan.quality.lden_error_db < plan.baselines.never_measuring.lden_error_db


def test_the_same_seed_gives_the_same_plan_and_leaves_global_generators_alone():
    state = np.random.get_state()[1].copy()
    assert plan_for(street(56)) == usual_plan()
    assert (np.random.get_state()[1] == state).all()


def test_minutes_give_half_hour_blocks():
    plan = plan_for(street(21, step=60))
    assert (plan.block_minutes, len(plan.blocks), len(plan.day_type_curves["saturday"])) == (30, 6, 48)
    assert any("rough plan" in note for note in plan.notes)


def test_a_target_error_gets_the_fewest_hours_that_meet_it():
    loose, tight = (plan_for(street(56), target_error_db=target) for target in (0.5, 0.2))
    assert loose.quality.lden_error_db <= 0.5
    assert tight.quality.lden_error_db <= 0.2
    assert loose.hours_awake < tight.hours_awake < 24
    assert all(point.lden_error_db > 0.2 for point in tight.trade_off if point.hours_awake < tight.hours_awake)


def test_a_battery_life_gets_the_most_hours_that_allow_it():
    plan = plan_for(street(28), battery_days=30, power=Power(board="esp32", battery_mah=7000))
    use = plan.energy.scheduled
    assert use.battery_days >= 30
    one_more_hour_mah = (36 + 4.3 - 0.24) * 14 / 15
    assert 7000 / (use.mah_per_day + one_more_hour_mah) < 30


def test_forced_times_are_kept_and_count_toward_the_budget():
    plan = plan_for(street(28), forced_on=["13:15-14:45"], forced_off=["22:00-09:00"])
    assert {13, 14} < set(plan.blocks) <= set(range(9, 22))
    assert plan.hours_awake == 3


def test_blocks_chosen_by_hand_are_assessed_as_they_are():
    plan = plan_for(street(56), blocks=[15, 14])
    assert (plan.objective, plan.method, plan.blocks, plan.times) == ("manual", None, [14, 15], ["14:00-16:00"])
    assert plan.quality.day_type_accuracy < usual_plan().quality.day_type_accuracy


def test_a_whole_day_awake_has_no_error():
    assert plan_for(street(14), budget_hours=24).quality.lden_error_db == 0


def test_the_papers_objective_labels_its_training_accuracy():
    plan = plan_for(street(28), objective="paper")
    assert plan.objective == "paper"
    assert plan.paper.training >= plan.paper.unseen > 0.8
    assert 1 <= len(plan.blocks) <= 6


def test_the_users_calendar_decides_the_types_of_the_days():
    def term_break(days, hours, levels):
        return np.where((days >= 14) & (days < 19), street(1, first=6, scatter_db=0).leq_db[hours.astype(int)], levels)

    series = street(35, change=term_break)
    told = make_plan(series, Calendar(spans=((day(14), day(18), "holiday"),)))
    assert told.trained.days_by_type == {"working": 20, "saturday": 5, "holiday": 10}
    assert told.quality.day_type_accuracy > plan_for(series).quality.day_type_accuracy + 0.1


def test_a_festival_neither_bends_the_model_nor_counts_when_it_is_watched():
    series = street(56, change=lambda days, hours, levels: levels + 25 * (days == 30) * (abs(hours - 20) <= 2))
    unwatched, watched = plan_for(series), make_plan(series, CALENDAR, watched=[(day(30), day(30))])
    assert np.allclose(unwatched.day_type_curves["working"], usual_plan().day_type_curves["working"], atol=0.25)
    assert watched.trained.days == 55
    assert watched.quality.lden_error_db < unwatched.quality.lden_error_db - 0.05


def test_gaps_and_both_clock_changes_are_no_obstacle():
    series = street(230, first=70)
    gappy = series.without(np.random.default_rng(0).random(len(series)) < 0.03)
    days, _ = wall_clock(series)
    complete = sum(np.isnan(gappy.leq_db[days == number]).mean() <= 0.1 for number in range(70, 300))
    plan = plan_for(gappy, blocks=usual_plan().blocks)
    assert plan.trained.days == count_complete_days(gappy) == complete < 230
    assert plan.quality.lden_error_db == pytest.approx(usual_plan().quality.lden_error_db, abs=0.1)


def test_a_calendar_without_saturdays_is_said_to_have_none():
    calendar = Calendar(spans=tuple((day(number), day(number), "holiday") for number in range(5, 28, 7)))
    assert any('no days of type "saturday"' in note for note in make_plan(street(28), calendar).notes)


def without(series, where):
    days, hours = wall_clock(series)
    return series.without(where(days, hours))


@pytest.mark.parametrize(
    ("series", "asked", "message"),
    [
        (lambda: street(13), {}, "at least 14 complete days.*there are 13 among 13"),
        (lambda: street(0), {}, "there are 0 among 0"),
        (lambda: without(street(28), lambda days, hours: hours < 6), {}, "there are 0 among 28"),
        (lambda: without(street(28), lambda days, hours: days % 7 == 5), {}, '0 of type "saturday"'),
        (lambda: without(street(70), lambda days, hours: days % 7 < 5), {}, '0 of type "working"'),
        (lambda: without(street(28), lambda days, hours: hours == 3), {}, "03:00-04:00 is missing on most days"),
        (lambda: replace(street(28), leq_db=np.full(28 * 24, 47.0)), {}, "stuck meter"),
        (lambda: street(28), {"budget_hours": 0.5}, "one block takes 1 h"),
        (lambda: street(28), {"forced_on": ["08:00-13:00"]}, "forced on take 5 h"),
        (lambda: street(28), {"forced_on": ["8-9"], "forced_off": ["7-10"]}, "08:00-09:00 is forced both on and off"),
        (lambda: street(28), {"forced_off": ["00:00-24:00"]}, "whole day is forced off"),
        (lambda: street(28), {"forced_off": ["01:00-24:00"], "target_error_db": 0.05}, "above the target"),
        (lambda: street(28), {"battery_days": 365}, "empties the battery in"),
        (lambda: street(28), {"blocks": [24]}, "no block 24 of 60 minutes"),
        (lambda: street(28), {"blocks": [3], "block_minutes": 30}, "cannot assess blocks of 30 minutes"),
    ],
)
def test_what_is_lacking_is_named(series, asked, message):
    with pytest.raises(InputError, match=message):
        plan_for(series(), **asked)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"budget_hours": 2, "battery_days": 9}, "give only one"),
        ({"objective": "paper", "target_error_db": 1}, "only a budget"),
        ({"blocks": [1], "forced_on": ["1-2"]}, "nothing to force"),
        ({"block_minutes": 35}, "do not divide a day"),
        ({"budget_hours": float("nan")}, "budget_hours"),
        ({"forced_on": ["9am"]}, "not a range of times"),
        ({"power": {"board": "uno"}}, 'no profile for the board "uno"'),
        ({"budget": 3}, "budget"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        PlanRequest.checked(asked)


def test_a_nearly_flat_site_gets_its_own_level_back():
    series = street(42)
    hum = replace(series, leq_db=np.random.default_rng(0).normal(50, 0.05, len(series)).round(1))
    plan = plan_for(between_dates(hum, day(0), day(27)))
    for estimate in estimate_days(plan, asleep(between_dates(hum, day(28), day(41)), plan)):
        assert estimate.leq == pytest.approx(50, abs=0.1)


def test_a_plan_survives_json():
    plan = usual_plan().borrowed("Europe/Dublin", Calendar("IE", ((day(3), day(9), "holiday"),)))
    assert load_plan(plan.model_dump_json()) == plan == load_plan(plan.model_dump(mode="json"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plan: plan.update(format_version=2), "not version 1"),
        (lambda plan: plan.pop("model"), "model: Field required"),
        (lambda plan: plan.update(blocks=[3, 24]), "from 0 to 23"),
        (lambda plan: plan.update(block_minutes=30), "blocks of 60 minutes"),
        (lambda plan: plan.update(timezone="Mars/Olympus"), "not a time zone"),
        (lambda plan: plan["calendar"].update(holidays="XX"), "not a holiday calendar"),
        (lambda plan: plan["model"]["curves_db"][2].pop(), "all of 24 blocks"),
        (lambda plan: plan["model"]["curves_db"][0].__setitem__(0, float("nan")), "curves_db"),
        (lambda plan: plan["model"]["covariance_db2"][0].__setitem__(0, -1), "positive definite"),
    ],
)
def test_a_damaged_plan_is_refused(damage, message):
    plan = usual_plan().model_dump(mode="json")
    damage(plan)
    with pytest.raises(InputError, match=f"not a usable plan.*{message}"):
        load_plan(json.dumps(plan))


@pytest.mark.parametrize("text", ["", "[]", "null", "timestamp,laeq", "[" * 100_000])
def test_other_text_is_not_a_plan(text):
    with pytest.raises(InputError, match="not a usable plan"):
        load_plan(text)


@given(st.sets(st.integers(0, 47)))
def test_times_and_blocks_convert_both_ways(blocks):
    assert blocks_of(times_of(sorted(blocks), 30), 30) == sorted(blocks)


def test_a_real_street_gets_a_plan_that_beats_not_measuring():
    path = shared("data/noise/barcelona__728-general-mitre.csv")
    series = read_levels(path, ReadOptions(timezone="Europe/Madrid")).series
    plan = make_plan(between_dates(series, date(2018, 9, 15), date(2018, 11, 16)), Calendar("ES-CT"))
    assert plan.quality.day_type_accuracy > plan.baselines.never_measuring.day_type_accuracy + 0.1
    assert plan.quality.lden_error_db < min(0.5, 0.7 * plan.baselines.never_measuring.lden_error_db)
