"""The questions and answers of NTP and DNS. Each parser returns None for anything that is not a sound answer."""

import struct

from noisenap_firmware.inlining import const

_NTP_TO_UNIX_S = const(2_208_988_800)


def time_question(nonce: bytes) -> bytes:
    """The server echoes the eight bytes of the transmit time, so they tie its answer to this question."""
    return b"\x23" + bytes(39) + nonce


def time_answer(data: bytes, nonce: bytes) -> "int | None":
    """Unix milliseconds."""
    if len(data) < 48 or data[24:32] != nonce:
        return None
    unsynchronised, mode, stratum = data[0] >> 6 == 3, data[0] & 7, data[1]
    seconds, fraction = struct.unpack_from(">II", data, 40)
    if unsynchronised or mode != 4 or not 1 <= stratum <= 15 or not (seconds or fraction):
        return None
    if seconds < 1 << 31:  # NTP's seconds wrap in 2036.
        seconds += 1 << 32
    return (seconds - _NTP_TO_UNIX_S) * 1000 + (fraction * 1000 >> 32)


def address_question(host: str, nonce: bytes) -> bytes:
    name = b"".join(bytes([len(label)]) + label for label in host.encode().split(b".") if label)
    return nonce + b"\x01\x00\x00\x01" + bytes(6) + name + b"\x00\x00\x01\x00\x01"


def address_answer(data: bytes, nonce: bytes) -> "str | None":
    """The first IPv4 address, past any aliases."""
    if len(data) < 12 or data[:2] != nonce or not data[2] & 128 or data[3] & 15:
        return None
    questions, answers = struct.unpack_from(">HH", data, 4)
    at = 12
    for index in range(questions + answers):
        while at < len(data) and 0 < data[at] < 192:
            at += data[at] + 1
        at += 2 if at < len(data) and data[at] else 1
        if at + 14 > len(data):
            break
        if index < questions:
            at += 4
            continue
        kind, length = struct.unpack_from(">H", data, at)[0], struct.unpack_from(">H", data, at + 8)[0]
        if kind == 1 and length == 4:
            return ".".join(str(byte) for byte in data[at + 10 : at + 14])
        at += 10 + length
    return None
