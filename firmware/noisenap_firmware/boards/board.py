"""What MicroPython offers everywhere. By itself this is the unix port: no radio, watchdog or battery."""

import gc
import sys
import time

from noisenap_firmware.boards.sockets import Sockets
from noisenap_firmware.inlining import const
from noisenap_firmware.storage import Storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from machine import WDT

    from noisenap_firmware.settings import Settings

_SLICE_MS = const(7_000)  # The Pico's watchdog waits 8.4 s at most, and goes on counting in sleep.
EPOCH_2000_S = 946_684_800


class Board:
    name = "unix"
    sleep_drift_ppm = 0

    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self.storage = Storage("data")
        self.network = Sockets()
        self.retained: "dict | None" = None
        self._watchdog: "WDT | None" = None
        self._ticks = time.ticks_ms()
        self._uptime_ms = 0

    def uptime_ms(self) -> int:
        ticks = time.ticks_ms()
        self._uptime_ms += time.ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._uptime_ms

    def start_watchdog(self) -> None:
        pass

    def stop_watchdog(self) -> None:
        pass

    def feed(self) -> None:
        if self._watchdog:
            self._watchdog.feed()

    def tidy_heap(self) -> None:
        gc.collect()

    def idle(self, ms: int, may_doze: bool = False) -> None:
        # A doze ends early at any interrupt, so this goes by the clock.
        end_ms = self.uptime_ms() + ms
        pause = self._doze if may_doze else time.sleep_ms
        while ms > 0:
            self.feed()
            pause(min(ms, _SLICE_MS))
            ms = end_ms - self.uptime_ms()
        self.feed()

    def rest(self, ms: int, retain: dict) -> None:
        self.idle(ms, True)

    def restart(self) -> None:
        sys.exit()

    def set_rtc(self, unix_s: int) -> None:
        pass

    def battery_v(self) -> "float | None":
        pin = self.settings.battery_pin
        try:
            return None if pin is None else self._pin_volts(pin) * self.settings.battery_divider
        except (OSError, ValueError):  # The pin has no ADC, or the radio holds it.
            return None

    def mac(self) -> "str | None":
        return self.network.mac()

    def _doze(self, ms: int) -> None:
        time.sleep_ms(ms)

    def _pin_volts(self, pin: int) -> float:
        raise ValueError("this board has no ADC")


ADAPTER = Board
