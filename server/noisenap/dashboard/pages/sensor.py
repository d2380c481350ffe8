"""One sensor's levels and indicators."""

from datetime import timedelta

from fastapi import Request, Response
from sqlalchemy import Connection

from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.api.spans import AskedSpan
from noisenap.dashboard.rendering import OptionalDay, page, page_router
from noisenap.dashboard.rows import Row, read_rows
from noisenap.dashboard.trace import level_trace
from noisenap.errors import NotFound
from noisenap.reports.charts import sensor_charts
from noisenap.reports.sheets import chosen_dates, current_plan, read_sheet
from noisenap.schedules.history import stored_dates
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.series import local_date

router = page_router("/sensors/{id}")


@router.get("")
def levels(
    request: Request, site: CurrentSite, sensor: CurrentSensor, first: OptionalDay = None, last: OptionalDay = None
) -> Response:
    with site.database.read() as db:
        row = heading(db, site, sensor)
        if (stored := stored_dates(db, sensor)) is None:
            return page(request, "no_levels", row=row)
        first, last = chosen_dates(db, [sensor], first, last, site.clock.now())
        sheet, assessment = read_sheet(db, site, sensor, first, last)
        plan = current_plan(db, sensor)
    return page(
        request,
        "sensor",
        row=row,
        first=first,
        last=last,
        end=last + timedelta(1),
        presets={days: (stored[1] - timedelta(days - 1), stored[1]) for days in (7, 30, 90, 365)},
        sheet=sheet,
        quality=plan and plan.quality,
        drawn=sensor_charts(sheet, assessment, plan and plan.plan),
        trace=level_trace(sheet, assessment, assessment.start, assessment.end),
    )


@router.get("/trace")
def trace(request: Request, site: CurrentSite, sensor: CurrentSensor, span: AskedSpan) -> Response:
    """What the chart of levels asks for when it is zoomed."""
    with site.database.read() as db:
        first, last = (local_date(instant, sensor.timezone) for instant in (span[0], span[1] - 1))
        sheet, assessment = read_sheet(db, site, sensor, *chosen_dates(db, [sensor], first, last, site.clock.now()))
    return page(request, "trace", trace=level_trace(sheet, assessment, *span))


def heading(db: Connection, site: Site, sensor: Sensor) -> Row:
    """What stands above each of a sensor's pages."""
    if rows := read_rows(db, [sensor], site.clock.now()):
        return rows[0]
    raise NotFound(f'the sensor "{sensor.id}" has just been deleted', "id")
