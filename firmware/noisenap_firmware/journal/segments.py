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
    """The newest file is rewritten whole, which costs littlefs the same erase as appending to it.

    Its two buffers are made once, because a heap that has run for months may have no 4 KB in one piece.
    """

    def __init__(self, storage: "Storage", breathe: "Callable[[], None]", least_end: int) -> None:
        self._newest = bytearray(BLOCK_BYTES)
        self._older = bytearray(BLOCK_BYTES)
        self._storage = storage
        self._breathe = breathe
        self.firsts = sorted(int(name) for name in storage.names() if name.isdigit())
        self._open_newest(least_end)

    def _open_newest(self, least_end: int) -> None:
        if not self.firsts:
            self.firsts.append(least_end)
        self._closed_bytes = self._storage.read_into(_name(self.firsts[-1]), self._newest)
        self._minute, self._digits = 0, b""
        self.unsaved = 0
        self.end = max(least_end, self.firsts[-1])
        for serial, _, digits in self._decode(-1):
            self.end = max(self.end, serial + len(digits) // DIGITS)

    def append(self, minute: int, digits: bytes) -> bool:
        """False if the newest file is full."""
        count = len(self._digits) // DIGITS
        if count and (count == MOST_MINUTES or minute != self._minute + count):
            self._close_run()
            count = 0
        if self._closed_bytes + size(count + 1) > BLOCK_BYTES:
            return False
        self._minute = minute - count
        self._digits += digits
        self.end += 1
        self.unsaved += 1
        return True

    def start_file(self) -> None:
        if self.firsts[-1] != self.end:
            self.firsts.append(self.end)
        self._digits = b""
        self._closed_bytes = self.unsaved = 0

    def save(self) -> bool:
        if self.unsaved and self._write(-1, self._newest, self._newest_bytes()):
            self.unsaved = 0
        return not self.unsaved

    def remove_oldest(self) -> None:
        self._storage.remove(_name(self.firsts.pop(0)))
        self._breathe()

    def runs(self, first: int, end: int) -> "Iterator[Run]":
        """The readings with serial numbers from first up to end."""
        for index in self._holding(first, end):
            yield from self._within(self._decode(index), first, end)

    def snapshot(self, first: int, end: int) -> "tuple[int, Callable[[], Iterator[Run]]]":
        """As much of a range as one file holds: where that ends, and a way to read it that appending cannot disturb."""
        index = self._holding(first, end)[0]
        if self._buffer(index) is self._newest:
            length = self._newest_bytes()
            self._older[:] = self._newest
        else:
            length = self._storage.read_into(_name(self.firsts[index]), self._older)
            end = min(end, self.firsts[index + 1])
        return end, lambda: self._within(decode(self._older, length), first, end)

    def tail_below(self, limit_minute: int) -> int:
        """The serial number from which every reading is dated before the limit."""
        first = self.end
        for index in range(len(self.firsts) - 1, -1, -1):
            found, dated = None, False
            for serial, minute, _ in self._decode(index):
                if minute >= limit_minute:
                    found, dated = None, True
                elif found is None:
                    found = serial
            first = first if found is None else found
            if dated:
                break
        return first

    def shift(self, first: int, end: int, limit_minute: int, minutes: int) -> None:
        """Move those readings in a range that are dated before the limit. Repeating this does no harm."""
        for index in self._holding(first, end):
            moved = (
                (serial, minute + minutes * (first <= serial < end and minute < limit_minute), digits)
                for serial, minute, digits in self._decode(index)
            )
            self._replace(index, moved)

    def cut(self, end: int) -> None:
        """Remove the readings from this serial number on, which must start a record."""
        while self.firsts and self.firsts[-1] >= end:
            self._storage.remove(_name(self.firsts.pop()))
            self._breathe()
        self._open_newest(end)
        if self.end > end:
            self._replace(-1, (run for run in self._decode(-1) if run[0] < end))
            self.end = end

    def _within(self, runs: "Iterator[Run]", first: int, end: int) -> "Iterator[Run]":
        for serial, minute, digits in runs:
            skip = max(first - serial, 0)
            if serial < end and skip * DIGITS < len(digits):
                yield serial + skip, minute + skip, digits[skip * DIGITS : (end - serial) * DIGITS]
                self._breathe()

    def _holding(self, first: int, end: int) -> range:
        low = high = len(self.firsts) - 1
        while low and self.firsts[low] > first:
            low -= 1
        while high > low and self.firsts[high] >= end:
            high -= 1
        return range(low, high + 1)

    def _buffer(self, index: int) -> bytearray:
        return self._newest if self.firsts[index] == self.firsts[-1] else self._older

    def _decode(self, index: int) -> "Iterator[Run]":
        self._breathe()
        if self._buffer(index) is self._newest:
            return decode(self._newest, self._newest_bytes())
        return decode(self._older, self._storage.read_into(_name(self.firsts[index]), self._older))

    def _replace(self, index: int, runs: "Iterator[Run]") -> None:
        """The runs may come from the same buffer, since no record is written before it has been read."""
        buffer, length = self._buffer(index), 0
        for run in runs:
            length = encode(buffer, length, *run)
        self._write(index, buffer, length)
        if buffer is self._newest:
            self._closed_bytes, self._digits = length, b""

    def _write(self, index: int, buffer: bytearray, length: int) -> bool:
        return self._storage.write(_name(self.firsts[index]), memoryview(buffer)[:length])

    def _newest_bytes(self) -> int:
        """Bring the open record in the buffer up to date, and return where it ends."""
        count = len(self._digits) // DIGITS
        if not count:
            return self._closed_bytes
        return encode(self._newest, self._closed_bytes, self.end - count, self._minute, self._digits)

    def _close_run(self) -> None:
        self._closed_bytes, self._digits = self._newest_bytes(), b""
