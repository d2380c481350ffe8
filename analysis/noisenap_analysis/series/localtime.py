"""Instants are integer UTC seconds; this maps them to a zone's wall time and back."""

from bisect import bisect_left
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError

DAY_S = 86_400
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
