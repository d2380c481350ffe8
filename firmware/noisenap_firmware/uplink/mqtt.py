"""As much of MQTT 3.1.1 as a check-in needs, with a deadline on every operation.

Messages go at QoS 0: a broker's acknowledgement proves nothing, and the server's receipt takes its place.
"""

import struct

from noisenap_firmware.inlining import const
from noisenap_firmware.uplink.deadline import LinkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from noisenap_firmware.seams import Stream
    from noisenap_firmware.uplink.deadline import Deadline

_MOST_PAYLOAD_BYTES = const(8192)
_MOST_TOPIC_BYTES = const(300)
_KEEP_ALIVE_S = const(120)  # Longer than any wait of a check-in, so no pings are needed.
_SEND_BYTES = const(1024)
_RECEIVE_BYTES = const(512)
_CONNECT = const(0x10)
_CONNACK = const(0x20)
_PUBLISH = const(0x30)
_PUBACK = const(0x40)
_SUBSCRIBE = const(0x82)
_SUBACK = const(0x90)
_DISCONNECT = const(0xE0)
_REFUSALS = {2: "the sensor's id was refused", 3: "it is unavailable", 4: "wrong password", 5: "not authorised"}


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack(">H", len(data)) + data


def _packet(kind: int, parts: "list[bytes]", more_bytes: int = 0) -> "list[bytes]":
    header = [kind]
    length = sum(len(part) for part in parts) + more_bytes
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return [bytes(header + [length])] + parts


class Client:
    """Raises LinkError or OSError. It stays usable after a deadline passes in `receive`."""

    def __init__(self, stream: "Stream") -> None:
        self._stream = stream
        self._outgoing = memoryview(bytearray(_SEND_BYTES))
        self._buffer = b""
        self._left = 0  # Bytes of the current packet that are still to come.
        self._early: "list[tuple[bytes, bytes | None]]" = []

    def connect(self, name: str, password: str, topics: "list[str]", deadline: "Deadline") -> None:
        """Open a clean session and subscribe."""
        login = [b"\x00\x04MQTT\x04\xc2", struct.pack(">H", _KEEP_ALIVE_S), _string(name) * 2, _string(password)]
        filters = [b"\x00\x01"] + [_string(topic) + b"\x00" for topic in topics]
        # With more sent behind it, a refusal ends in a TCP reset, which destroys the reason.
        self._send(_packet(_CONNECT, login), deadline)
        kind, _, body = self._next_packet(deadline)
        if kind != _CONNACK or not body or len(body) != 2:
            raise LinkError("broker", "it does not speak MQTT on this port")
        if body[1]:
            raise LinkError("broker", _REFUSALS.get(body[1], "the connection was refused"))
        self._send(_packet(_SUBSCRIBE, filters), deadline)
        while kind != _SUBACK:
            kind, topic, body = self._next_packet(deadline)
            # A broker may send retained messages ahead of the SUBACK.
            if kind == _PUBLISH and len(self._early) < 2:
                self._early.append((topic, body))
        if not body or len(body) != 2 + len(topics) or max(body[2:]) > 2:
            raise LinkError("broker", "the subscription was refused")

    def publish(self, topic: str, parts: "Iterable[bytes]", length: int, deadline: "Deadline") -> None:
        """`length` is that of all the parts together."""
        self._send(_packet(_PUBLISH, [_string(topic)], length), deadline, parts)

    def receive(self, deadline: "Deadline") -> "tuple[bytes, bytes | None]":
        """The next topic and payload. A payload over the limit is discarded as it comes, and given as None."""
        if self._early:
            return self._early.pop(0)
        while True:
            kind, topic, body = self._next_packet(deadline)
            if kind == _PUBLISH:
                return topic, body

    def close(self) -> None:
        try:
            self._stream.send(memoryview(bytes((_DISCONNECT, 0))))
        except OSError:
            pass
        finally:
            self._stream.close()

    def _send(self, parts: "list[bytes]", deadline: "Deadline", more: "Iterable[bytes]" = ()) -> None:
        """Small parts are gathered, since each write costs a TLS record and a TCP segment."""
        outgoing, used = self._outgoing, 0
        for group in (parts, more):
            for part in group:
                if used + len(part) > _SEND_BYTES:
                    self._write(outgoing[:used], deadline)
                    used = 0
                if len(part) > _SEND_BYTES:
                    self._write(memoryview(part), deadline)
                else:
                    outgoing[used : used + len(part)] = part
                    used += len(part)
        self._write(outgoing[:used], deadline)

    def _write(self, view: memoryview, deadline: "Deadline") -> None:
        while len(view):
            slice_ms = deadline.slice_ms()
            sent = self._stream.send(view)
            if sent:
                view = view[sent:]
            else:
                self._stream.wait(slice_ms, True)

    def _next_packet(self, deadline: "Deadline") -> "tuple[int, bytes, bytes | None]":
        """Its kind, its topic if it is a message, and the rest of it unless that is over the limit."""
        while self._left:
            self._piece(deadline)
        length = 0
        for at in range(1, 5):
            self._fill(at + 1, deadline)
            length |= (self._buffer[at] & 127) << 7 * (at - 1)
            if self._buffer[at] < 128:
                break
        else:
            raise LinkError("broker", "it sent a malformed packet")
        first, start = self._buffer[0], at + 1
        kind, topic, rest = first & 0xF0, b"", start
        if kind == _PUBLISH:
            self._fill(start + 2, deadline)
            topic_end = start + 2 + struct.unpack_from(">H", self._buffer, start)[0]
            rest = topic_end + (first & 2)
            if rest > start + min(length, _MOST_TOPIC_BYTES) or first & 4:
                raise LinkError("broker", "it sent a malformed message")
            self._fill(rest, deadline)
            topic = self._buffer[start + 2 : topic_end]
            if first & 2:  # Some brokers keep the publisher's QoS whatever was subscribed.
                self._send(_packet(_PUBACK, [self._buffer[topic_end:rest]]), deadline)
        self._buffer, self._left = self._buffer[rest:], start + length - rest
        if self._left > _MOST_PAYLOAD_BYTES:
            return kind, topic, None
        pieces = []
        while self._left:
            pieces.append(self._piece(deadline))
        return kind, topic, b"".join(pieces)

    def _piece(self, deadline: "Deadline") -> bytes:
        self._fill(min(self._left, _RECEIVE_BYTES), deadline)
        piece, self._buffer = self._buffer[: self._left], self._buffer[self._left :]
        self._left -= len(piece)
        return piece

    def _fill(self, wanted: int, deadline: "Deadline") -> None:
        while len(self._buffer) < wanted:
            slice_ms = deadline.slice_ms()
            data = self._stream.receive(_RECEIVE_BYTES)
            if data is None:
                self._stream.wait(slice_ms, False)
            elif data:
                self._buffer += data
            else:
                raise LinkError("broker", "it closed the connection")
