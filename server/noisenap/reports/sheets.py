"""One sensor's figures over a span, each marked as measured or estimated."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from noisenap import schedules
from noisenap.errors import Conflict
from noisenap.figures import SensorIndicators, SensorLimit, assess_sensor, sensor_limits
from noisenap.figures.indicators import described
from noisenap.levels import MAX_SPAN_DAYS, stored_span
from noisenap.schedules.history import stored_dates
from noisenap.schedules.plans import current_plan_id
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import Assessment, Coverage, Limit
from noisenap_analysis.indicators.limits import INDICATORS, Verdict
from noisenap_analysis.indicators.summary import measured_share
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
    """A local date. `sounded_like` is set where that differs from its `calendar_type`."""

    date: dt.date
    coverage: float
    levels: dict[str, Figure]
    calendar_type: str | None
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
    """`coverage`, `asleep_share` and `missing_share` add up to the span; excluded and stuck time is missing."""

    sensor: Sensor
    levels: dict[str, Figure]
    judgements: list[Judgement]
    own_limits: bool
    coverage: Coverage
    asleep_share: float
    missing_share: float
    days: list[SheetDay]
    indicators: SensorIndicators

    @property
    def verdict(self) -> Verdict:
        """The worst against any of its limits."""
        return min((one.verdict for one in self.judgements), key=_WORST_FIRST.index)


def chosen_dates(
    db: Connection, sensors: Iterable[Sensor], first: dt.date | None, last: dt.date | None, now: int
) -> tuple[dt.date, dt.date]:
    """Both included. Those left out make the last DEFAULT_DAYS that have levels."""
    if first is None or last is None:
        stored = [dates for sensor in sensors if (dates := stored_dates(db, sensor))] or [(local_date(now, "UTC"),) * 2]
        last = last or max(first or dt.date.min, *(dates[1] for dates in stored))
        earliest = min(last, *(dates[0] for dates in stored))
        first = first or max(earliest, last - dt.timedelta(DEFAULT_DAYS - 1))
    if last < first:
        raise InputError(f"the span starts on {first}, after its last date, {last}", "to")
    if (last - first).days >= MAX_SPAN_DAYS:
        raise InputError(f"the span is over {MAX_SPAN_DAYS:,} days; choose dates that are closer", "from")
    return first, last


def lived_span(db: Connection, site: Site, sensor: Sensor, start: int, end: int) -> tuple[int, int]:
    """The span without its future, which is neither missing nor to be estimated."""
    stored = stored_span(db, sensor)
    # The last stored hour may have just begun.
    now = max(schedules.read_state(db, site, sensor).now, stored[1] - 3600 if stored else 0) // 60 * 60
    if start > now:
        raise Conflict(f'that span has not begun on the clock of "{sensor.id}"; choose earlier dates', "from")
    return start, max(min(end, now), start + 60)


def read_sheet(db: Connection, site: Site, sensor: Sensor, first: dt.date, last: dt.date) -> tuple[Sheet, Assessment]:
    """Local dates, both included; and the levels that the sheet rests on."""
    edges = (day_start(day, sensor.timezone) for day in (first, last + dt.timedelta(1)))
    assessment, logbook = assess_sensor(db, sensor, *lived_span(db, site, sensor, *edges))
    indicators = described(db, sensor, assessment, logbook)
    span = indicators.estimate and indicators.estimate.span
    slept = any(day.slept for day in indicators.days)
    # The days that were measured in full are no fair sample of a span that also has estimated ones.
    levels = _levels(None if span and span.estimated else indicators, span, slept)
    coverage = measured_share(assessment)
    asleep = 0.0 if assessment.asleep is None else round(float(assessment.asleep.mean()), 4)
    sheet = Sheet(
        sensor=sensor,
        levels=levels,
        judgements=[_judgement(one, levels[one.limit.indicator]) for one in sensor_limits(sensor, indicators)],
        own_limits=bool(sensor.limits),
        coverage=coverage,
        asleep_share=asleep,
        missing_share=round(max(1 - coverage.total - asleep, 0.0), 4),
        days=sheet_days(indicators),
        indicators=indicators,
    )
    return sheet, assessment


def sheet_days(indicators: SensorIndicators) -> list[SheetDay]:
    """Each figure as measured where it was, and otherwise as estimated."""
    estimates = {day.date: day for day in indicators.estimate.days} if indicators.estimate else {}
    days = []
    for day in indicators.days:
        estimate = estimates.get(day.date)
        types = (estimate.calendar_type, estimate.day_type) if estimate and estimate.unusual else (None, None)
        days.append(SheetDay(day.date, day.coverage.total, _levels(day, estimate, day.slept), *types))
    return days


def current_plan(db: Connection, sensor: Sensor) -> schedules.StoredPlan | None:
    """The plan whose model estimates the sensor's coming days."""
    plan_id = current_plan_id(db, sensor)
    return schedules.get_plan(db, plan_id) if plan_id else None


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
