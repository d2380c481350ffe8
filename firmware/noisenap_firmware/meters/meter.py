"""What all meters share: power, timing and recovery from errors."""

import time

from noisenap_firmware.meters import wiring
from noisenap_firmware.meters.interval import Interval

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class MeterError(Exception):
    """A failure that a driver can name. Its one argument is the fault."""


class Meter:
    """Call `start`, wait `warmup_ms`, `take` once to begin, then `poll` every `poll_ms` and `take` each minute.

    No method raises. A failing meter is set up afresh at each poll, and its intervals come back empty with a fault.
    """

    poll_ms = 1000
    warmup_ms = 2000
    # False where the bus must keep its clock between polls.
    lightsleep_ok = True
    # From setting the meter up until its levels can be trusted.
    settle_ms = 1000
    # Levels that stay within a band this narrow are stuck.
    flat_db = 0.5
    # Options that name pins which would feed a switched-off meter through its inputs.
    bus_pins: "tuple[str, ...]" = ()

    def __init__(self, options: dict, board_name: str) -> None:
        self.name = options["type"]
        self.options = options
        self.board_name = board_name
        self.interval = Interval()
        self._started = False
        self._open = False
        self._trouble = None
        self._began: Any = 0
        self._read_until: Any = 0

    def start(self) -> None:
        """Power up."""
        self._started = True
        self._begin_interval(time.ticks_ms())
        self._attempt(self._set_up)

    def poll(self) -> None:
        """Collect what the meter has heard. Calls that come much sooner than `poll_ms` cost next to nothing."""
        if self._started and time.ticks_diff(time.ticks_ms(), self._read_until) >= self.poll_ms // 2:
            self._attempt(self._read if self._open else self._set_up)

    def take(self) -> "tuple[float | None, float | None, float, str | None]":
        """End the interval and begin the next: Leq and maximum in dB, the share of it measured, and any fault."""
        now = time.ticks_ms()
        if self._open:
            self._attempt(self._read)
        length_ms = time.ticks_diff(now, self._began)
        result = self.interval.result(length_ms, self.flat_db, self.options["floor_db"], self._trouble)
        self._begin_interval(now)
        return result

    def stop(self) -> None:
        """Power down, whether or not the meter was started in this boot."""
        self._started = self._open = False
        self._attempt(self.close)
        self._attempt(lambda: wiring.power_off(self.options, self.board_name, self.bus_pins))

    def open(self) -> None:
        """Driver: take the bus and make the meter measure."""
        raise NotImplementedError

    def measure(self, elapsed_ms: int) -> int:
        """Driver: add what was heard in the last `elapsed_ms` to `interval`. Returns how much of that is dealt with."""
        raise NotImplementedError

    def close(self) -> None:
        """Driver: put the meter to sleep, if it can, and release the bus."""

    def _begin_interval(self, now: "Any") -> None:
        self.interval = Interval()
        self._began = now
        self._trouble = None

    def _set_up(self) -> None:
        self._read_until = time.ticks_ms()
        wiring.power_on(self.options, self.board_name)
        self.open()
        self._open = True
        self._read_until = time.ticks_add(time.ticks_ms(), self.settle_ms)

    def _read(self) -> None:
        since = self._read_until
        elapsed_ms = time.ticks_diff(time.ticks_ms(), since)
        if elapsed_ms > 0:
            self._read_until = time.ticks_add(since, elapsed_ms)
            self._read_until = time.ticks_add(since, self.measure(elapsed_ms))

    def _attempt(self, step: "Callable[[], None]") -> None:
        try:
            step()
        except MeterError as error:
            self._trouble = error.args[0]
            # One garbled answer is no reason to lose the settling time as well.
            self._open = self._open and self._trouble == "meter-garbled"
        except Exception as error:
            self._trouble = "meter-no-answer" if isinstance(error, OSError) else "meter-setup"
            self._open = False
