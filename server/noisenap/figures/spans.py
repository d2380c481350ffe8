"""The span that a request is about."""

import numpy as np
from sqlalchemy import Connection

from noisenap.levels import MAX_SPAN_DAYS, stored_span
from noisenap.levels.reading import read_hours
from noisenap.sensors import Sensor
from noisenap_analysis.errors import InputError
from noisenap_analysis.series.localtime import DAY_S, parse_instant


def parse_bounds(zone: str, since: str | None, until: str | None) -> tuple[int | None, int | None]:
    """`from` and `to` as a user types them."""
    start = parse_instant(since, zone, "from") if since else None
    end = parse_instant(until, zone, "to") if until else None
    if start is not None and end is not None and end <= start:
        raise InputError("`to` must be after `from`; it is exclusive, so one day runs to the next day's date", "to")
    return start, end


def resolve_span(db: Connection, sensor: Sensor, since: str | None, until: str | None, now: int) -> tuple[int, int]:
    """UTC seconds. A bound that is left out is the first or last stored minute, within the longest span."""
    start, end = parse_bounds(sensor.timezone, since, until)
    longest = MAX_SPAN_DAYS * DAY_S
    if start is None or end is None:
        first, last = _stored_minutes(db, sensor) or (now, now)
        end = max(last, start or 0) if end is None else end
        start = min(max(first, end - longest), end) if start is None else start
    if end - start > longest:
        raise InputError(f"the span is over {MAX_SPAN_DAYS:,} days; bring `from` and `to` closer", "from")
    return start, end


def _stored_minutes(db: Connection, sensor: Sensor) -> tuple[int, int] | None:
    if not (span := stored_span(db, sensor)):
        return None
    first, last = (np.flatnonzero(read_hours(db, sensor, at, at + 3600).leq) for at in (span[0], span[1] - 3600))
    return span[0] + 60 * int(first.min(initial=59)), span[1] - 3540 + 60 * int(last.max(initial=0))
