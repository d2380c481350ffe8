"""Where a chart's marks go. templates/charts.html turns them into SVG."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from noisenap.reports.axes import Axis, date_axis, hour_axis, line, number_axis
from noisenap.reports.sheets import Sheet, SheetDay
from noisenap_analysis.indicators import Assessment, find_profiles
from noisenap_analysis.indicators.assessment import listed
from noisenap_analysis.plans import Plan
from noisenap_analysis.series import daily_curves
from noisenap_analysis.series.localtime import DAY_S, wall_blocks

# They darken steadily, so they keep their order for every kind of colour vision and in grey print.
HEAT_COLOURS = ("#fdf0a9", "#fdd38a", "#fdac6e", "#f8825d", "#e55264", "#bc3978", "#8c2981", "#5c167f", "#2a115c")

Curves = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class DailyChart:
    """One indicator, day by day."""

    x: Axis
    y: Axis
    indicator: str
    limit_db: float | None
    days: list[SheetDay]


@dataclass(frozen=True)
class HeatMap:
    """Paths in days across and blocks down. `cells` has each date's blocks: a level, or why there is none."""

    x: Axis
    y: Axis
    first: dt.date
    bands: list[tuple[str, int, str]]
    asleep: str
    to_come: str
    cells: list[list[float | str]]


@dataclass(frozen=True)
class CurveChart:
    """A path for each type of day, as measured and as a plan's model has it."""

    x: Axis
    y: Axis
    measured: dict[str, str]
    modelled: dict[str, str]


@dataclass(frozen=True)
class SensorCharts:
    """What the report and the sensor's page both show."""

    daily: list[DailyChart]
    heat: HeatMap
    curves: CurveChart


def sensor_charts(sheet: Sheet, assessment: Assessment, plan: Plan | None) -> SensorCharts:
    """A daily chart for each limit, and the model's curves only where sleep left the measured ones with gaps."""
    limits = {"lden": None} | {one.limit.indicator: one.limit.db for one in sheet.judgements}
    modelled = plan.day_type_curves if plan and sheet.asleep_share else {}
    return SensorCharts(
        [daily_chart(sheet.days, indicator, limit_db) for indicator, limit_db in limits.items()],
        _heat_map(assessment),
        curve_chart(measured_curves(sheet, assessment), modelled),
    )


def measured_curves(sheet: Sheet, assessment: Assessment) -> Curves:
    """By day type."""
    profiles = find_profiles(assessment, sheet.sensor.day_calendar, _block_minutes(assessment))
    return {one.name: one.leq for one in profiles.daily}


def curve_chart(measured: Curves, modelled: Curves) -> CurveChart:
    """Each curve has one level for every block of the day. Beside a model's curves, measured ones are dots."""
    x = hour_axis()
    y = number_axis("Leq, dB(A)", [level for curve in (*measured.values(), *modelled.values()) for level in curve])

    def paths(curves: Curves, joined: bool) -> dict[str, str]:
        return {
            name: line(x, y, [((block + 0.5) * 24 / len(curve), level) for block, level in enumerate(curve)], joined)
            for name, curve in curves.items()
            if any(level is not None for level in curve)
        }

    return CurveChart(x, y, paths(measured, not modelled), paths(modelled, True))


def daily_chart(days: list[SheetDay], indicator: str, limit_db: float | None) -> DailyChart:
    """Its axis takes in the intervals and the limit."""
    figures = [day.levels[indicator] for day in days]
    values = [limit_db, *(value for one in figures for value in (one.level, one.low, one.high))]
    y = number_axis(f"{indicator.capitalize()}, dB(A)", values)
    return DailyChart(date_axis(days[0].date, len(days)), y, indicator, limit_db, days)


def _block_minutes(assessment: Assessment) -> int:
    # Whole hours would show a block of 30 minutes as twice what was measured.
    return 60 if 1800 % assessment.series.step else 30


def _heat_map(assessment: Assessment) -> HeatMap:
    series, table = assessment.series, assessment.table
    curves = daily_curves(series, _block_minutes(assessment))
    shape, block_s = (len(table.dates), curves.leq_db.shape[1]), curves.block_minutes * 60
    leq_db, slept = np.full(shape, np.nan), np.zeros(shape, dtype=np.bool_)
    leq_db[: len(curves)] = curves.leq_db
    edges, walls = wall_blocks(assessment.start, assessment.end, series.zone, block_s)
    blocks = (walls - table.dates[0].astype(np.int64) * DAY_S) // block_s
    slept.flat[blocks[assessment.slept(edges)]] = True
    heard = ~np.isnan(leq_db)
    asleep = slept & ~heard
    to_come = ~heard & (np.arange(heard.size).reshape(shape) > blocks.max())
    reasons = np.select([asleep, to_come], ["asleep", "still to come"], "missing")

    quiet_db, loud_db = np.percentile(leq_db[heard], [1, 99]) if heard.any() else (40, 70)
    band_db = max(math.ceil((loud_db - quiet_db) / (len(HEAT_COLOURS) - 1)), 1)
    lowest_db = int(quiet_db // band_db * band_db)
    bands = np.clip((leq_db - lowest_db) // band_db, 0, len(HEAT_COLOURS) - 1)

    def path(cells: np.ndarray) -> str:
        changes = np.argwhere(np.diff(cells, prepend=False, append=False)).reshape(-1, 4).tolist()
        return "".join(f"M{day}.5 {since}V{until}" for day, since, _, until in changes)

    return HeatMap(
        date_axis(table.dates[0].item(), len(table.dates)),
        hour_axis(vertical=True),
        table.dates[0].item(),
        [(colour, lowest_db + band * band_db, path(bands == band)) for band, colour in enumerate(HEAT_COLOURS)],
        path(asleep),
        path(to_come),
        np.where(heard, np.array(listed(leq_db, 1), dtype=object), reasons).tolist(),
    )
