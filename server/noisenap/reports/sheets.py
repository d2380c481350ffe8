"""One sensor's figures over a span, each marked as measured or estimated."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection

from noisenap import schedules
from noisenap.figures import SensorIndicators, SensorLimit, assess_sensor, sensor_limits
from noisenap.figures.indicators import described
from noisenap.levels import MAX_SPAN_DAYS, stored_span
from noisenap.schedules.history import stored_dates
from noisenap.schedules.plans import current_plan_id
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import Assessment, Coverage, Day, Limit
from noisenap_analysis.indicators.limits import INDICATORS, Verdict
from noisenap_analysis.indicators.summary import measured_share
from noisenap_analysis.plans import DayEstimate
from noisenap_analysis.series import day_start, local_date

DEFAULT_DAYS = 30
_WORST_FIRST: tuple[Verdict, ...] = ("above", "undetermined", "below")

Basis = Literal["measured", "estimated", "asleep", "missing"]


@dataclass(frozen=True)
class Figure:
    """A level in dB(A). `low` to `high` is an estimate's 90% interval. Without a level, `basis` says why."""

    basis: Basis
    level: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class SheetDay:
    """A local date, and the share of it that was measured."""

    date: dt.date
    coverage: float
    levels: dict[str, Figure]


@dataclass(frozen=True)
class UnusualDay:
    """A date that sounded unlike its type."""

    date: dt.date
    calendar_type: str
    sounded_like: str | None


@dataclass(frozen=True)
class Judgement:
    """The whole span against a limit, and its days: the measured ones, and the estimated ones by their intervals."""

    limit: Limit
    figure: Figure
    verdict: Verdict
    measured_days: dict[Verdict, int]
    estimated_days: dict[Verdict, int]
    days_without_figure: int


@dataclass(frozen=True)
class Sheet:
    """`coverage`, `asleep_share` and `missing_share` add up to the span; excluded and stuck time is missing.

    `unknown_days` are those that an estimate does not stand for. `unusual_days` is None until the sensor has a plan.
    """

    sensor: Sensor
    levels: dict[str, Figure]
    judgements: list[Judgement]
    own_limits: bool
    coverage: Coverage
    asleep_share: float
    missing_share: float
    unknown_days: int
    unusual_days: list[UnusualDay] | None
    days: list[SheetDay]
    indicators: SensorIndicators

    @property
    def verdict(self) -> Verdict:
        """The worst against any of its limits."""
        return min(self.judgements, key=lambda one: _WORST_FIRST.index(one.verdict)).verdict


def chosen_dates(
    db: Connection, sensors: Iterable[Sensor], first: dt.date | None, last: dt.date | None, now: int
) -> tuple[dt.date, dt.date]:
    """Both included. Those left out make the last DEFAULT_DAYS that have levels."""
    today = local_date(now, "UTC")
    stored = [dates for sensor in sensors if (dates := stored_dates(db, sensor))] or [(today, today)]
    earliest, latest = min(dates[0] for dates in stored), max(dates[1] for dates in stored)
    last = last or max(first or latest, latest)
    first = first or max(min(earliest, last), last - dt.timedelta(DEFAULT_DAYS - 1))
    # East of Greenwich it may be tomorrow already.
    if first > max(latest, today + dt.timedelta(1)):
        raise InputError(f"{first} has not begun; choose earlier dates", "from")
    if last < first:
        raise InputError(f"the span starts on {first}, after its last date, {last}", "to")
    if (last - first).days >= MAX_SPAN_DAYS:
        raise InputError(f"the span is over {MAX_SPAN_DAYS:,} days; choose dates that are closer", "from")
    return first, last


def read_sheet(db: Connection, site: Site, sensor: Sensor, first: dt.date, last: dt.date) -> tuple[Sheet, Assessment]:
    """Local dates, both included; and the levels that the sheet rests on."""
    edges = (day_start(day, sensor.timezone) for day in (first, last + dt.timedelta(1)))
    assessment, logbook = assess_sensor(db, sensor, *_lived_span(db, site, sensor, *edges))
    indicators = described(db, sensor, assessment, logbook)
    coverage, days = measured_share(assessment), indicators.days
    span = indicators.estimate and indicators.estimate.span
    unknown_days = len(days) - span.measured_days - span.estimated_days if span else 0
    # The days that were measured in full are no fair sample of a span that also has estimated ones.
    measured = None if span and span.estimated and span.leq is not None else indicators
    is_enough = 1 - unknown_days / len(days) >= indicators.min_coverage
    levels = _levels(measured, span, is_enough and _slept(days))
    asleep = _asleep_share(assessment)
    estimates = indicators.estimate or _day_types(db, sensor, assessment)
    sheet = Sheet(
        sensor=sensor,
        levels=levels,
        judgements=[_judgement(one, levels[one.limit.indicator]) for one in sensor_limits(sensor, indicators)],
        own_limits=bool(sensor.limits),
        coverage=coverage,
        asleep_share=asleep,
        missing_share=round(max(1 - coverage.total - asleep, 0.0), 4),
        unknown_days=unknown_days,
        unusual_days=estimates and [_unusual(day) for day in estimates.days if day.unusual],
        days=_days(indicators),
        indicators=indicators,
    )
    return sheet, assessment


def current_plan(db: Connection, sensor: Sensor) -> schedules.StoredPlan | None:
    """The plan whose model estimates the sensor's coming days."""
    plan_id = current_plan_id(db, sensor)
    return schedules.get_plan(db, plan_id) if plan_id else None


def _lived_span(db: Connection, site: Site, sensor: Sensor, start: int, end: int) -> tuple[int, int]:
    """The span without its future, which is neither missing nor to be estimated."""
    stored = stored_span(db, sensor)
    # The last stored hour may have just begun.
    now = max(schedules.read_state(db, site, sensor).now, stored[1] - 3600 if stored else 0) // 60 * 60
    return start, max(min(end, now), start + 60)


def _asleep_share(assessment: Assessment) -> float:
    """A date on which the sensor sent nothing is missing, whatever its schedule said."""
    if assessment.asleep is None:
        return 0.0
    series, table = assessment.series, assessment.table
    heard = table.measured_s.sum(axis=1) > 0
    heard[-1] |= assessment.end < table.day_edges[-1]  # its first block may be still to come
    asleep = assessment.asleep & np.repeat(heard, np.diff(series.places(table.day_edges)))
    # Beside hourly imports a step is an hour, of which a half may have been measured.
    _, measured_s = series.means(np.arange(series.start, series.end + 1, series.step))
    return round(float((1 - measured_s[asleep] / series.step).sum() / len(series)), 4)


def _day_types(db: Connection, sensor: Sensor, assessment: Assessment) -> schedules.Estimates | None:
    """A span with no sleep needs no estimates, but they also say what its whole days sounded like."""
    first, end = (local_date(instant, sensor.timezone) for instant in (assessment.start, assessment.end))
    return schedules.estimate(db, sensor, first, end - dt.timedelta(1)) if first < end else None


def _unusual(day: DayEstimate) -> UnusualDay:
    return UnusualDay(day.date, day.calendar_type, day.day_type)


def _days(indicators: SensorIndicators) -> list[SheetDay]:
    estimates = {day.date: day for day in indicators.estimate.days} if indicators.estimate else {}
    return [
        SheetDay(day.date, day.coverage.total, _levels(day, estimates.get(day.date), _slept([day])))
        for day in indicators.days
    ]


def _slept(days: list[Day]) -> bool:
    # A sensor that sent nothing all day was not merely asleep.
    return any(day.slept and day.coverage.total for day in days)


def _levels(measured: Any, estimate: Any, slept: bool) -> dict[str, Figure]:
    def figure(name: str) -> Figure:
        if measured and (level := getattr(measured, name)) is not None:
            return Figure("measured", level)
        if estimate and estimate.estimated and (level := getattr(estimate, name)) is not None:
            return Figure("estimated", level, getattr(estimate, f"{name}_low"), getattr(estimate, f"{name}_high"))
        return Figure("asleep" if slept else "missing")

    return {name: figure(name) for name in INDICATORS}


def _judgement(limit: SensorLimit, figure: Figure) -> Judgement:
    measured = [day.verdict for day in limit.days if day.level is not None]
    estimated = [day.verdict for day in limit.estimated.days if day.level is not None] if limit.estimated else []
    overall = {"measured": limit, "estimated": limit.estimated}.get(figure.basis)
    return Judgement(
        limit=limit.limit,
        figure=figure,
        verdict=overall.verdict if overall else "undetermined",
        measured_days={verdict: measured.count(verdict) for verdict in _WORST_FIRST},
        estimated_days={verdict: estimated.count(verdict) for verdict in _WORST_FIRST},
        days_without_figure=len(limit.days) - len(measured) - len(estimated),
    )
