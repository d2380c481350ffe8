"""A board whose clock jumps through every sleep, and whose connections are real."""

import selectors
import socket
import ssl
import time
from pathlib import Path

from noisenap_firmware.storage import Storage
from noisenap_firmware.uplink.deadline import Deadline

JOURNAL_BYTES = 150 * 4096  # About what a Pico W has left beside the program.


class MemoryStorage(Storage):
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def names(self) -> list[str]:
        return list(self._files)

    def read(self, name: str) -> bytes | None:
        return self._files.get(name)

    def read_into(self, name: str, buffer: bytearray) -> int:
        data = self._files.get(name, b"")[: len(buffer)]
        buffer[: len(data)] = data
        return len(data)

    def write(self, name: str, data: bytes | memoryview) -> bool:
        self._files[name] = bytes(data)
        return True

    def remove(self, name: str) -> None:
        self._files.pop(name, None)

    def free_bytes(self) -> int:
        return JOURNAL_BYTES - 4096 * len(self._files)


class SimulatedBoard:
    """Waiting on a socket takes real time, which passes `network_speed` times faster on the board's clock."""

    name = "simulated"
    sleep_drift_ppm = 0
    retained: dict | None = None

    def __init__(self, true_ms: int, folder: Path | None = None, network_speed: float = 1) -> None:
        self.true_ms = self._powered_ms = true_ms
        self.storage = Storage(str(folder)) if folder else MemoryStorage()
        self.network = SimulatedNetwork(self, network_speed)
        self.volts: float | None = None

    def power_on(self) -> None:
        self._powered_ms = self.true_ms

    def uptime_ms(self) -> int:
        return self.true_ms - self._powered_ms

    def feed(self) -> None:
        pass

    def tidy_heap(self) -> None:
        pass

    def idle(self, ms: int, may_doze: bool = False) -> None:
        self.true_ms += ms

    def rest(self, ms: int, retain: dict) -> None:
        self.true_ms += ms

    def restart(self) -> None:
        raise SystemExit("the firmware asked for a restart")

    def set_rtc(self, unix_s: int) -> None:
        pass

    def battery_v(self) -> float | None:
        return self.volts


class SimulatedNetwork:
    """Its NTP is the simulation's own time, and sends nothing."""

    def __init__(self, board: SimulatedBoard, speed: float) -> None:
        self.board = board
        self.speed = speed
        self.up = True
        self._tls: ssl.SSLContext | None = None

    def join(self, deadline: Deadline) -> None:
        if not self.up:
            raise OSError("the simulated network is down")

    def leave(self) -> None:
        pass

    def rssi_dbm(self) -> None:
        return None

    def ask_time(self, host: str, port: int, deadline: Deadline) -> tuple[int, int]:
        return self.board.true_ms, 0

    def connect(self, host: str, port: int, ca: bytes | None, deadline: Deadline) -> "HostStream":
        connection = socket.create_connection((host, port), timeout=10)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if ca:
            self._tls = self._tls or ssl.create_default_context(cadata=ca.decode() if b"-----" in ca else ca)
            connection = self._tls.wrap_socket(connection, server_hostname=host)
        connection.setblocking(False)
        return HostStream(connection, self)


class HostStream:
    _BLOCKED = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)

    def __init__(self, connection: socket.socket, network: SimulatedNetwork) -> None:
        self._connection = connection
        self._network = network

    def send(self, data: memoryview) -> int:
        try:
            return self._connection.send(data)
        except self._BLOCKED:
            return 0

    def receive(self, most: int) -> bytes | None:
        try:
            return self._connection.recv(most)
        except self._BLOCKED:
            return None

    def wait(self, ms: int, sending: bool) -> None:
        started, speed = time.monotonic(), self._network.speed
        # Unless it is acknowledged at once, a broker that uses Nagle's algorithm holds its next packet for 40 ms.
        if hasattr(socket, "TCP_QUICKACK"):
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        with selectors.DefaultSelector() as selector:
            selector.register(self._connection, selectors.EVENT_WRITE if sending else selectors.EVENT_READ)
            selector.select(ms / 1000 / speed)
        # A busy host may oversleep, which would make the sensor miss the end of a minute.
        self._network.board.idle(min(ms, 1 + int((time.monotonic() - started) * 1000 * speed)))

    def close(self) -> None:
        self._connection.close()
