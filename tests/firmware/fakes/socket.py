"""Sockets that lead to the test through the pipe. With `real_tcp`, TCP uses the host's own sockets."""

import errno
from binascii import unhexlify

import usocket
from world import CONFIG, NEVER, world

AF_INET, SOCK_STREAM, SOCK_DGRAM = usocket.AF_INET, usocket.SOCK_STREAM, usocket.SOCK_DGRAM
ROUND_TRIP_MS = 40


def getaddrinfo(host, port, *kind):
    if not host.replace(".", "").isdigit():
        world.tell("complaint", "getaddrinfo can block past the watchdog")
    return [(0, 0, 0, "", (host, port))]


def socket(family=AF_INET, kind=SOCK_STREAM):
    if world.radio_since is None:
        raise OSError(errno.EHOSTUNREACH)
    return Real() if kind == SOCK_STREAM and CONFIG["real_tcp"] else Piped()


class Real:
    def __init__(self):
        real = self.real = usocket.socket()
        real.setsockopt(6, 1, 1)  # TCP_NODELAY
        self.setblocking, self.read, self.write, self.close = real.setblocking, real.read, real.write, real.close

    def connect(self, address):
        self.real.connect(usocket.getaddrinfo(*address)[0][-1])


class Piped:
    real = None
    open_count = 0

    def __init__(self):
        self._blocking = True
        self._inbox = b""
        self._closed = self._ended = self.refused = False
        self.readable_at = self.writable_at = NEVER
        Piped.open_count += 1
        if Piped.open_count > 1:
            world.tell("complaint", "a socket was left open")

    def setblocking(self, blocking):
        self._blocking = blocking

    def connect(self, address):
        answer = world.ask("open", f"{address[0]}:{address[1]}")
        self.refused = answer == "refused"
        self.writable_at = world.ms + ROUND_TRIP_MS if answer else NEVER
        raise OSError(errno.EINPROGRESS)

    def write(self, data):
        if world.ms < self.writable_at:
            return self._would_block()
        data = data[:1000]
        self.writable_at = world.ms + 5
        self._exchange("tcp", "", data)
        return len(data)

    def sendto(self, data, address):
        self._exchange("udp", f"{address[1]}:", data)

    def read(self, most):
        if world.ms < self.readable_at:
            return self._would_block()
        data, self._inbox = self._inbox[:most], self._inbox[most:]
        if not (self._inbox or self._ended):
            self.readable_at = NEVER
        return data

    recv = read

    def close(self):
        Piped.open_count -= not self._closed
        self._closed = True

    def _would_block(self):
        if self._blocking:
            world.tell("complaint", "a blocking socket can wait for ever")

    def _exchange(self, verb, text, data):
        answer = world.ask(verb, text, data)
        if answer:
            self._ended = answer == "closed"
            self._inbox += b"" if self._ended else unhexlify(answer)
            self.readable_at = min(self.readable_at, world.ms + ROUND_TRIP_MS)
