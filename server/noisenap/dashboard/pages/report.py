"""Asking for a report."""

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from noisenap.api.context import CurrentSite
from noisenap.dashboard.rendering import OptionalDay, page, page_router
from noisenap.reports import make_report, report_headers, report_html
from noisenap.sensors import list_sensors
from noisenap.sensors.models import Line

router = page_router("/report")


@router.get("")
def form(request: Request, site: CurrentSite) -> Response:
    with site.database.read() as db:
        sensors = list_sensors(db)
    tags = sorted({tag for sensor in sensors for tag in sensor.tags})
    return page(request, "report_form", sensors=sensors, tags=tags)


@router.get("/view")
def view(
    site: CurrentSite,
    sensor: Line = "",
    tag: Line = "",
    first: OptionalDay = None,
    last: OptionalDay = None,
    download: bool = False,
) -> Response:
    """The API's report, asked for as a form asks: with blanks, and with the last date included."""
    report, drawn = make_report(site, [sensor] if sensor else None, tag or None, first, last)
    return HTMLResponse(
        report_html(report, drawn), headers=report_headers(report, download) | {"Cache-Control": "no-store"}
    )
