"""MQTT packets as bytes, for what a client library will not send, or not fast enough."""

import json
import socket

HOUR = 1_767_225_600


def levels(batch, leq=(50.0,), start=HOUR):
    return {"batch": batch, "runs": [{"start": start, "leq": list(leq)}]}


def header(first_byte, length):
    encoded = bytearray([first_byte])
    while length > 127:
        encoded.append(length & 127 | 128)
        length >>= 7
    return bytes([*encoded, length])


def packet(first_byte, body):
    return header(first_byte, len(body)) + body


def text(value):
    return len(value).to_bytes(2) + value.encode()


def connect(name, password, clean=True):
    flags = b"\xc2" if clean else b"\xc0"
    return packet(0x10, text("MQTT") + b"\x04" + flags + b"\x02\x58" + text(name) + text(name) + text(password))


def subscribe(*filters):
    return packet(0x82, b"\x00\x01" + b"".join(text(name) + b"\x00" for name in filters))


def publish(sensor_id, kind, payload):
    payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return packet(0x30, text(f"noisenap/v1/{sensor_id}/{kind}") + payload)


ACCEPTED = b"\x20\x02\x00\x00"
DISCONNECT = b"\xe0\x00"


def logged_in(port, name, password, **options):
    """A socket on which the broker has accepted that account."""
    connection = socket.create_connection(("127.0.0.1", port), 30)
    connection.sendall(connect(name, password, **options))
    assert connection.recv(4) == ACCEPTED
    return connection


def read_until(connection, wanted):
    received = b""
    while wanted not in received:
        more = connection.recv(65536)
        assert more, "the broker closed the connection"
        received += more
    return received


def is_closed(connection):
    """Waits for the broker to close it."""
    try:
        while connection.recv(65536):
            pass
    except ConnectionError:
        pass
    except TimeoutError:
        return False
    return True
