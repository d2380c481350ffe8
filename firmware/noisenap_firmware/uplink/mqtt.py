"""As much of MQTT 3.1.1 as a check-in needs, with a deadline on every operation.

Messages go at QoS 0: a broker's acknowledgement proves nothing, and the server's receipt takes its place.
"""

import struct

from noisenap_firmware.uplink.deadline import LinkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.seams import Stream
    from noisenap_firmware.uplink.deadline import Deadline

MOST_PAYLOAD_BYTES = 8192
MOST_TOPIC_BYTES = 300
KEEP_ALIVE_S = 120  # Longer than any wait of a check-in, so no pings are needed.
SEND_BYTES = 1400
CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK, DISCONNECT = 0x10, 0x20, 0x30, 0x40, 0x82, 0x90, 0xE0
_REFUSALS = {2: "the sensor's id was refused", 3: "it is unavailable", 4: "wrong password", 5: "not authorised"}


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack(">H", len(data)) + data


def _packet(kind: int, parts: "list[bytes]") -> "list[bytes]":
    header = [kind]
    length = sum(len(part) for part in parts)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return [bytes(header + [length])] + parts


class Client:
    """Raises LinkError or OSError. It stays usable after a deadline passes in `receive`."""

    def __init__(self, stream: "Stream") -> None:
        self._stream = stream
        self._buffer = b""
        self._to_skip = 0
        self._early: "list[tuple[bytes, bytes | None]]" = []

    def connect(self, name: str, password: str, topics: "list[str]", deadline: "Deadline") -> None:
        """Open a clean session and subscribe, in one round trip."""
        login = [b"\x00\x04MQTT\x04\xc2", struct.pack(">H", KEEP_ALIVE_S), _string(name) * 2, _string(password)]
        filters = [b"\x00\x01"] + [_string(topic) + b"\x00" for topic in topics]
        self._send(_packet(CONNECT, login) + _packet(SUBSCRIBE, filters), deadline)
        kind, body, _ = self._next_packet(deadline)
        if kind != CONNACK or len(body) != 2:
            raise LinkError("broker", "it does not speak MQTT on this port")
        if body[1]:
            raise LinkError("broker", _REFUSALS.get(body[1], "the connection was refused"))
        while True:
            kind, body, whole = self._next_packet(deadline)
            if kind == SUBACK:
                break
            # A broker may send retained messages ahead of the SUBACK.
            if kind & 0xF0 == PUBLISH and len(self._early) < len(topics):
                self._early.append(self._message(kind, body, whole, deadline))
        if len(body) != 2 + len(topics) or max(body[2:]) > 2:
            raise LinkError("broker", "the subscription was refused")

    def publish(self, topic: str, parts: "list[bytes]", deadline: "Deadline") -> None:
        self._send(_packet(PUBLISH, [_string(topic)] + parts), deadline)

    def receive(self, deadline: "Deadline") -> "tuple[bytes, bytes | None]":
        """The next topic and payload. A payload over the limit is discarded as it comes, and given as None."""
        if self._early:
            return self._early.pop(0)
        while True:
            kind, body, whole = self._next_packet(deadline)
            if kind & 0xF0 == PUBLISH:
                return self._message(kind, body, whole, deadline)

    def close(self) -> None:
        try:
            self._stream.send(memoryview(bytes((DISCONNECT, 0))))
        except OSError:
            pass
        finally:
            self._stream.close()

    def _message(self, kind: int, body: bytes, whole: bool, deadline: "Deadline") -> "tuple[bytes, bytes | None]":
        topic_end = 2 + int.from_bytes(body[:2], "big")
        start = topic_end + (2 if kind & 6 else 0)
        if start > len(body) or kind & 4:
            raise LinkError("broker", "it sent a malformed message")
        if kind & 2:
            self._send(_packet(PUBACK, [body[topic_end:start]]), deadline)
        return body[2:topic_end], body[start:] if whole and len(body) - start <= MOST_PAYLOAD_BYTES else None

    def _send(self, parts: "list[bytes]", deadline: "Deadline") -> None:
        """Small parts are joined, since each write costs a TLS record and a TCP segment."""
        pending = b""
        for part in parts:
            if pending and len(pending) + len(part) > SEND_BYTES:
                self._write(pending, deadline)
                pending = b""
            pending += part
        self._write(pending, deadline)

    def _write(self, data: bytes, deadline: "Deadline") -> None:
        view = memoryview(data)
        while len(view):
            slice_ms = deadline.slice_ms()
            sent = self._stream.send(view)
            if sent:
                view = view[sent:]
            else:
                self._stream.wait(slice_ms, True)

    def _next_packet(self, deadline: "Deadline") -> "tuple[int, bytes, bool]":
        """The first byte, the body, and whether that is all of the body."""
        while self._to_skip:
            self._fill(1, deadline)
            skipped = min(self._to_skip, len(self._buffer))
            self._buffer = self._buffer[skipped:]
            self._to_skip -= skipped
        length = 0
        for at in range(1, 5):
            self._fill(at + 1, deadline)
            length |= (self._buffer[at] & 127) << 7 * (at - 1)
            if self._buffer[at] < 128:
                break
        else:
            raise LinkError("broker", "it sent a malformed packet")
        kept = length if length <= MOST_PAYLOAD_BYTES + MOST_TOPIC_BYTES else MOST_TOPIC_BYTES
        end = at + 1 + kept
        self._fill(end, deadline)
        packet = self._buffer[0], self._buffer[at + 1 : end], kept == length
        self._buffer, self._to_skip = self._buffer[end:], length - kept
        return packet

    def _fill(self, wanted: int, deadline: "Deadline") -> None:
        while len(self._buffer) < wanted:
            slice_ms = deadline.slice_ms()
            data = self._stream.receive(max(wanted - len(self._buffer), 1024))
            if data is None:
                self._stream.wait(slice_ms, False)
            elif data:
                self._buffer += data
            else:
                raise LinkError("broker", "it closed the connection")
