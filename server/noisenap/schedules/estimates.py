"""What a sleeping sensor's days were like. They are worked out when asked for, and never stored among the readings."""

import math
from datetime import date, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from noisenap.levels import MAX_SPAN_DAYS
from noisenap.protocol import LATEST
from noisenap.schedules.assessments import assess_sensor
from noisenap.schedules.history import read_dates, stored_dates
from noisenap.schedules.plans import plans_between
from noisenap.schedules.states import LatestDay
from noisenap.schedules.watch_dates import watched_dates
from noisenap.schedules.wire import DateSpan
from noisenap.sensors import Sensor
from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import summarise
from noisenap_analysis.plans import CONTEXT_DAYS, DayEstimate, Plan, SpanEstimate, estimate_days, estimate_span_and_days
from noisenap_analysis.series import Series, day_start, local_date


class Estimates(BaseModel):
    """Each day and the whole span, with 90% intervals. Measured time counts as measured; a model fills the rest."""

    provisional: bool = Field(description="Some rest on a model that was not learnt by this sensor")
    span: SpanEstimate
    unusual_days: list[date] = Field(description="Those that sounded unlike their calendar type")
    days: list[DayEstimate]


def estimate(db: Connection, sensor: Sensor, first: date, last: date, now: int = LATEST) -> Estimates | None:
    """Local dates, both included, from the first level to the last; one that is not over by `now` is not forecast.

    None if there is no model or no level for them.
    """
    if not 0 <= (last - first).days <= MAX_SPAN_DAYS + 1:
        raise InputError(f"ask for 1 to {MAX_SPAN_DAYS} days, with `from` before `to`", "to")
    if (stored := stored_dates(db, sensor)) is None:
        return None
    first, last = max(first, stored[0]), min(last, stored[1], local_date(now, sensor.timezone) - timedelta(days=1))
    if last < first or (known := _evidence(db, sensor, first, last)) is None:
        return None
    (plans, series, unfit), watched = known, watched_dates(db, sensor)
    span, days = estimate_span_and_days(
        plans, series, first, last, sensor.day_calendar, sensor.day_periods, watched, unfit
    )
    return Estimates(
        provisional=any(plan.provisional for _, plan in plans),
        span=span,
        unusual_days=[day.date for day in days if day.unusual],
        days=days,
    )


def day_lden(db: Connection, sensor: Sensor, day: date) -> LatestDay | None:
    """Measured if it can be, and otherwise estimated, unless nothing of it was heard."""
    start, end = (day_start(day + timedelta(days), sensor.timezone) for days in (0, 1))
    assessment, _ = assess_sensor(db, sensor, start, end)
    [measured] = summarise(assessment).days
    if (lden := measured.lden) is not None:
        return LatestDay(date=day, lden=lden, lden_low=lden, lden_high=lden, estimated=False)
    if measured.coverage.total and (known := _evidence(db, sensor, day, day)):
        plans, series, unfit = known
        [found] = estimate_days(plans, series, day, day, sensor.day_calendar, sensor.day_periods, unfit)
        if found.lden is not None:
            return LatestDay.model_validate(found, from_attributes=True)
    return None


def _evidence(
    db: Connection, sensor: Sensor, first: date, last: date
) -> tuple[list[tuple[date, Plan]], Series, list[DateSpan]] | None:
    plans, unfit = plans_between(db, sensor, first, last)
    if not plans:
        return None
    context = timedelta(days=CONTEXT_DAYS)
    block_minutes = math.gcd(*(plan.block_minutes for _, plan in plans))
    return plans, read_dates(db, sensor, first - context, last + context, block_minutes, spread=True), unfit
