"""The PCB Artists I2C decibel meter."""

import time

from noisenap_firmware.inlining import const
from noisenap_firmware.meters import wiring
from noisenap_firmware.meters.meter import Meter, MeterError

_CONTROL = const(0x06)
_RESET = const(0x09)
_HISTORY = const(0x14)
_HISTORY_LENGTH = const(100)
_A_WEIGHTED = const(0x02)
_POWER_DOWN = const(0x01)
_SYSTEM_RESET = const(0x08)
_RESET_MS = const(20)
# The maker does not say whether the module averages energy or decibels. Over so short a time it hardly matters.
_STEP_MS = const(125)
# Control, then the averaging time, high byte first.
_CONFIGURATION = bytes((_A_WEIGHTED, 0, _STEP_MS))


class Driver(Meter):
    """Reads the module's history of 125 ms levels, so a poll that is up to 12 s late loses nothing."""

    bus_pins = ("sda", "scl")

    def open(self) -> None:
        self._bus = wiring.i2c(self.options)
        # A reset is the only way out of power-down.
        self._write(_RESET, _SYSTEM_RESET)
        time.sleep_ms(_RESET_MS)
        for offset, value in enumerate(_CONFIGURATION):
            self._write(_CONTROL + offset, value)

    def measure(self, elapsed_ms: int) -> int:
        steps = elapsed_ms // _STEP_MS
        if steps:
            address = self.options["address"]
            # A dip in its supply brings back the 1000 ms default, and the history would be read eight times too far.
            if self._bus.readfrom_mem(address, _CONTROL, len(_CONFIGURATION)) != _CONFIGURATION:
                raise MeterError("meter-restarted")
            for level_db in self._bus.readfrom_mem(address, _HISTORY, min(steps, _HISTORY_LENGTH)):
                self.interval.add(level_db, _STEP_MS)
        return steps * _STEP_MS

    def close(self) -> None:
        self._bus = wiring.i2c(self.options)
        self._write(_CONTROL, _A_WEIGHTED | _POWER_DOWN)

    def _write(self, register: int, value: int) -> None:
        self._bus.writeto_mem(self.options["address"], register, bytes((value,)))
