"""Meters whose output voltage rises in step with the level in dB, such as DFRobot's SEN0232."""

from noisenap_firmware.inlining import const
from noisenap_firmware.meters.meter import Meter

# Averaging several conversions smooths the ADC's own noise: 20 mV is a whole decibel.
_CONVERSIONS = const(16)
_PICO_VOLTS_PER_COUNT = 3.3 / 65535


class Driver(Meter):
    """Samples the output as often as a "fast" meter renews it."""

    poll_ms = 125

    def open(self) -> None:
        from machine import ADC, Pin

        pin = Pin(self.options["adc"])
        if self.board_name == "esp32":
            # read_uv applies the chip's factory calibration. The Pico has neither it nor an attenuator.
            adc = ADC(pin, atten=ADC.ATTN_11DB)  # pyright: ignore
            self._convert, self._volts_per_count = adc.read_uv, 1e-6  # pyright: ignore
        else:
            self._convert, self._volts_per_count = ADC(pin).read_u16, _PICO_VOLTS_PER_COUNT

    def measure(self, elapsed_ms: int) -> int:
        volts = sum(self._convert() for _ in range(_CONVERSIONS)) / _CONVERSIONS * self._volts_per_count
        level_db = self.options["db_at_zero_volts"] + self.options["db_per_volt"] * volts
        # A sample says nothing about the rest of a long wait.
        self.interval.add(level_db, min(elapsed_ms, 2 * self.poll_ms))
        return elapsed_ms
