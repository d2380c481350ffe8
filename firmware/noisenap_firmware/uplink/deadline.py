"""Waiting that ends, and that keeps the meter served."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from noisenap_firmware.seams import Board

LONGEST_SLICE_MS = 1000


class LinkError(Exception):
    """Its arguments are the stage that failed (wifi, clock, broker or receipt) and the reason."""


class NoAnswer(LinkError):
    pass


class Deadline:
    """`meanwhile` does whatever cannot wait, and returns the milliseconds until it must be called again."""

    def __init__(self, board: "Board", meanwhile: "Callable[[], int]", stage: str, ms: int) -> None:
        self.board = board
        self.stage = stage
        self._meanwhile = meanwhile
        self._end_ms = board.uptime_ms() + ms

    def slice_ms(self) -> int:
        """How long the caller may block before asking again. Raises once the time is up."""
        self.board.feed()
        free_ms = self._meanwhile()
        left_ms = self._end_ms - self.board.uptime_ms()
        if left_ms <= 0:
            raise NoAnswer(self.stage, "no answer in time")
        return min(free_ms, left_ms, LONGEST_SLICE_MS)

    def half(self) -> "Deadline":
        """For a step that must leave time for the next."""
        return Deadline(self.board, self._meanwhile, self.stage, (self._end_ms - self.board.uptime_ms()) // 2)
