"""The flash format: checksummed records of consecutive minutes, at 20 bits a minute.

In memory a run is (serial, minute, digits): the running number of its first reading, that reading's
minute since 1970, and five hex digits for each reading.
"""

import struct
from binascii import crc32, hexlify, unhexlify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Run = tuple[int, int, bytes]

FORMAT = b"\xa1"
DIGITS = 5
MOST_MINUTES = 120
_HEADER = "<IIB"
_HEADER_BYTES = 10
_NO_MAXIMUM = 511


def pack(leq_db: float, lmax_db: "float | None") -> bytes:
    """Eleven bits of Leq and nine of the maximum's lead over it, in tenths of a decibel.

    A lead of over 51 dB would take a sound shorter than a millisecond, which no time weighting passes.
    """
    leq = round(leq_db * 10)
    lead = _NO_MAXIMUM
    if lmax_db is not None and 0 < lmax_db < leq_db + 52:
        lead = min(max(round(lmax_db * 10) - leq, 0), _NO_MAXIMUM)
    return b"%05x" % (leq << 9 | lead)


def to_json(minute: int, digits: bytes) -> bytes:
    """One run of a `levels` message. Made from integers, since a 32-bit float prints 62.1 as 62.099998."""
    leqs, maxima = [], []
    for at in range(0, len(digits), DIGITS):
        value = int(digits[at : at + DIGITS], 16)
        leq, lead = value >> 9, value & _NO_MAXIMUM
        leqs.append(b"%d.%d" % divmod(leq, 10))
        maxima.append(b"null" if lead == _NO_MAXIMUM else b"%d.%d" % divmod(leq + lead, 10))
    return (
        f'{{"start":{minute * 60},"leq":[{b",".join(leqs).decode()}],"lmax":[{b",".join(maxima).decode()}]}}'.encode()
    )


def size(minutes: int) -> int:
    return _HEADER_BYTES + (minutes * DIGITS + 1) // 2 + 4


def encode(serial: int, minute: int, digits: bytes) -> bytes:
    header = FORMAT + struct.pack(_HEADER, serial, minute, len(digits) // DIGITS)
    body = header + unhexlify(digits + b"0" * (len(digits) % 2))
    return body + struct.pack("<I", crc32(body))


def decode(data: bytes) -> "Iterator[Run]":
    """The sound records. Damage costs only the records it touches."""
    at = data.find(FORMAT)
    while 0 <= at <= len(data) - size(1):
        serial, minute, count = struct.unpack_from(_HEADER, data, at + 1)
        end = at + size(count) - 4
        if count and data[end : end + 4] == struct.pack("<I", crc32(data[at:end])):
            yield serial, minute, hexlify(data[at + _HEADER_BYTES : end])[: count * DIGITS]
            at = end + 3
        at = data.find(FORMAT, at + 1)
