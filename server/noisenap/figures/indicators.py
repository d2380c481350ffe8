"""A sensor's indicators, with what a reader of them needs to know."""

from dataclasses import dataclass
from datetime import date
from statistics import fmean

from sqlalchemy import Connection

from noisenap.levels.logbook import Exclusion, Logbook, Record, Setup
from noisenap.protocol import LATEST
from noisenap.schedules import Estimates, estimate
from noisenap.schedules.assessments import assess_sensor
from noisenap.sensors import Sensor
from noisenap_analysis.indicators import DEFAULT_MIN_COVERAGE, Assessment, Indicators, Periods, summarise
from noisenap_analysis.plans.estimates import FIGURES
from noisenap_analysis.series import day_start


@dataclass(frozen=True)
class SensorIndicators(Indicators):
    """Measured figures only. Where the sensor slept they are null, and `estimate` has levels with their intervals.

    `records` and `exclusions` are those that bear on the span; `setup` is as at its end.
    """

    sensor: str
    setup: Setup
    records: list[Record]
    exclusions: list[Exclusion]
    estimate: Estimates | None


def sensor_indicators(
    db: Connection,
    sensor: Sensor,
    start: int,
    end: int,
    periods: Periods | None = None,
    min_coverage: float = DEFAULT_MIN_COVERAGE,
    with_estimate: bool = True,
    now: int = LATEST,
) -> SensorIndicators:
    """The figures of `[start, end)` and of each local date in it. Only dates that are over by `now` are estimated."""
    return described(db, sensor, *assess_sensor(db, sensor, start, end, periods, min_coverage), with_estimate, now)


def described(
    db: Connection,
    sensor: Sensor,
    assessment: Assessment,
    logbook: Logbook,
    with_estimate: bool = True,
    now: int = LATEST,
) -> SensorIndicators:
    """The same for a span that `assess_sensor` has read."""
    measured = summarise(assessment)
    # Estimates are of whole dates, and by the periods that the sensor's model was checked on.
    whole = [day.date for day in measured.days]
    if assessment.start > day_start(whole[0], sensor.timezone):
        whole = whole[1:]
    if assessment.end < assessment.table.day_edges[-1]:
        whole = whole[:-1]
    wanted = with_estimate and whole and assessment.table.slept.any() and assessment.periods == sensor.day_periods
    estimates = estimate(db, sensor, whole[0], whole[-1], now) if wanted else None
    entries = logbook.touching(assessment.start, assessment.end)
    return SensorIndicators(
        **vars(measured),
        sensor=sensor.id,
        setup=logbook.setup_before(assessment.end),
        records=entries.records,
        exclusions=entries.exclusions,
        estimate=estimates and _standing_for(estimates, whole, measured),
    )


def _standing_for(estimates: Estimates, whole: list[date], measured: Indicators) -> Estimates:
    """Dates before the first level and after the last are unknown too, and a span with too many has no figures."""
    span = estimates.span
    known = span.measured_days + span.estimated_days
    figures = span.model_dump(include=set(FIGURES)) if known >= measured.min_coverage * len(measured.days) else {}
    coverage = round(fmean(day.coverage.total for day in measured.days if whole[0] <= day.date <= whole[-1]), 4)
    dates = {"first": whole[0], "last": whole[-1], "unknown_days": len(whole) - known, "coverage": coverage}
    return estimates.model_copy(update={"span": span.model_copy(update=dict.fromkeys(FIGURES) | figures | dates)})
