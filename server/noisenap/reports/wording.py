"""Templates, and how they spell figures and times."""

import datetime as dt

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from noisenap_analysis.files.tables import counted
from noisenap_analysis.series import zone_info

DAY_TYPE_NAMES = {"working": "Working day", "saturday": "Saturday", "holiday": "Sunday or holiday"}
NO_FIGURE = "\N{EN DASH}"


def environment(*packages: str) -> Environment:
    """The report's templates and those of the packages. Everything that they print is escaped."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in ("noisenap.reports", *packages)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "number": number,
        "percent": percent,
        "date": date,
        "moment": moment,
        "clock": clock,
        "counted": counted,
        "sentence": sentence,
    }
    templates.globals["DAY_TYPE_NAMES"] = DAY_TYPE_NAMES
    return templates


def number(value: float | None, decimals: int = 1) -> str:
    return NO_FIGURE if value is None else f"{value:,.{decimals}f}"


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def date(day: dt.date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def moment(at: dt.datetime, zone: str) -> str:
    """On that zone's clock."""
    local = at.astimezone(zone_info(zone))
    return f"{local.day} {local:%b %Y, %H:%M}"


def clock(at: dt.datetime, zone: str) -> str:
    """A time that is not far off, on that zone's clock."""
    return f"{at.astimezone(zone_info(zone)):%a %H:%M}"


def sentence(text: str) -> str:
    """A service's message as it stands on a page."""
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
