"""The ESP32. It rests in deep sleep, which restarts the program and is timed by an RC oscillator."""

import time

import machine

from noisenap_firmware.boards.chip import Chip, Wifi
from noisenap_firmware.inlining import const
from noisenap_firmware.storage import seal, unseal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.settings import Settings

_PAUSED_WATCHDOG_MS = const(3_600_000)


class Esp32(Chip):
    name = "esp32"
    watchdog_ms = 60_000
    sleep_drift_ppm = 20_000

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings, Wifi(settings.wifi))
        rtc = machine.RTC()
        kept = unseal(rtc.memory())
        # RTC memory also survives a crash, after which the times in it would be stale.
        rtc.memory(b"")
        if kept and machine.reset_cause() == machine.DEEPSLEEP_RESET:
            self.retained = kept["retained"]
            self._ticks = time.ticks_ms()
            self._uptime_ms = kept["uptime_ms"] + _rtc_ms() - kept["rtc_ms"]

    def stop_watchdog(self) -> None:
        """It cannot be stopped, only given longer."""
        machine.WDT(timeout=_PAUSED_WATCHDOG_MS)

    def rest(self, ms: int, retain: dict) -> None:
        machine.RTC().memory(seal({"retained": retain, "uptime_ms": self.uptime_ms(), "rtc_ms": _rtc_ms()}))
        machine.deepsleep(ms)

    def _pin_volts(self, pin: int) -> float:
        adc = machine.ADC(machine.Pin(pin), atten=machine.ADC.ATTN_11DB)
        return sorted(adc.read_uv() for _ in range(9))[4] / 1e6


def _rtc_ms() -> int:
    return time.time_ns() // 1_000_000


ADAPTER = Esp32
