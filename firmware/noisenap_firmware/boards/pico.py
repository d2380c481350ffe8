"""The Raspberry Pi Pico W. It rests in lightsleep, since its deepsleep saves no more and loses the time."""

import machine

from noisenap_firmware.boards.chip import Chip, Wifi
from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.settings import Settings

_VSYS_PIN = const(29)
_RADIO_SELECT_PIN = const(25)
_WATCHDOG_CTRL = const(0x40058000)
_WATCHDOG_ENABLE = const(1 << 30)


class PicoWifi(Wifi):
    def leave(self) -> None:
        """`active(False)` alone leaves the radio chip powered."""
        super().leave()
        self.wlan.deinit()


class PicoW(Chip):
    name = "pico-w"
    watchdog_ms = 8388

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings, PicoWifi(settings.wifi))

    def stop_watchdog(self) -> None:
        """MicroPython has no call for it, but the RP2040 has a bit."""
        machine.mem32[_WATCHDOG_CTRL] &= ~_WATCHDOG_ENABLE

    def _doze(self, ms: int) -> None:
        machine.lightsleep(ms)

    def _pin_volts(self, pin: int) -> float:
        """VSYS shares its pin with the radio's clock, and reaches it only while the radio's select line is high."""
        gate = machine.Pin(_RADIO_SELECT_PIN, machine.Pin.OUT, value=1) if pin == _VSYS_PIN else None
        adc = machine.ADC(machine.Pin(pin))
        readings = sorted(adc.read_u16() for _ in range(9))
        if gate:
            gate.value(0)
        return readings[4] * 3.3 / 65535


ADAPTER = PicoW
