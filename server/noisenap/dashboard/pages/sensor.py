"""One sensor's levels and indicators."""

from datetime import timedelta

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import Connection

from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.api.spans import AskedSpan
from noisenap.dashboard.assets import plotly_style_ids
from noisenap.dashboard.rendering import OptionalDay, page, page_router
from noisenap.dashboard.rows import Row, read_rows
from noisenap.dashboard.trace import daily_trace, fine_trace
from noisenap.errors import NotFound
from noisenap.figures import assess_sensor
from noisenap.reports.charts import sensor_charts
from noisenap.reports.sheets import chosen_dates, current_plan, lived_span, read_sheet
from noisenap.schedules.history import stored_dates
from noisenap.sensors import Sensor
from noisenap.store import Site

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
        traces={"fine": fine_trace(assessment), "days": daily_trace(assessment, sheet.days)},
        plotly_style_ids=plotly_style_ids(),
    )


@router.get("/trace")
def trace(site: CurrentSite, sensor: CurrentSensor, span: AskedSpan) -> Response:
    """What the chart of levels asks for when it is zoomed."""
    with site.database.read() as db:
        assessment, _ = assess_sensor(db, sensor, *lived_span(db, site, sensor, *span))
    return JSONResponse(fine_trace(assessment))


def heading(db: Connection, site: Site, sensor: Sensor) -> Row:
    """What stands above each of a sensor's pages."""
    if rows := read_rows(db, [sensor], site.clock.now()):
        return rows[0]
    raise NotFound(f'the sensor "{sensor.id}" has just been deleted', "id")
