"""The flash format: checksummed records of consecutive minutes, at 20 bits a minute.

In memory a run is (serial, minute, digits): the running number of its first reading, that reading's
minute since 1970, and five hex digits for each reading.
"""

import struct
from binascii import crc32, hexlify, unhexlify

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Run = tuple[int, int, bytes]

FORMAT = b"\xa1"
DIGITS = 5
MOST_MINUTES = 120
_HEADER = "<IIB"
_HEADER_BYTES = const(10)
_NO_MAXIMUM = const(511)
_PIECE_BYTES = const(120)


def pack(leq_db: float, lmax_db: "float | None") -> bytes:
    """Eleven bits of Leq and nine of the maximum's lead over it, in tenths of a decibel.

    A lead of over 51 dB would take a sound shorter than a millisecond, which no time weighting passes.
    """
    leq = round(leq_db * 10)
    lead = _NO_MAXIMUM
    if lmax_db is not None and 0 < lmax_db < leq_db + 52:
        lead = min(max(round(lmax_db * 10) - leq, 0), _NO_MAXIMUM)
    return b"%05x" % (leq << 9 | lead)


def to_json(minute: int, digits: bytes) -> "Iterator[bytes]":
    """One run of a `levels` message in small pieces. Made from integers: a 32-bit float prints 62.1 as 62.099998."""
    piece = b'{"start":%d' % (minute * 60)
    for before, spell in ((b',"leq":[', _leq_text), (b'],"lmax":[', _maximum_text)):
        for at in range(0, len(digits), DIGITS):
            # A list to join would leave its items all over the free heap, and no gap between them for a packet.
            piece += before + spell(int(digits[at : at + DIGITS], 16))
            before = b","
            if len(piece) >= _PIECE_BYTES:
                yield piece
                piece = b""
    yield piece + b"]}"


def _leq_text(value: int) -> bytes:
    return b"%d.%d" % divmod(value >> 9, 10)


def _maximum_text(value: int) -> bytes:
    lead = value & _NO_MAXIMUM
    return b"null" if lead == _NO_MAXIMUM else b"%d.%d" % divmod((value >> 9) + lead, 10)


def size(minutes: int) -> int:
    return _HEADER_BYTES + (minutes * DIGITS + 1) // 2 + 4


def encode(buffer: bytearray, at: int, serial: int, minute: int, digits: bytes) -> int:
    """Write a record into the buffer, and return where it ends."""
    header = FORMAT + struct.pack(_HEADER, serial, minute, len(digits) // DIGITS)
    body = header + unhexlify(digits + b"0" * (len(digits) % 2))
    end = at + len(body) + 4
    buffer[at:end] = body + struct.pack("<I", crc32(body))
    return end


def decode(buffer: bytearray, length: int) -> "Iterator[Run]":
    """The sound records. Damage costs only the records it touches."""
    view = memoryview(buffer)
    at = buffer.find(FORMAT, 0, length)
    while 0 <= at <= length - size(1):
        serial, minute, count = struct.unpack_from(_HEADER, buffer, at + 1)
        end = at + size(count) - 4
        if count and end + 4 <= length and struct.unpack_from("<I", buffer, end)[0] == crc32(view[at:end]):
            yield serial, minute, hexlify(bytes(view[at + _HEADER_BYTES : end]))[: count * DIGITS]
            at = end + 3
        at = buffer.find(FORMAT, at + 1, length)
