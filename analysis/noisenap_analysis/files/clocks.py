"""From the clock as written to UTC, through both clock changes."""

from datetime import datetime
from zoneinfo import available_timezones

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.series import local_seconds, offset_changes, zone_info
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import DAY_S

# Tried first, so that a file's offsets are explained by a zone that people know.
_FAMILIAR_ZONES = ("Europe/Paris", "Europe/London", "Europe/Athens", "America/New_York", "America/Los_Angeles")


def to_instants(wall: Floats, zone: str, stamps_end: bool) -> tuple[Floats, int]:
    """UTC seconds for wall times in the order in which they were logged; NaN for a time that the clocks skipped.

    Also counts the times that a clock change repeated but the log has only once. They are taken as the first pass.
    """
    changes = offset_changes(zone, int(wall.min()) - 2 * DAY_S, int(wall.max()) + 2 * DAY_S)
    starts, offsets = np.array(changes).T
    # Until the old clock reads the moment of a change, the old offset holds.
    instants = wall - offsets[np.searchsorted(starts[1:] + offsets[:-1], wall, side="right")]
    order = np.argsort(wall, kind="stable")
    rising = wall[order]
    unsure = 0
    for change, before, after in zip(starts[1:], offsets[:-1], offsets[1:], strict=True):
        low, high = sorted((change + before, change + after))
        first, past_low, last, past_high = np.searchsorted(rising, (low, low + 0.5, high, high + 0.5))
        if after > before:
            instants[order[first:last]] = np.nan
            if stamps_end and past_high == last:  # the last interval's end, written by the clock that it started on
                instants[order[first:past_low]] = change
            continue
        if stamps_end and past_high - last > 1:  # likewise, so the time that comes twice is the later edge
            first, last = past_low, past_high
        rows = np.sort(order[first:last])
        turns = np.flatnonzero(np.diff(wall[rows]) <= 0)
        if len(turns) == 1:
            second_pass = np.arange(len(rows)) > turns[0]
        else:  # sorted by wall time, so each time's second row is the second pass
            second_pass = np.ones(len(rows), dtype=np.bool_)
            second_pass[np.unique(wall[rows], return_index=True)[1]] = False
        instants[rows] = wall[rows] - np.where(second_pass, after, before)
        unsure += 0 if second_pass.any() else len(rows)
    return instants, unsure


def zone_with_offsets(instants: Floats, offsets: Floats, name: str) -> str:
    """A zone whose clocks read as the file's do at every one of its instants."""
    order = np.argsort(instants, kind="stable")
    rising, offsets = instants[order].astype(np.int64), offsets[order]
    if (offsets == offsets[0]).all() and offsets[0] % 3600 == 0 and -12 <= offsets[0] / 3600 <= 14:
        return f"Etc/GMT{-int(offsets[0]) // 3600:+}" if offsets[0] else "UTC"
    turns = np.flatnonzero(np.diff(offsets))[:50]
    probes = [(int(rising[row]), offsets[row]) for row in (0, *turns, *(turns + 1), -1)]

    def fits(zone: str) -> bool:
        info = zone_info(zone)
        return all(
            (found := datetime.fromtimestamp(instant, info).utcoffset()) is not None and found.total_seconds() == offset
            for instant, offset in probes
        ) and np.array_equal(local_seconds(rising, zone) - rising, offsets)

    found = next(filter(fits, _FAMILIAR_ZONES), None) or next(filter(fits, sorted(available_timezones())), None)
    if not found:
        raise InputError(f"{name}: no time zone has all of its UTC offsets; name one with --timezone", "timezone")
    return found
