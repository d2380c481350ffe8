"""Readings in the order taken, in files of one flash block each, named by their first serial number."""

from noisenap_firmware.journal.records import DIGITS, MOST_MINUTES, decode, encode, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from noisenap_firmware.journal.records import Run
    from noisenap_firmware.storage import Storage

BLOCK_BYTES = 4096


def _name(serial: int) -> str:
    return f"{serial:08d}"


class Segments:
    """The newest file is rewritten whole, which costs littlefs the same erase as appending to it."""

    def __init__(self, storage: "Storage", breathe: "Callable[[], None]", least_end: int) -> None:
        self._storage = storage
        self._breathe = breathe
        self.firsts = sorted(int(name) for name in storage.names() if name.isdigit())
        self._open_newest(least_end)

    def _open_newest(self, least_end: int) -> None:
        if not self.firsts:
            self.firsts.append(least_end)
        self._closed = self._storage.read(_name(self.firsts[-1])) or b""
        self._minute, self._digits = 0, b""
        self.unsaved = 0
        self.end = max(least_end, self.firsts[-1])
        for serial, _, digits in decode(self._closed):
            self.end = max(self.end, serial + len(digits) // DIGITS)

    def append(self, minute: int, digits: bytes) -> bool:
        """False if the newest file is full."""
        count = len(self._digits) // DIGITS
        if count and (count == MOST_MINUTES or minute != self._minute + count):
            self._close_run()
            count = 0
        if len(self._closed) + size(count + 1) > BLOCK_BYTES:
            return False
        self._minute = minute - count
        self._digits += digits
        self.end += 1
        self.unsaved += 1
        return True

    def start_file(self) -> None:
        if self.firsts[-1] != self.end:
            self.firsts.append(self.end)
        self._closed = self._digits = b""
        self.unsaved = 0

    def save(self) -> bool:
        if self.unsaved and self._storage.write(_name(self.firsts[-1]), self._closed, self._open_record()):
            self.unsaved = 0
        return not self.unsaved

    def remove_oldest(self) -> None:
        self._storage.remove(_name(self.firsts.pop(0)))

    def runs(self, first: int, end: int) -> "Iterator[Run]":
        """The readings with serial numbers from first up to end."""
        for index in self._holding(first, end):
            for serial, minute, digits in decode(self._content(index)):
                skip = max(first - serial, 0)
                if serial < end and skip * DIGITS < len(digits):
                    yield serial + skip, minute + skip, digits[skip * DIGITS : (end - serial) * DIGITS]
                    self._breathe()

    def tail_below(self, limit_minute: int) -> int:
        """The serial number from which every reading is dated before the limit."""
        first = self.end
        for index in range(len(self.firsts) - 1, -1, -1):
            for serial, minute in reversed([run[:2] for run in decode(self._content(index))]):
                if minute >= limit_minute:
                    return first
                first = serial
        return first

    def shift(self, first: int, end: int, limit_minute: int, minutes: int) -> None:
        """Move those readings in a range that are dated before the limit. Repeating this does no harm."""
        self._close_run()
        for index in self._holding(first, end):
            self._replace(
                index,
                [
                    encode(serial, minute + minutes * (first <= serial < end and minute < limit_minute), digits)
                    for serial, minute, digits in decode(self._content(index))
                ],
            )

    def cut(self, end: int) -> None:
        """Remove the readings from this serial number on, which must start a record."""
        while self.firsts and self.firsts[-1] >= end:
            self._storage.remove(_name(self.firsts.pop()))
            self._breathe()
        self._open_newest(end)
        if self.end > end:
            self._replace(len(self.firsts) - 1, [encode(*run) for run in decode(self._closed) if run[0] < end])
            self.end = end

    def _holding(self, first: int, end: int) -> "list[int]":
        indexes = []
        for index in range(len(self.firsts) - 1, -1, -1):
            if self.firsts[index] < end:
                indexes.insert(0, index)
            if self.firsts[index] <= first:
                break
        return indexes

    def _content(self, index: int) -> bytes:
        self._breathe()
        if index == len(self.firsts) - 1:
            return self._closed + self._open_record()
        return self._storage.read(_name(self.firsts[index])) or b""

    def _replace(self, index: int, records: "list[bytes]") -> None:
        self._storage.write(_name(self.firsts[index]), *records)
        if index == len(self.firsts) - 1:
            self._closed = b"".join(records)

    def _open_record(self) -> bytes:
        return encode(self.end - len(self._digits) // DIGITS, self._minute, self._digits) if self._digits else b""

    def _close_run(self) -> None:
        self._closed += self._open_record()
        self._digits = b""
