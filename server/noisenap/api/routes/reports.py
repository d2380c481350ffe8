"""The printable report."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from noisenap.api.context import CurrentSite
from noisenap.reports import Report, make_report, report_headers, report_html
from noisenap.schedules.watches import Day
from noisenap.sensors.models import ID_PATTERN, Line

router = APIRouter(tags=["reports"])

SensorIds = list[Annotated[str, Field(pattern=ID_PATTERN)]]


@router.get("/report", response_model=Report, responses={200: {"content": {"text/html": {}}}})
def report(
    site: CurrentSite,
    sensor: Annotated[SensorIds | None, Query(description="Repeat it for each sensor. Default: all.")] = None,
    tag: Annotated[Line | None, Query(description="Only sensors with this tag.")] = None,
    first: Annotated[
        Day | None, Query(alias="from", description="A local date; by default 30 days before `to`.")
    ] = None,
    end: Annotated[Day | None, Query(alias="to", description="Exclusive; by default, after the last level.")] = None,
    form: Annotated[Literal["html", "json"], Query(alias="format")] = "html",
) -> Report | Response:
    """Indicators against limits, coverage, estimates, exclusions, records and energy, as one self-contained page."""
    made, drawn = make_report(site, sensor, tag, first, end and end - timedelta(1))
    if form == "json":
        return made
    return HTMLResponse(report_html(made, drawn), headers=report_headers(made))
