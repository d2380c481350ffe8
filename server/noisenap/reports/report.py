"""The printable report."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from noisenap.clock import utc
from noisenap.errors import NotFound, TooLarge
from noisenap.levels.logbook import Logbook, Record, read_logbook
from noisenap.reports import charts
from noisenap.reports.savings import Saving, saving
from noisenap.reports.sheets import Sheet, chosen_dates, current_plan, read_sheet
from noisenap.reports.wording import environment
from noisenap.sensors import Sensor, list_sensors
from noisenap.store import Site
from noisenap_analysis.plans import Quality

MAX_SENSOR_DAYS = 400_000
MOST_CHARTED = 50
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

_TEMPLATES = environment()


@dataclass(frozen=True)
class Section:
    """One sensor's part. `quality` is its latest plan's, on days that the plan had not seen.

    `records` are those of the span, and the last of each kind before it.
    """

    sheet: Sheet
    quality: Quality | None
    records: list[Record]
    saving: Saving


@dataclass(frozen=True)
class Report:
    """`first` and `last` are both included, each on its sensor's clock. Over MOST_CHARTED sections have no days."""

    first: dt.date
    last: dt.date
    made_at: dt.datetime
    tag: str | None
    sections: list[Section]


def make_report(
    site: Site, ids: Sequence[str] | None, tag: str | None, first: dt.date | None, last: dt.date | None
) -> tuple[Report, dict[str, charts.SensorCharts]]:
    """Of the sensors that are named, or have the tag, or else of all; and their charts by id."""
    with site.database.read() as db:
        sensors = _chosen(list_sensors(db, ids=ids), ids, tag)
        first, last = chosen_dates(db, sensors, first, last, site.clock.now())
    if len(sensors) * ((last - first).days + 1) > MAX_SENSOR_DAYS:
        raise TooLarge(f"sensors times days is over {MAX_SENSOR_DAYS:,}; report on fewer, or a shorter span", "sensor")
    sections, drawn = [], {}
    for sensor in sensors:
        with site.database.read() as db:
            sheet, assessment = read_sheet(db, site, sensor, first, last)
            plan = current_plan(db, sensor)
            records = _records(read_logbook(db, sensor), assessment.start, assessment.end)
            saved = saving(db, site, sensor, assessment.start, assessment.end)
        if len(sensors) <= MOST_CHARTED:
            drawn[sensor.id] = charts.sensor_charts(sheet, assessment, plan and plan.plan)
        sections.append(Section(_trimmed(sheet, sensor.id in drawn), plan and plan.quality, records, saved))
    return Report(first, last, utc(site.clock.now()), tag, sections), drawn


def report_html(report: Report, drawn: dict[str, charts.SensorCharts]) -> str:
    """One page that needs no other file, no script and no network."""
    template = _TEMPLATES.get_template("report.html")
    return template.render(report=report, drawn=drawn, policy=_POLICY, version=version("noisenap"))


def report_headers(report: Report, download: bool = False) -> dict[str, str]:
    """What a browser may load for it, and the name to save it under."""
    subject = report.sections[0].sheet.sensor.id if len(report.sections) == 1 else "campus"
    disposition = "attachment" if download else "inline"
    name = f"noise-{subject}-{report.first}-{report.last}.html"
    return {"Content-Security-Policy": _POLICY, "Content-Disposition": f'{disposition}; filename="{name}"'}


def _chosen(sensors: list[Sensor], ids: Sequence[str] | None, tag: str | None) -> list[Sensor]:
    if unknown := set(ids or ()) - {sensor.id for sensor in sensors}:
        raise NotFound(f'there is no sensor "{min(unknown)}"; `noisenap sensor list` shows them', "sensor")
    if not (chosen := [sensor for sensor in sensors if tag is None or tag in sensor.tags]):
        raise NotFound(f'no sensor has the tag "{tag}"' if tag else "there is no sensor to report on yet", "tag")
    return chosen


def _records(logbook: Logbook, start: int, end: int) -> list[Record]:
    earlier = {one.kind: one for one in logbook.records if one.at.timestamp() < start and one.kind != "note"}
    return [one for one in logbook.records if one is earlier.get(one.kind) or start <= one.at.timestamp() < end]


def _trimmed(sheet: Sheet, keep_days: bool) -> Sheet:
    estimate = sheet.indicators.estimate
    indicators = replace(sheet.indicators, days=[], estimate=estimate and estimate.model_copy(update={"days": []}))
    return replace(sheet, indicators=indicators, days=sheet.days if keep_days else [])
