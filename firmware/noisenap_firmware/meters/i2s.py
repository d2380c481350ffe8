"""I2S microphones, weighted on the board. Each block of audio is overwritten by the next; only levels are kept."""

import gc
import math
from array import array

from noisenap_firmware.inlining import const
from noisenap_firmware.meters import a_weighting
from noisenap_firmware.meters.meter import Meter, MeterError

_STEP_MS = const(125)
_STEP_SAMPLES = a_weighting.RATE_HZ * _STEP_MS // 1000
_STEP_BLOCKS = _STEP_SAMPLES // a_weighting.BLOCK_SAMPLES
# Start-up takes up to 85 ms, and the filter then needs time to shed the microphone's DC offset.
_SETTLING_STEPS = const(4)
_MOST_WAITING_STEPS = const(240)
# The driver keeps 8 bytes a frame, so this rides out a 60 ms pause such as a garbage collection.
_BUFFER_BYTES = const(24_000)
# A data sheet's 0 dBFS is a sine whose peak, not its RMS, is 2^23.
_FULL_SCALE_DB = 20 * math.log10(8388608 / math.sqrt(2))
# Far below any microphone's own noise: the samples are constant.
_SILENT_DB = const(10)


class Driver(Meter):
    """Weighs audio in the driver's callback, which also runs while the program sleeps or waits for the network."""

    warmup_ms = 1000
    settle_ms = 0
    lightsleep_ok = False
    # Junk from a misaligned or floating data line is white noise, which wavers by less than this.
    flat_db = 0.9
    bus_pins = ("sck", "ws", "sd")
    _i2s = None

    def open(self) -> None:
        from machine import I2S, Pin

        self.close()
        # The driver's buffer needs one unbroken piece of the heap.
        gc.collect()
        self._offset_db = 94 - self.options["sensitivity_dbfs"] - _FULL_SCALE_DB - a_weighting.GAIN_DB
        if self.name == "sph0645" and self.board_name == "esp32":
            # It changes its data on the edge that an ESP32 samples, so each word arrives shifted left by one bit.
            self._offset_db -= 6.02
        self._words = array("i", bytearray(4 * a_weighting.BLOCK_SAMPLES))
        self._state = a_weighting.new_state()
        self._energy = 0.0
        self._blocks = -_SETTLING_STEPS * _STEP_BLOCKS
        # A ring of energies. Float objects kept in a list would pin blocks all over the heap until it had no room.
        self._steps = array("f", bytearray(4 * _MOST_WAITING_STEPS))
        self._written = self._taken = 0
        self._stalled_ms = 0
        sck, ws, sd = [Pin(self.options[name]) for name in self.bus_pins]
        self._i2s = I2S(
            0,
            sck=sck,
            ws=ws,
            sd=sd,
            mode=I2S.RX,
            bits=32,
            format=I2S.MONO,
            rate=a_weighting.RATE_HZ,
            ibuf=_BUFFER_BYTES,
        )
        self._i2s.irq(self._weigh_block)
        self._i2s.readinto(self._words)

    def measure(self, elapsed_ms: int) -> int:
        count = self._written - self._taken
        # No callback runs while the program is held up, as by a TLS handshake, so a late poll counts as one.
        self._stalled_ms = 0 if count else self._stalled_ms + min(elapsed_ms, self.poll_ms)
        if self._stalled_ms > 2 * _SETTLING_STEPS * _STEP_MS:
            # A callback is lost when the scheduler's queue is full, and nothing then asks for the next block.
            raise MeterError("meter-no-answer")
        silent = False
        for _ in range(count):
            mean_square = self._steps[self._taken % _MOST_WAITING_STEPS] / _STEP_SAMPLES
            self._taken += 1
            level_db = 10 * math.log10(max(mean_square, 1e-6)) + self._offset_db
            if level_db < _SILENT_DB:
                silent = True
            else:
                # The driver drops samples without a word, so only those that came count towards the coverage.
                self.interval.add(level_db, _STEP_MS)
        if silent:
            raise MeterError("meter-flat")
        return elapsed_ms

    def close(self) -> None:
        # Without its clock the microphone sleeps.
        i2s, self._i2s = self._i2s, None
        if i2s:
            i2s.deinit()

    def _weigh_block(self, _: object) -> None:
        if not self._i2s:
            return
        energy = a_weighting.energy(self._words, self._state)
        self._i2s.readinto(self._words)
        self._blocks += 1
        if self._blocks > 0:
            self._energy += energy
        if self._blocks == _STEP_BLOCKS:
            if self._written - self._taken < _MOST_WAITING_STEPS:
                self._steps[self._written % _MOST_WAITING_STEPS] = self._energy
                self._written += 1
            self._energy = 0.0
            self._blocks = 0
