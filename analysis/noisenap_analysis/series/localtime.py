"""Instants are integer UTC seconds; this maps them to a zone's wall time and back."""

import re
from bisect import bisect_left
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError

DAY_S = 86_400
_MONDAY = 4 * DAY_S
_SCAN_S = 512 * DAY_S


def zone_info(zone: str) -> ZoneInfo:
    """The IANA zone of that name."""
    try:
        return ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f'"{zone}" is not a time zone; use an IANA name such as Europe/Madrid', "timezone") from None


def day_start(day: date, zone: str) -> int:
    """The first instant of a local date."""
    return int(datetime(day.year, day.month, day.day, tzinfo=zone_info(zone)).timestamp())


def local_date(instant: int, zone: str) -> date:
    """The date on the zone's wall calendar."""
    return datetime.fromtimestamp(instant, zone_info(zone)).date()


def offset_changes(zone: str, start: int, end: int) -> list[tuple[int, int]]:
    """`(from, UTC offset in seconds)` at `start`, and at each clock change after it up to `end`."""
    changes = [(start, _offset(start, zone_info(zone)))]
    for scan in range(start // _SCAN_S, end // _SCAN_S + 1):
        changes += [change for change in _scan(zone, scan) if start < change[0] <= end]
    return changes


def local_seconds(instants: NDArray[np.int64], zone: str) -> NDArray[np.int64]:
    """Wall time as seconds since the local 1970-01-01 00:00, for instants in rising order."""
    if len(instants) == 0:
        return instants
    starts, offsets = np.array(offset_changes(zone, int(instants[0]), int(instants[-1]))).T
    return instants + np.repeat(offsets, np.diff(np.searchsorted(instants, starts), append=len(instants)))


def local_time(instant: int, zone: str) -> datetime:
    """An instant on the zone's clock, with its UTC offset fixed so that it compares and subtracts as an instant."""
    return datetime.fromtimestamp(instant, timezone(timedelta(seconds=_offset(instant, zone_info(zone)))))


def local_times(instants: NDArray[np.int64], zone: str) -> list[datetime]:
    """`local_time` of many instants in rising order."""
    offsets = (local_seconds(instants, zone) - instants).tolist()
    clocks = {offset: timezone(timedelta(seconds=offset)) for offset in set(offsets)}
    return list(map(datetime.fromtimestamp, instants.tolist(), map(clocks.get, offsets)))


def parse_instant(text: str, zone: str, field: str) -> int:
    """ISO 8601 or Unix seconds, as a user types them. A date or a time without an offset is on the zone's clock."""
    text = text.strip()
    try:
        if re.fullmatch(r"[0-9]{9,10}|0", text):
            return int(text)
        # A "+" that is not escaped in a URL arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text))
        if 1970 <= moment.year <= 2199:
            return int((moment if moment.tzinfo else moment.replace(tzinfo=zone_info(zone))).timestamp())
    except ValueError:
        pass
    raise InputError(f'"{text[:60]}" is not a time from 1970 to 2199; write 2026-03-01 or 2026-03-01T07:00', field)


def parse_span(text: str, zone: str, field: str) -> tuple[int, int]:
    """`START/END`, each as `parse_instant` reads it."""
    if text.count("/") != 1:
        raise InputError(f'"{text}" is not a span; write 2026-03-01T09:00/2026-03-01T10:30', field)
    start, end = (parse_instant(part, zone, field) for part in text.split("/"))
    if end <= start:
        raise InputError(f'the span "{text}" must end after it starts', field)
    return start, end


def wall_blocks(start: int, end: int, zone: str, block_s: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Cut `[start, end)` wherever the wall clock reaches a multiple of `block_s`, counted from a Monday's midnight.

    Gives the edges in UTC, `start` and `end` among them, and the wall time at which each piece's block starts. An hour
    that the clocks repeat is two pieces; a day with a clock change is one.
    """
    changes = offset_changes(zone, start, end - 1)
    cuts, walls = [], []
    for (since, offset), (until, _) in zip(changes, [*changes[1:], (end, 0)], strict=True):
        first = since + offset - (since + offset - _MONDAY) % block_s
        walls.append(np.arange(first, until + offset if until > since else first, block_s))
        cuts.append(np.maximum(walls[-1] - offset, since))
    edges, wall = np.concatenate(cuts), np.concatenate(walls)
    if block_s > 3600:
        new = np.diff(wall, prepend=wall[:1] - 1) != 0
        edges, wall = edges[new], wall[new]
    return np.append(edges, end), wall


def _offset(instant: int, zone: ZoneInfo) -> int:
    offset = datetime.fromtimestamp(instant, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


@lru_cache(maxsize=4096)
def _scan(zone: str, scan: int) -> tuple[tuple[int, int], ...]:
    # zoneinfo does not list its transitions, so look once a day and bisect the days that differ.
    info = zone_info(zone)
    changes = []
    before = _offset(scan * _SCAN_S - 1, info)
    for day in range(scan * _SCAN_S, (scan + 1) * _SCAN_S, DAY_S):
        after = _offset(day + DAY_S - 1, info)
        if after != before:
            second = bisect_left(range(day, day + DAY_S), True, key=lambda t, new=after: _offset(t, info) == new)
            changes.append((day + second, after))
        before = after
    return tuple(changes)
