"""The `schedule` message of docs/protocol.md, and the times at which it lets a sensor sleep."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from noisenap.protocol import LATEST
from noisenap_analysis.series import local_date, offset_changes
from noisenap_analysis.series.localtime import DAY_S

VALID_S = 400 * DAY_S
RENEW_WITHIN_S = 200 * DAY_S
EPOCH = date(1970, 1, 1)

DateSpan = tuple[date, date]


class Blocks(NamedTuple):
    """Indexes from local midnight, or None for all day, and their length."""

    indexes: list[int] | None
    minutes: int = 30

    @property
    def hours_awake(self) -> float:
        return 24.0 if self.indexes is None else round(len(self.indexes) * self.minutes / 60, 2)


ALL_DAY = Blocks(None)


class Wire(BaseModel):
    """A schedule as the sensor gets it."""

    model_config = ConfigDict(frozen=True)

    version: int
    block_minutes: int
    blocks: list[int] | None
    full_days: list[tuple[int, int]]
    offsets: list[tuple[int, int]]
    valid_until: int

    @classmethod
    def made(
        cls, version: int, blocks: Blocks, full_days: Iterable[DateSpan], zone: str, span: tuple[int, int]
    ) -> "Wire":
        """Valid over `span`. Full days outside it are left out, and those that touch are joined."""
        if blocks.indexes is None:
            return NO_SCHEDULE.model_copy(update={"version": version})
        today, end = (local_date(instant, zone) for instant in span)
        joined: list[tuple[int, int]] = []
        for first, last in sorted(full_days):
            if last >= today and first <= end:
                since, until = (max(first, today) - EPOCH).days, (min(last, end) - EPOCH).days
                if joined and since <= joined[-1][1] + 1:
                    since, until = joined[-1][0], max(joined.pop()[1], until)
                joined.append((since, until))
        return cls(
            version=version,
            block_minutes=blocks.minutes,
            blocks=blocks.indexes,
            full_days=joined,
            offsets=offset_changes(zone, *span),
            valid_until=span[1],
        )

    @property
    def payload(self) -> bytes:
        return self.model_dump_json().encode()

    @property
    def awake(self) -> Blocks:
        return Blocks(self.blocks, self.block_minutes)

    @property
    def full_dates(self) -> list[DateSpan]:
        return [(EPOCH + timedelta(first), EPOCH + timedelta(last)) for first, last in self.full_days]

    def asleep(self, start: int, end: int) -> list[tuple[int, int]]:
        """The `[from, to)` intervals within `[start, end)` in which a sensor on this schedule sleeps."""
        end = min(end, self.valid_until)
        if self.blocks is None or end <= start:
            return []
        block_s = self.block_minutes * 60
        sleeps = np.ones(DAY_S // block_s, dtype=np.bool_)
        sleeps[self.blocks] = False
        changes = [since for since, _ in self.offsets[1:]]
        found: list[tuple[int, int]] = []
        for since, until, (_, offset) in zip([start, *changes], [*changes, end], self.offsets, strict=True):
            since, until = max(since, start), min(until, end)
            if since < until:
                numbers = np.arange((since + offset) // block_s, (until + offset - 1) // block_s + 1)
                days, blocks = np.divmod(numbers, len(sleeps))
                asleep = np.concatenate([[False], sleeps[blocks], [False]])
                for first, last in self.full_days:
                    if last >= days[0] and first <= days[-1]:
                        asleep[1:-1] &= (days < first) | (days > last)
                edges = (numbers[0] + np.flatnonzero(asleep[1:] != asleep[:-1])) * block_s - offset
                extend(found, edges.clip(since, until).reshape(-1, 2).tolist())
        return found


# For a sensor that holds a schedule although the server has none for it, as after a restored backup.
NO_SCHEDULE = Wire(version=0, block_minutes=30, blocks=None, full_days=[], offsets=[(0, 0)], valid_until=LATEST)


def extend(intervals: list[tuple[int, int]], later: Iterable[Iterable[int]]) -> None:
    """Append later intervals, joining any that starts where the one before it ends."""
    for start, end in later:
        intervals.append((intervals.pop()[0] if intervals and intervals[-1][1] == start else start, end))
