"""Readings on their way to the server."""

from noisenap_firmware.clock import EARLIEST_S
from noisenap_firmware.journal.records import DIGITS, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from noisenap_firmware.journal.records import Run

FIRST_DATED_MINUTE = EARLIEST_S // 60


class Batch:
    """The readings with serial numbers from first up to end. Its JSON is never in the heap all at once."""

    def __init__(self, first: int, end: int, runs: "Callable[[], Iterator[Run]]") -> None:
        self.first = first
        self.end = end
        self._runs = runs
        self.minutes = sum(len(digits) for _, _, digits in self.runs()) // DIGITS

    def runs(self) -> "Iterator[Run]":
        return (run for run in self._runs() if run[1] >= FIRST_DATED_MINUTE)

    def pieces(self) -> "Iterator[bytes]":
        """The items of a `levels` message's `runs`."""
        comma = b""
        for _, minute, digits in self.runs():
            yield comma
            yield from to_json(minute, digits)
            comma = b","
