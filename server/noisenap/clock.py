"""The server is handed its clock, so that a simulation can run it fast."""

import multiprocessing
import time
from datetime import UTC, datetime


class Clock:
    """The real time, in Unix seconds."""

    def now(self) -> int:
        return int(time.time())


class SimulatedClock(Clock):
    """A clock that its owner sets. Processes that are started with it all read the same time."""

    def __init__(self, now: int) -> None:
        self._now = multiprocessing.get_context("spawn").RawValue("q", now)

    def now(self) -> int:
        return self._now.value

    def set(self, now: int) -> None:
        self._now.value = now


def utc(instant: int) -> datetime:
    """An instant as the API shows it."""
    return datetime.fromtimestamp(instant, UTC)
