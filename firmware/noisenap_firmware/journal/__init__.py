"""Readings in flash, and which of them the server has confirmed."""

from noisenap_firmware.inlining import const
from noisenap_firmware.journal.batch import FIRST_DATED_MINUTE, Batch
from noisenap_firmware.journal.records import DIGITS, pack
from noisenap_firmware.journal.segments import BLOCK_BYTES, Segments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from noisenap_firmware.storage import Storage

_FLUSH_MINUTES = const(5)
RESERVE_BYTES = 6 * BLOCK_BYTES  # For the draft of a file, the state files and littlefs's own bookkeeping.
_MOST_FILES = const(366)
_MOST_HELD = const(8)


class Journal:
    """Everything before `_sent` has a receipt, except the ranges in `_held`: [first, end, when to send again].

    `breathe` is called often during long work, and must not call back into the journal.
    """

    def __init__(self, storage: "Storage", breathe: "Callable[[], None]") -> None:
        self._storage = storage
        saved = storage.load("journal")
        self._held: "list[list[int]]" = saved.get("held", [])
        self._settling = saved.get("settling")
        self.dropped_minutes: int = saved.get("dropped", 0)
        self.undated_minutes: int = saved.get("undated", 0)
        self.resent: "str | None" = saved.get("resent")
        self.failing = False
        self._segments = Segments(storage, breathe, saved.get("sent", 0))
        self._sent: int = saved.get("sent", self._segments.firsts[0])
        self._settle()
        self._dated_end = self._segments.tail_below(FIRST_DATED_MINUTE)
        if self._dated_end < self._segments.end:
            self.undated_minutes += self._segments.end - self._dated_end
            self._begin_settling(None)

    def add(self, minute: int, leq_db: float, lmax_db: "float | None") -> None:
        """A minute from before 2000 is a reading of a clock that is not yet set, and waits for `date`."""
        segments, digits = self._segments, pack(leq_db, lmax_db)
        if not segments.append(minute, digits):
            self.flush()
            segments.start_file()
            self.make_room(BLOCK_BYTES)
            segments.append(minute, digits)
        if minute >= FIRST_DATED_MINUTE:
            self._dated_end = segments.end
        if segments.unsaved >= _FLUSH_MINUTES:
            self.flush()

    def flush(self) -> None:
        if self._segments.unsaved:
            self.failing = not (self._segments.save() or (self.make_room(0) and self._segments.save()))

    def date(self, shift_minutes: int) -> None:
        """Give the waiting minutes their time."""
        if self._dated_end < self._segments.end:
            self._begin_settling(shift_minutes)

    def make_room(self, wanted_bytes: int) -> bool:
        """Delete the oldest readings until this much flash is free. Those without a receipt are counted."""
        firsts = self._segments.firsts
        while len(firsts) > _MOST_FILES or self._storage.free_bytes() < wanted_bytes + RESERVE_BYTES:
            if len(firsts) == 1:
                return False
            self._segments.remove_oldest()
            self._dated_end = max(self._dated_end, firsts[0])
            lost = self._release(0, firsts[0])
            if lost:
                self.dropped_minutes += lost
                self._save()
        return True

    def backlog_minutes(self) -> int:
        return self._segments.end - self._sent + sum(end - first for first, end, _ in self._held)

    def due(self, server_now: int) -> "tuple[int, int] | None":
        """The range to send next. Held ranges come last, and only once the server's clock has reached them."""
        if self._sent < self._dated_end:
            return self._sent, self._dated_end
        for first, end, when in self._held:
            if when <= server_now:
                return first, end
        return None

    def batch(self, first: int, end: int, most_minutes: int) -> Batch:
        """The start of a range. Minutes may be added while it is sent, but another batch, or dating, spoils it."""
        end, runs = self._segments.snapshot(first, min(end, first + most_minutes))
        return Batch(first, end, runs)

    def confirm(self, batch: Batch, retry: "list[tuple[int, int]]", server_now: int) -> None:
        """Release a batch but for the ranges to retry. What could not be read for it counts as dropped."""
        released = self._release(batch.first, batch.end)
        self.dropped_minutes += max(released - batch.minutes, 0)
        for serial, minute, digits in batch.runs() if retry else ():
            count = len(digits) // DIGITS
            for start, stop in retry:
                low, high = max(start // 60 - minute, 0), min((stop + 59) // 60 - minute, count)
                if low < high:
                    self._hold(serial + low, serial + high, max((minute + low) * 60, server_now + 60))
        self._save()

    def resend(self, token: str, since: int) -> None:
        """Mark as unsent everything from the first reading at or after an instant."""
        for serial, minute, digits in self._segments.runs(0, self._sent):
            skip = max(since // 60 - minute, 0)
            if skip * DIGITS < len(digits):
                self._release(serial + skip, self._sent)
                self._sent = serial + skip
                break
        self.resent = token
        self._save()

    def _release(self, first: int, end: int) -> int:
        """Stop owing a range to the server. Returns how many minutes of it were owed."""
        owed = self.backlog_minutes()
        kept = []
        for low, high, when in self._held:
            kept += [part for part in ([low, min(high, first), when], [max(low, end), high, when]) if part[0] < part[1]]
        self._held = kept
        if first <= self._sent:
            self._sent = max(self._sent, end)
        return owed - self.backlog_minutes()

    def _hold(self, first: int, end: int, when: int) -> None:
        """Too many ranges are joined. That resends some confirmed minutes, which is harmless."""
        held = []
        for part in sorted(self._held + [[first, end, when]]):
            if held and (part[0] <= held[-1][1] or len(held) == _MOST_HELD):
                held[-1] = [held[-1][0], max(held[-1][1], part[1]), min(held[-1][2], part[2])]
            else:
                held.append(part)
        self._held = held

    def _begin_settling(self, shift_minutes: "int | None") -> None:
        """Dating or dropping can span many files, so the intent is saved first and a restart finishes the work."""
        self._settling = [self._dated_end, self._segments.end, shift_minutes]
        self._save()
        self._settle()

    def _settle(self) -> None:
        if self._settling:
            first, end, shift_minutes = self._settling
            if shift_minutes is None:
                self._segments.cut(max(first, self._segments.tail_below(FIRST_DATED_MINUTE)))
            else:
                self._segments.shift(first, end, FIRST_DATED_MINUTE, shift_minutes)
            self._dated_end = self._segments.end
            self._settling = None
            self._save()

    def _save(self) -> None:
        values = {"sent": self._sent, "held": self._held, "settling": self._settling, "resent": self.resent}
        values.update({"dropped": self.dropped_minutes, "undated": self.undated_minutes})
        self._storage.save("journal", values)
