"""MicroPython's sockets, used so that nothing blocks past a deadline."""

import errno
import select
import socket
from os import urandom

from noisenap_firmware.inlining import const
from noisenap_firmware.uplink import datagrams
from noisenap_firmware.uplink.deadline import LinkError, NoAnswer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from noisenap_firmware.uplink.deadline import Deadline

_ASK_AGAIN_MS = const(1500)
MULTICAST_DNS = ("224.0.0.251", 5353)


class Stream:
    def __init__(self, connection: "Any") -> None:
        self.connection = connection
        self._poller = select.poll()
        self._poller.register(connection)

    def send(self, data: memoryview) -> int:
        return self._attempt(self.connection.write, data) or 0

    def receive(self, most: int) -> "bytes | None":
        return self._attempt(self.connection.read, most)

    def wait(self, ms: int, sending: bool) -> None:
        self.events(ms, sending)

    def events(self, ms: int, sending: bool) -> int:
        self._poller.modify(self.connection, select.POLLOUT if sending else select.POLLIN)
        ready = self._poller.poll(ms)
        return ready[0][1] if ready else 0

    def close(self) -> None:
        self.connection.close()

    def _attempt(self, operation: "Callable[[Any], Any]", argument: "Any") -> "Any":
        try:
            return operation(argument)
        except ValueError as error:  # How Mbed TLS reports a certificate that it does not accept.
            raise LinkError("broker", "its certificate was refused: " + str(error).strip())


class Sockets:
    """A network that is always there. `Wifi` adds the radio."""

    def __init__(self) -> None:
        self.name_server: "str | None" = None
        self._addresses: "dict[str, str]" = {}

    def join(self, deadline: "Deadline") -> None:
        pass

    def leave(self) -> None:
        pass

    def rssi_dbm(self) -> "int | None":
        return None

    def mac(self) -> "str | None":
        return None

    def ask_time(self, host: str, port: int, deadline: "Deadline") -> "tuple[int, int]":
        address = self._look_up(host, deadline)
        unix_ms, round_trip_ms = _ask((address, port), datagrams.time_question, datagrams.time_answer, 8, deadline)
        return unix_ms + round_trip_ms // 2, round_trip_ms // 2

    def connect(self, host: str, port: int, ca: "bytes | None", deadline: "Deadline") -> Stream:
        address = _packed(self._look_up(host, deadline), port)
        connection = socket.socket()
        try:
            connection.setblocking(False)
            try:
                connection.connect(address)
            except OSError as error:
                if error.args[0] != errno.EINPROGRESS:
                    raise
            stream, events = Stream(connection), 0
            while not events:
                events = stream.events(deadline.slice_ms(), True)
            if events & (select.POLLERR | select.POLLHUP):
                raise LinkError("broker", f"nothing accepts connections at {host}:{port}")
            return stream if ca is None else Stream(_secure(connection, host, ca))
        except BaseException:
            connection.close()
            raise

    def _look_up(self, host: str, deadline: "Deadline") -> str:
        """With a dead name server, a board's `getaddrinfo` can block for longer than the watchdog waits."""
        if not self.name_server or host.replace(".", "").isdigit():
            return host
        server = MULTICAST_DNS if host.endswith(".local") else (self.name_server, 53)
        try:
            self._addresses[host] = _ask(
                server,
                lambda nonce: datagrams.address_question(host, nonce),
                datagrams.address_answer,
                2,
                deadline.half(),
            )[0]
        except NoAnswer:
            if host not in self._addresses:
                raise LinkError(deadline.stage, "no address was found for " + host)
        return self._addresses[host]


def _packed(host: str, port: int) -> "Any":
    return socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)[0][-1]


def _secure(connection: "Any", host: str, ca: bytes) -> "Any":
    import ssl

    context: "Any" = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_mode = ssl.CERT_REQUIRED  # MicroPython's default checks nothing.
    try:
        context.load_verify_locations(cadata=ca)
    except ValueError:
        raise LinkError("broker", "the CA file holds no certificate")
    return context.wrap_socket(connection, server_hostname=host, do_handshake_on_connect=False)


def _ask(
    server: "tuple[str, int]",
    question: "Callable[[bytes], bytes]",
    answer: "Callable[[bytes, bytes], Any]",
    nonce_bytes: int,
    deadline: "Deadline",
) -> "tuple[Any, int]":
    """Ask over UDP until a sound answer comes. Returns it and its round trip in milliseconds."""
    uptime_ms = deadline.board.uptime_ms
    connection: "Any" = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        connection.setblocking(False)
        stream = Stream(connection)
        while True:
            nonce, asked_ms = urandom(nonce_bytes), uptime_ms()
            connection.sendto(question(nonce), _packed(*server))
            while uptime_ms() - asked_ms < _ASK_AGAIN_MS:
                if stream.events(deadline.slice_ms(), False):
                    found = answer(connection.recv(512), nonce)
                    if found is not None:
                        return found, uptime_ms() - asked_ms
    finally:
        connection.close()
