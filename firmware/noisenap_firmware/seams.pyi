"""What the cycle is handed. Only type checkers read this file, so it takes no flash."""

from typing import Protocol

from noisenap_firmware.storage import Storage
from noisenap_firmware.uplink.deadline import Deadline

class Stream(Protocol):
    """A connection that never blocks, except in `wait`. A broken one raises OSError."""

    def send(self, data: memoryview) -> int:
        """How many bytes were taken, perhaps none."""

    def receive(self, most: int) -> bytes | None:
        """None while nothing has come, and empty once the other side has closed."""

    def wait(self, ms: int, sending: bool) -> None: ...
    def close(self) -> None: ...

class Network(Protocol):
    def join(self, deadline: Deadline) -> None: ...
    def leave(self) -> None:
        """Power the radio down."""

    def rssi_dbm(self) -> int | None: ...
    def ask_time(self, host: str, port: int, deadline: Deadline) -> tuple[int, int]:
        """Unix milliseconds now, and by how many they may be off."""

    def connect(self, host: str, port: int, ca: bytes | None, deadline: Deadline) -> Stream: ...

class Board(Protocol):
    name: str
    sleep_drift_ppm: int
    """How far `rest` may misjudge time, beyond the error of the crystal."""
    retained: dict | None
    """What `rest` was given, if the program has just restarted from it."""

    @property
    def storage(self) -> Storage: ...
    @property
    def network(self) -> Network: ...
    def uptime_ms(self) -> int:
        """Never wraps, and runs on through `rest`."""

    def feed(self) -> None:
        """Reassure the watchdog."""

    def tidy_heap(self) -> None:
        """Collect garbage now, so that what lives on is not scattered among it."""

    def idle(self, ms: int, may_doze: bool = False) -> None:
        """Wait, keeping exact time. Dozing stops the clocks of the buses."""

    def rest(self, ms: int, retain: dict) -> None:
        """Sleep as deeply as the board can. This may restart the program instead of returning."""

    def restart(self) -> None: ...
    def set_rtc(self, unix_s: int) -> None:
        """Set the time that certificates are checked against."""

    def battery_v(self) -> float | None: ...

class Meter(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def warmup_ms(self) -> int: ...
    @property
    def poll_ms(self) -> int: ...
    @property
    def lightsleep_ok(self) -> bool: ...
    def start(self) -> None: ...
    def poll(self) -> None: ...
    def take(self) -> tuple[float | None, float | None, float, str | None]:
        """End the interval and start the next: its Leq, maximum, coverage and fault."""

    def stop(self) -> None: ...

class Extension(Protocol):
    """Takes part in check-ins."""

    def report(self) -> dict:
        """Fields to add to a status."""

    def receive(self, kind: str, payload: bytes) -> None:
        """A `settings` or `update` message."""

    def wants_round(self) -> bool:
        """Whether to send one more status."""

    def finished(self, ok: bool) -> None:
        """The radio is off and the readings are in flash, so the board may be restarted."""
