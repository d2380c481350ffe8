"""Several sensors over one span."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime

import numpy as np
from sqlalchemy import Connection

from noisenap.figures.indicators import described
from noisenap.levels.logbook import Setup
from noisenap.protocol import LATEST
from noisenap.schedules.assessments import assess_sensor
from noisenap.sensors import Sensor
from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators import DEFAULT_MIN_COVERAGE, Figures, Periods
from noisenap_analysis.indicators.assessment import listed
from noisenap_analysis.plans import SpanEstimate
from noisenap_analysis.series import Series, energy_mean, local_time
from noisenap_analysis.series.localtime import DAY_S

MAX_SENSOR_DAYS = 40_000


@dataclass(frozen=True)
class Compared(Figures):
    """`difference_db` is how much louder this sensor was than the first, over the `shared_hours` that both measured."""

    sensor: str
    name: str | None
    percentile_interval_s: int
    difference_db: float | None
    shared_hours: float
    setup: Setup
    estimate: SpanEstimate | None


@dataclass(frozen=True)
class Comparison:
    """Each sensor's periods are by its own clock."""

    start: datetime
    end: datetime
    items: list[Compared]


def compare_sensors(
    db: Connection,
    sensors: Sequence[Sensor],
    start: int,
    end: int,
    periods: Periods | None = None,
    min_coverage: float = DEFAULT_MIN_COVERAGE,
    now: int = LATEST,
) -> Comparison:
    """The sensors' figures side by side, in the order given."""
    if len(sensors) * (end - start) > MAX_SENSOR_DAYS * DAY_S:
        raise InputError(f"sensors times days is over {MAX_SENSOR_DAYS:,}; compare fewer, or a shorter span", "sensor")
    items, reference = [], None
    for sensor in sensors:
        assessment, logbook = assess_sensor(db, sensor, start, end, periods, min_coverage)
        reference = assessment.series if reference is None else reference
        figures = described(db, sensor, assessment, logbook, now=now)
        difference_db, shared_hours = _difference(assessment.series, reference)
        items.append(
            Compared(
                **{field.name: getattr(figures, field.name) for field in fields(Figures)},
                sensor=sensor.id,
                name=sensor.name,
                percentile_interval_s=figures.percentile_interval_s,
                difference_db=difference_db,
                shared_hours=shared_hours,
                setup=figures.setup,
                estimate=figures.estimate.span if figures.estimate else None,
            )
        )
    return Comparison(local_time(start, sensors[0].timezone), local_time(end, sensors[0].timezone), items)


def _difference(series: Series, reference: Series) -> list[float]:
    step = math.lcm(series.step, reference.step)
    coarser = max(series, reference, key=lambda one: one.step)
    edges = np.arange(coarser.start, coarser.end + 1, step)
    (own_db, own_s), (other_db, other_s) = series.means(edges), reference.means(edges)
    # An hour that one sensor half slept through is not the same time as the other's whole hour.
    shared = np.minimum(own_s, other_s) >= 0.9 * step
    return listed([energy_mean(own_db[shared]) - energy_mean(other_db[shared]), shared.sum() * step / 3600])
