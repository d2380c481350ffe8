"""A simulated street whose true levels are known, for the tests of plans and estimates."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from noisenap_analysis.plans import PlanRequest, make_plan
from noisenap_analysis.series import Calendar, Series, day_start

ZONE = "Europe/Madrid"
CALENDAR = Calendar()
MONDAY = date(2025, 1, 6)


def day(number):
    return MONDAY + timedelta(days=number)


def usual_db(hours, weekday):
    """Working days have a morning rush, Saturdays a late start, and Sundays a later one after a loud night."""
    start, height = np.select([weekday == 5, weekday == 6], [8.5, 10.0], 6.5), np.where(weekday < 5, 14, 10)
    daytime = height / (1 + np.exp(2 * (start - hours))) / (1 + np.exp(hours - 22))
    return 52 + daytime + 4 * (weekday == 6) * np.exp(-hours / 3)


def wall_clock(series):
    """Each level's days since MONDAY, and its hour of the day."""
    times = [datetime.fromtimestamp(instant, ZoneInfo(series.zone)) for instant in series.instants.tolist()]
    return np.array([(t.date() - MONDAY).days for t in times], dtype=int), np.array(
        [t.hour + t.minute / 60 for t in times]
    )


def street(days, first=0, step=3600, seed=0, scatter_db=1.0, change=None):
    """`change(days, hours, usual levels)` may return other levels for them."""
    start, end = day_start(day(first), ZONE), day_start(day(first + days), ZONE)
    series = Series(start, step, ZONE, np.zeros((end - start) // step))
    numbers, hours = wall_clock(series)
    levels = usual_db(hours + step / 7200, numbers % 7)
    rng = np.random.default_rng([seed, first])
    noise = 0.8 * rng.normal(size=days)[numbers - first] + 0.6 * rng.standard_t(5, len(series))
    return replace(series, leq_db=(change(numbers, hours, levels) if change else levels) + scatter_db * noise)


def asleep(series, plan, full_days=()):
    """What a sensor on that plan would have measured."""
    numbers, hours = wall_clock(series)
    awake = np.isin(np.round(hours * 60) // plan.block_minutes, plan.blocks) | np.isin(numbers, full_days)
    return series.without(~awake)


def true_levels(series, days):
    """The five indicators over those days, straight from their definitions."""
    numbers, hours = wall_clock(series)
    inside, energy = np.isin(numbers, days), 10 ** (series.leq_db / 10)
    parts = {
        "leq": hours >= 0,
        "lday": (hours >= 7) & (hours < 19),
        "levening": (hours >= 19) & (hours < 23),
        "lnight": (hours >= 23) | (hours < 7),
    }
    mean = {name: energy[inside & part].mean() for name, part in parts.items()}
    mean["lden"] = (12 * mean["lday"] + 4 * 10**0.5 * mean["levening"] + 8 * 10 * mean["lnight"]) / 24
    return {name: 10 * np.log10(value) for name, value in mean.items()}


def plan_for(series, **asked):
    return make_plan(series, CALENDAR, PlanRequest(**asked))


@cache
def usual_plan():
    """From the first eight weeks."""
    return plan_for(street(56))
