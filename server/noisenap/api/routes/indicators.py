"""Indicators, profiles, events, limits and comparisons."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from noisenap import figures
from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.api.paging import Limit, Page, next_page
from noisenap.api.spans import AskedPeriods, AskedSpan, From, MinCoverage, To
from noisenap.figures import Comparison, SensorIndicators, SensorLimit
from noisenap.sensors import get_sensor
from noisenap_analysis.indicators import (
    DEFAULT_MIN_COVERAGE,
    Events,
    Profiles,
    find_events,
    find_profiles,
    parse_limits,
)
from noisenap_analysis.indicators.events import Trigger

router = APIRouter(tags=["indicators"])

_FIGURES = {
    "leq": 66.9,
    "lday": 69.6,
    "levening": 64.1,
    "lnight": 54.3,
    "lden": 68.5,
    "lmax": 91.2,
    "highest_leq": 78.4,
    "l10": 71.0,
    "l50": 63.2,
    "l90": 48.9,
    "coverage": {"total": 0.99, "day": 1, "evening": 1, "night": 0.97},
}
_EXAMPLE: dict[str, Any] = {
    **_FIGURES,
    "start": "2026-03-02T00:00:00+01:00",
    "end": "2026-03-03T00:00:00+01:00",
    "timezone": "Europe/Madrid",
    "periods": {"day": 7, "evening": 19, "night": 23},
    "min_coverage": 0.5,
    "percentile_interval_s": 60,
    "days_measured": 1,
    "stuck": [],
    "days": [{**_FIGURES, "date": "2026-03-02", "slept": False}],
    "sensor": "library",
    "setup": {"height_m": 4},
    "records": [],
    "exclusions": [],
}


@dataclass(frozen=True)
class EventPage(Events):
    """Events, and the path and query of the next page of them."""

    next: str | None


@router.get("/sensors/{id}/indicators", responses={200: {"content": {"application/json": {"example": _EXAMPLE}}}})
def get_indicators(
    site: CurrentSite,
    sensor: CurrentSensor,
    span: AskedSpan,
    periods: AskedPeriods,
    min_coverage: MinCoverage = DEFAULT_MIN_COVERAGE,
    estimate: Annotated[bool, Query(description="Whether to estimate the days that were slept through.")] = True,
) -> SensorIndicators:
    """Leq, Lday, Levening, Lnight, Lden, Lmax and percentiles, for the span and for each local date."""
    with site.database.read() as db:
        return figures.sensor_indicators(db, sensor, *span, periods, min_coverage, estimate, site.clock.now())


@router.get("/sensors/{id}/profiles")
def get_profiles(
    site: CurrentSite,
    sensor: CurrentSensor,
    span: AskedSpan,
    block_minutes: Annotated[int, Query(ge=5, le=240, examples=[30])] = 60,
    min_coverage: MinCoverage = DEFAULT_MIN_COVERAGE,
) -> Profiles:
    """The typical day of each day type and of each weekday, from measured time only."""
    with site.database.read() as db:
        assessment, _ = figures.assess_sensor(db, sensor, *span, min_coverage=min_coverage)
    return find_profiles(assessment, sensor.day_calendar, block_minutes)


@router.get("/sensors/{id}/events")
def list_events(
    request: Request,
    site: CurrentSite,
    sensor: CurrentSensor,
    span: AskedSpan,
    periods: AskedPeriods,
    threshold: Annotated[float, Query(ge=10, le=150, description="In dB(A).", examples=[70])],
    trigger: Trigger = "leq",
    min_duration_s: Annotated[int, Query(ge=0, le=10**7)] = 0,
    offset: Annotated[int, Query(ge=0, le=10**8, description="Events to skip; `next` sets it.")] = 0,
    limit: Limit = 1000,
) -> EventPage:
    """Spells above a threshold, in measured time only."""
    with site.database.read() as db:
        assessment, _ = figures.assess_sensor(db, sensor, *span, periods)
    events = find_events(assessment, threshold, trigger, min_duration_s, slice(offset, offset + limit))
    more = (events.count or 0) > offset + limit
    return EventPage(**vars(events), next=next_page(request, offset=offset + limit) if more else None)


@router.get("/sensors/{id}/limits")
def list_limits(
    site: CurrentSite,
    sensor: CurrentSensor,
    span: AskedSpan,
    periods: AskedPeriods,
    against: Annotated[
        str | None,
        Query(
            max_length=200,
            description="who-road, who-rail, who-aircraft, or limits. Default: the sensor's own, or else who-road.",
            examples=["lden=65,lnight=55"],
        ),
    ] = None,
    tolerance: Annotated[float | None, Query(ge=0, le=20, description="In dB. Default: the meter's record.")] = None,
    min_coverage: MinCoverage = DEFAULT_MIN_COVERAGE,
) -> Page[SensorLimit]:
    """Days above, below or undetermined against each limit."""
    limits = parse_limits(against, "against") if against else ()
    with site.database.read() as db:
        found = figures.sensor_indicators(db, sensor, *span, periods, min_coverage, now=site.clock.now())
    return Page(items=figures.sensor_limits(sensor, found, limits, tolerance), next=None)


@router.get("/compare")
def compare_sensors(
    site: CurrentSite,
    sensor: Annotated[list[str], Query(min_length=1, max_length=100, description="Repeat it for each sensor.")],
    periods: AskedPeriods,
    since: From = None,
    until: To = None,
    min_coverage: MinCoverage = DEFAULT_MIN_COVERAGE,
) -> Comparison:
    """Sensors side by side. The first is the reference, and gives the span its zone and its default bounds."""
    with site.database.read() as db:
        sensors = [get_sensor(db, sensor_id) for sensor_id in sensor]
        span = figures.resolve_span(db, sensors[0], since, until, site.clock.now())
        return figures.compare_sensors(db, sensors, *span, periods, min_coverage, site.clock.now())
