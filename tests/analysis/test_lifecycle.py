from datetime import date, timedelta
from functools import partial
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.replay import replay
from benchmarks.replay_sites import Site
from noisenap_analysis.plans import (
    Life,
    PlanRequest,
    Policy,
    audit_dates,
    between_dates,
    estimate_days,
    full_day_spans,
    review,
)
from noisenap_analysis.series import Calendar
from tests.analysis.streets import CALENDAR, ZONE, asleep, day, street, true_levels, usual_db, usual_plan

# The first audit after learning falls on day 35.
POLICY = Policy(audit_phase=day(35).toordinal())


def live(days, change=None, policy=POLICY, watched=(), calendar=CALENDAR, scatter_db=1.0):
    series = street(days, change=change, scatter_db=scatter_db)
    return series, replay(Site("", "", series, calendar), day(0), day(days - 1), policy, list(watched))


def events(run):
    return [((when - day(0)).days, d.action) for when, d in run.decisions if d.action not in ("keep", "learn")]


def lden_errors(series, run, numbers):
    days = estimate_days(run.plans, run.stored, day(numbers[0]), day(numbers[-1]))
    truths = (true_levels(between_dates(series, day(n), day(n)), [n])["lden"] for n in numbers)
    return np.abs([estimate.lden - true_db for estimate, true_db in zip(days, truths, strict=True)])


def reversed_days(first, last=10_000):
    """Loud evenings and quiet afternoons: another pattern altogether."""

    def change(days, hours, levels):
        return levels + ((days >= first) & (days <= last)) * np.select([hours >= 17, hours >= 10], [8, -7], 0)

    return change


def test_a_steady_site_learns_sleeps_is_audited_and_improves():
    _, run = live(100)
    assert events(run) == [(28, "start"), (88, "improve")]
    assert "27 of the 28" in run.decisions[27][1].reason
    assert [n for n in range(29, 100) if run.hours_awake[day(n)] > 20] == [35, 50, 65, 80, 95]
    assert run.hours_awake[day(29)] == 3
    assert [plan.trained.days for _, plan in run.plans] == [28, 29 + 4]


def test_a_shift_in_level_is_flagged_once_and_moves_the_model_without_waking_the_sensor():
    series, run = live(85, lambda days, hours, levels: levels - 6 * (days >= 52))
    (when, shift), *others = [(when, d) for when, d in run.decisions if d.flagged]
    assert (shift.action, others) == ("shift", [])
    assert day(55) < when <= day(59)
    assert -7.5 < shift.shift_db < -4.5
    assert shift.plan.blocks == run.plans[0][1].blocks
    assert sum(run.hours_awake[day(n)] > 20 for n in range(52, 85)) == 2
    assert lden_errors(series, run, range(60, 85)).mean() < 0.5


def test_a_change_of_pattern_is_relearnt_and_its_end_costs_no_waking():
    series, run = live(150, reversed_days(40, 104))
    told = [event for event in events(run) if event[1] != "shift"]
    assert told == [(28, "start"), (66, "relearn"), (81, "replace"), (126, "restore"), (141, "improve")]
    assert all(run.hours_awake[day(n)] == 24 for n in range(67, 81))
    assert lden_errors(series, run, range(84, 104)).mean() < 0.5 < lden_errors(series, run, range(41, 49)).mean()
    assert lden_errors(series, run, range(128, 150)).mean() < 0.5
    assert run.decisions[-1][1].life.interludes == [(day(50), day(109))]


def test_relearning_waits_when_the_years_hours_are_spent_and_the_intervals_say_so():
    _, run = live(100, reversed_days(40), POLICY.model_copy(update={"yearly_hours": 4 * 365}))
    deferred = next(d for _, d in run.decisions if d.action == "defer")
    assert "exceed this year's hours" in deferred.reason
    assert deferred.life.relearns == []
    assert deferred.plan.model.calibration.above[4] > 1.5 * run.plans[0][1].model.calibration.above[4]


def test_blocks_set_by_hand_are_never_replaced():
    _, run = live(95, reversed_days(40), POLICY.model_copy(update={"request": PlanRequest(blocks=[1, 8])}))
    assert {tuple(plan.blocks) for _, plan in run.plans} == {(1, 8)}
    assert run.dates_of("defer")
    assert not run.dates_of("relearn")


def term_break(days, hours, levels):
    return np.where((days >= 42) & (days < 70) & (days % 7 < 5), usual_db(hours + 0.5, days * 0 + 6), levels)


def test_an_unannounced_term_break_shows_as_unusual_days_and_wakes_nobody():
    series, run = live(85, term_break)
    assert events(run) == [(28, "start")]
    unusual = {estimate.date for estimate in estimate_days(run.plans, run.stored) if estimate.unusual}
    assert len(unusual ^ {day(n) for n in range(42, 70) if n % 7 < 5}) <= 2
    assert lden_errors(series, run, range(42, 70)).mean() < 0.6


def test_a_term_break_in_the_calendar_is_not_even_unusual():
    spans = tuple((day(monday), day(monday + 4), "holiday") for monday in range(42, 70, 7))
    _, run = live(75, term_break, calendar=Calendar(spans=spans))
    assert events(run) == [(28, "start")]
    assert sum(estimate.unusual for estimate in estimate_days(run.plans, run.stored)) <= 2


def test_a_watched_festival_is_measured_in_full_and_raises_no_flag():
    _, run = live(60, lambda days, hours, levels: levels + 9 * (abs(days - 43) <= 3), watched=[(day(40), day(46))])
    assert events(run) == [(28, "start")]
    assert run.hours_awake[day(43)] == 24


def test_a_plan_over_the_limit_keeps_the_sensor_awake_and_says_why():
    _, run = live(37, policy=POLICY.model_copy(update={"lden_limit_db": 0.1}))
    assert events(run) == [(28, "hold"), (35, "hold")]
    assert "above the limit of 0.1 dB" in run.decisions[28][1].reason
    assert (run.plans, min(run.hours_awake.values())) == ([], 24)


def test_a_jump_like_a_broken_meters_moves_the_model_only_if_it_lasts():
    _, brief = live(60, lambda days, hours, levels: levels + 40 * (abs(days - 42) <= 3))
    _, lasting = live(64, lambda days, hours, levels: levels + 40 * (days >= 39))
    assert [("Check the meter" in d.reason, d.plan) for _, d in brief.decisions if d.flagged] == [(True, None)]
    assert [d.plan is not None for _, d in lasting.decisions if d.flagged] == [False, True]


def test_a_borrowed_plan_gives_way_to_the_sensors_own_once_audits_suffice():
    plan = usual_plan().borrowed(ZONE, CALENDAR)
    read_levels = partial(between_dates, asleep(street(220, seed=3), plan, range(0, 220, 15)))
    early, late = (review(read_levels, day(n), plan, Life(next_plan=day(0)), POLICY, CALENDAR) for n in (100, 220))
    assert (early.action, early.plan) == ("keep", None)
    assert (late.action, late.plan.provisional, late.plan.trained.days) == ("replace", False, 15)


def test_reviewing_a_day_twice_changes_nothing_more():
    plan = usual_plan()
    read_levels = partial(between_dates, asleep(street(20, first=56, change=lambda d, h, levels: levels + 5), plan))
    first = review(read_levels, day(76), plan, Life(next_plan=date.max), POLICY, CALENDAR)
    life = Life.model_validate_json(first.life.model_dump_json())
    second = review(read_levels, day(76), first.plan, life, POLICY, CALENDAR)
    assert (first.action, second.action, second.life) == ("shift", "keep", first.life)


def test_audits_give_way_to_watches_so_that_the_year_keeps_its_budget():
    plan, watched, year = usual_plan(), [(day(200), day(215))], (date(2025, 1, 1), date(2025, 12, 31))
    life = review(partial(between_dates, street(1)), day(60), plan, Life(), POLICY, CALENDAR, watched).life
    spans = full_day_spans(POLICY, life, *year) + watched
    full_days = {first + timedelta(n) for first, last in spans for n in range((last - first).days + 1)}
    assert 5 * 365 - 21 < 3 * 365 + 21 * len(full_days) <= 5 * 365
    assert max(b - a for a, b in pairwise(audit_dates(POLICY, life, *year))) == timedelta(30)


@given(st.integers(-1000, 1000), st.integers(0, 400))
def test_audits_rotate_through_the_weekdays_whatever_dates_are_asked_for(phase, start):
    policy = Policy(audit_phase=phase)
    audits = audit_dates(policy, Life(), day(start), day(start + 104))
    assert sorted(audit.weekday() for audit in audits) == list(range(7))
    assert set(audits) <= set(audit_dates(policy, Life(), day(0), day(600)))
    assert audit_dates(Policy(request=PlanRequest(audit_every_days=0)), Life(), day(0), day(600)) == []


def test_two_odd_days_in_one_week_are_not_a_new_pattern():
    def decide(full_days):
        awake = asleep(street(30, first=56, change=reversed_days(70)), usual_plan(), full_days)
        return review(partial(between_dates, awake), day(86), usual_plan(), Life(), POLICY, CALENDAR).action

    assert decide([83, 84, 85]) != "relearn"
    assert decide([75, 85]) == "relearn"
