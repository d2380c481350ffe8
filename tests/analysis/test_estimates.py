from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import Periods
from noisenap_analysis.plans import CONTEXT_DAYS, between_dates, estimate_days, estimate_span
from noisenap_analysis.series import Calendar, day_start
from tests.analysis.streets import (
    CALENDAR,
    MONDAY,
    ZONE,
    asleep,
    day,
    plan_for,
    street,
    true_levels,
    usual_db,
    usual_plan,
    wall_clock,
)

NAMES = ("leq", "lday", "levening", "lnight", "lden")


@cache
def later():
    """Three weeks that follow the plan's, up to the clock change."""
    return street(21, first=56)


def width(figures):
    return figures.lden_high - figures.lden_low


@pytest.mark.parametrize("name", NAMES)
def test_intervals_hold_the_truth_on_about_nine_days_in_ten(name):
    covered = []
    for seed in range(4):
        series = street(56, first=0, seed=seed + 1)
        for number, estimate in enumerate(estimate_days(usual_plan(), asleep(series, usual_plan()))):
            true_db = true_levels(between_dates(series, day(number), day(number)), [number])[name]
            covered.append(getattr(estimate, f"{name}_low") <= true_db <= getattr(estimate, f"{name}_high"))
            assert getattr(estimate, name) == pytest.approx(true_db, abs=2.5)
    assert 0.85 <= np.mean(covered) <= 0.98


def test_a_full_day_is_measured_and_the_others_are_estimated():
    days = estimate_days(usual_plan(), asleep(later(), usual_plan(), full_days=[60]))
    audit = days[4]
    assert [estimate.estimated for estimate in days] == [number != 60 for number in range(56, 77)]
    assert (audit.date, audit.coverage, width(audit), days[0].coverage) == (day(60), 1, 0, 0.125)
    for name, true_db in true_levels(later(), [60]).items():
        assert getattr(audit, name) == pytest.approx(true_db, abs=0.006)


@pytest.mark.parametrize(("changed", "hours"), [(date(2025, 3, 30), 23), (date(2025, 10, 26), 25)])
def test_days_of_23_and_25_hours(changed, hours):
    number, plan = (changed - MONDAY).days, plan_for(street(28), blocks=[2, 8, 20])
    series = street(1, first=number)
    (measured,), (estimated,) = (estimate_days(plan, levels) for levels in (series, asleep(series, plan)))
    assert len(series) == hours
    assert (measured.estimated, measured.coverage) == (False, 1)
    assert estimated.coverage == pytest.approx((hours - 21) / hours, abs=1e-4)
    for name, true_db in true_levels(series, [number]).items():
        assert getattr(measured, name) == pytest.approx(true_db, abs=0.006)
    assert estimated.lden_low <= measured.lden <= estimated.lden_high


def test_the_interval_widens_with_each_missing_block():
    plan, (days, hours) = usual_plan(), wall_clock(later())
    awake = asleep(street(21, first=56, scatter_db=0.7), plan)
    estimates = [
        estimate_days(plan, awake.without((days == 66) & np.isin(hours, plan.blocks[:missing])))[10]
        for missing in range(4)
    ]
    widths = [width(estimate) for estimate in estimates]
    assert widths == sorted(set(widths))
    assert (estimates[-1].day_type, estimates[-1].unusual, estimates[-1].estimated) == (None, False, True)


def test_part_of_a_block_counts_for_less_than_all_of_it():
    plan, series = usual_plan(), street(1, first=56, step=60, scatter_db=0)
    whole = asleep(series, plan)
    part = whole.without(np.arange(len(series)) % 60 >= 5)
    assert width(estimate_days(plan, part)[0]) > 1.3 * width(estimate_days(plan, whole)[0])


def test_a_long_silence_is_unknown_and_a_stuck_meter_is_silence():
    plan, series = usual_plan(), street(40, first=0, seed=1)
    days, _ = wall_clock(series)
    stuck = asleep(replace(series, leq_db=np.where((days >= 10) & (days < 30), 47.0, series.leq_db)), plan)
    assert [n for n, estimate in enumerate(estimate_days(plan, stuck)) if estimate.lden is None] == list(range(13, 27))
    assert estimate_span(plan, stuck).unknown_days == 14
    nothing = estimate_span(plan, stuck, day(10), day(29))
    assert (nothing.lden, nothing.unknown_days, nothing.coverage) == (None, 20, 0)


def test_a_working_day_that_sounds_like_a_sunday_is_flagged_and_estimated_as_one():
    strike = street(
        21, first=56, change=lambda d, hours, levels: np.where(d == 65, usual_db(hours + 0.5, d * 0 + 6), levels)
    )
    days = estimate_days(usual_plan(), asleep(strike, usual_plan()))
    assert [(d.date, d.day_type, d.calendar_type) for d in days if d.unusual] == [(day(65), "holiday", "working")]
    assert days[9].leq == pytest.approx(true_levels(strike, [65])["leq"], abs=1.0)
    told = Calendar(spans=((day(65), day(65), "holiday"),))
    assert not any(d.unusual for d in estimate_days(usual_plan(), asleep(strike, usual_plan()), calendar=told))


def test_the_type_is_heard_and_not_looked_up():
    awake = asleep(later(), usual_plan())
    moved = replace(awake, start=awake.start + 3 * 86_400)
    here, there = ([d.day_type for d in estimate_days(usual_plan(), levels)] for levels in (awake, moved))
    assert here == there == (["working"] * 5 + ["saturday", "holiday"]) * 3


def test_a_step_in_level_is_followed_from_its_first_day():
    series = street(21, first=56, change=lambda days, hours, levels: levels - 10 * (days >= 66))
    days = estimate_days(usual_plan(), asleep(series, usual_plan()))
    errors_db = [estimate.lden - true_levels(series, [number])["lden"] for number, estimate in enumerate(days, 56)]
    assert np.abs(errors_db).max() < 1.5


def test_a_siren_in_an_awake_block_counts_once():
    plan, (days, hours) = usual_plan(), wall_clock(later())
    siren = replace(later(), leq_db=later().leq_db + 20 * ((days == 65) & (hours == plan.blocks[0])))
    days = estimate_days(plan, asleep(siren, plan))
    for number in (64, 65, 66):
        assert days[number - 56].levening == pytest.approx(true_levels(siren, [number])["levening"], abs=1.5)
    assert days[9].lden == pytest.approx(true_levels(siren, [65])["lden"], abs=0.7)


def test_a_day_does_not_depend_on_the_dates_asked_for():
    awake = asleep(street(150, first=56), usual_plan())
    (alone,) = estimate_days(usual_plan(), awake, day(130), day(130))
    among = estimate_days(usual_plan(), awake)[130 - 56]
    assert CONTEXT_DAYS < 130 - 56
    assert (alone.lden, alone.lden_high) == pytest.approx((among.lden, among.lden_high), abs=0.011)


def test_a_span_of_one_day_is_that_day():
    awake = asleep(later(), usual_plan())
    (one,), span = (work(usual_plan(), awake, day(60), day(60)) for work in (estimate_days, estimate_span))
    for name in (f"{name}{end}" for name in NAMES for end in ("", "_low", "_high")):
        assert getattr(span, name) == pytest.approx(getattr(one, name), abs=0.011)


def test_a_measured_span_is_exact():
    span = estimate_span(usual_plan(), later())
    assert (span.estimated, span.measured_days, span.coverage, width(span)) == (False, 21, 1, 0)
    for name, true_db in true_levels(later(), range(56, 77)).items():
        assert getattr(span, name) == pytest.approx(true_db, abs=0.006)


def test_a_long_spans_interval_narrows_but_not_as_if_days_were_independent():
    series = street(100, first=56)
    awake = asleep(series, usual_plan())
    span, daily = estimate_span(usual_plan(), awake), np.mean([width(d) for d in estimate_days(usual_plan(), awake)])
    assert span.lden_low <= true_levels(series, range(56, 156))["lden"] <= span.lden_high
    assert 2.5 * daily / np.sqrt(100) < width(span) < 0.7 * daily


@cache
def building_site():
    """A year in which two sleeping hours are 10 dB louder than they were while learning."""
    hour = next(hour for hour in range(10, 18) if {hour, hour + 1}.isdisjoint(usual_plan().blocks))
    return street(365, first=56, change=lambda days, hours, levels: levels + 10 * np.isin(hours, [hour, hour + 1]))


def test_audits_correct_a_long_span_in_energy():
    true_db = true_levels(building_site(), range(56, 421))["lday"]
    blind, audited = (
        estimate_span(usual_plan(), asleep(building_site(), usual_plan(), audits))
        for audits in ((), range(60, 421, 15))
    )
    assert (blind.audit_days, audited.audit_days, audited.measured_days) == (0, 25, 25)
    assert true_db - blind.lday > 3.5
    assert audited.lday_low <= true_db <= audited.lday_high
    assert abs(true_db - audited.lday) < 1.0


def test_plans_from_before_and_after_a_span_do_not_change_it():
    plan, span = usual_plan(), (day(100), day(159))
    awake = asleep(building_site(), plan, range(60, 421, 15))
    alone = estimate_span([(day(100), plan)], awake, *span)
    assert alone.audit_days > 4, "some audits lie in the days around the span"
    assert estimate_span([(day(56), plan), (day(100), plan), (day(160), plan)], awake, *span) == alone


def test_a_watched_festival_counts_for_itself_alone():
    series = street(60, first=56, change=lambda days, hours, levels: levels + 20 * (days == 90) * (hours >= 19))
    awake, true_db = asleep(series, usual_plan(), [90]), true_levels(series, range(56, 116))["lden"]
    watched = estimate_span(usual_plan(), awake, watched=[(day(90), day(90))])
    assert watched.audit_days == 0
    assert watched.lden == pytest.approx(true_db, abs=0.2)
    assert estimate_span(usual_plan(), awake).lden > watched.lden


def test_each_date_is_estimated_by_the_plan_then_in_force():
    def evenings(days, hours, levels):
        return levels + 12 * (days >= 66) * (hours >= 19) * (hours < 23)

    old = plan_for(street(28), blocks=[1, 8, 12])
    new = plan_for(street(28, first=70, change=evenings), blocks=[1, 8, 12])
    series = street(21, first=56, change=evenings)
    days = estimate_days([(day(66), new), (day(60), old)], asleep(series, old))
    assert [estimate.date for estimate in days] == [day(number) for number in range(56, 77)]
    for number, estimate in enumerate(days, 56):
        assert estimate.levening == pytest.approx(true_levels(series, [number])["levening"], abs=2.5)


def test_other_periods_are_honoured():
    _, hours = wall_clock(later())
    night = 10 * np.log10(np.mean(10 ** (later().leq_db[(hours >= 22) | (hours < 6)] / 10)))
    assert estimate_span(usual_plan(), later(), periods=Periods(6, 18, 22)).lnight == pytest.approx(night, abs=0.006)


def test_a_borrowed_plan_is_provisional_and_less_sure_at_any_level():
    borrowed = usual_plan().borrowed(ZONE, CALENDAR)
    quiet = street(21, first=56, change=lambda days, hours, levels: levels - 12)
    own, other = (estimate_span(plan, asleep(quiet, plan)) for plan in (usual_plan(), borrowed))
    assert borrowed.provisional
    assert width(other) > 1.5 * width(own)
    assert other.lden == pytest.approx(true_levels(quiet, range(56, 77))["lden"], abs=0.6)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(0, 1), st.sampled_from([1, 10, 60]))
def test_any_levels_with_any_gaps_give_ordered_intervals(seed, missing, spread_db):
    rng = np.random.default_rng(seed)
    series = replace(later(), leq_db=rng.normal(70, spread_db, len(later())).clip(10, 150))
    series = series.without(rng.random(len(series)) < missing)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        everything = [*estimate_days(usual_plan(), series), estimate_span(usual_plan(), series)]
    for figures in everything:
        assert figures.lden is not None or figures.coverage == 0
        for name in NAMES if figures.lden else ():
            assert getattr(figures, f"{name}_low") <= getattr(figures, name) <= getattr(figures, f"{name}_high")


def test_questions_without_an_answer_are_refused():
    half_hourly = plan_for(street(14, step=1800), blocks=[16])
    with pytest.raises(InputError, match="blocks of 30 minutes, which levels every 3600 s cannot fill"):
        estimate_days(half_hourly, later())
    with pytest.raises(InputError, match="must not come after"):
        estimate_span(usual_plan(), later(), day(9), day(8))
    with pytest.raises(InputError, match="at most 40 years"):
        estimate_span(usual_plan(), later(), date(1, 1, 1), date(9999, 12, 31))
    with pytest.raises(InputError, match="no levels"):
        estimate_days(usual_plan(), later().between(day_start(day(56), ZONE), 0))
