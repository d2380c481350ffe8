"""Blocks as people write them: 08:00-10:00."""

import re
from collections.abc import Iterable, Sequence

from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation.model import DAY_MINUTES

_RANGE = re.compile(r"\s*(\d{1,2})(?::([0-5]\d))?\s*[-\u2013]\s*(\d{1,2})(?::([0-5]\d))?\s*")


def minutes_of(times: str, field: str | None = None) -> range:
    """The minutes from midnight in a range of times; past 1440 where it runs through midnight."""
    if found := _RANGE.fullmatch(times):
        start_hour, start_minute, end_hour, end_minute = (int(part or 0) for part in found.groups())
        start, end = start_hour * 60 + start_minute, end_hour * 60 + end_minute
        if start < DAY_MINUTES and end <= DAY_MINUTES and start != end:
            return range(start, end if end > start else end + DAY_MINUTES)
    raise InputError(f'"{times}" is not a range of times; write it like 09:00-10:30', field)


def blocks_of(times: Iterable[str], block_minutes: int, field: str | None = None) -> list[int]:
    """Every block that the ranges touch."""
    return sorted({minute % DAY_MINUTES // block_minutes for text in times for minute in minutes_of(text, field)})


def times_of(blocks: Sequence[int], block_minutes: int) -> list[str]:
    """Each run of adjacent blocks as one range."""
    starts = [block for block in sorted(blocks) if block - 1 not in blocks]
    ends = [block + 1 for block in sorted(blocks) if block + 1 not in blocks]
    return [
        "-".join("{:02}:{:02}".format(*divmod(edge * block_minutes, 60)) for edge in run)
        for run in zip(starts, ends, strict=True)
    ]
