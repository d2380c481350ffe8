"""sensor.community's DNMS: a Teensy that computes LAeq itself and answers on I2C."""

import struct
import time

from noisenap_firmware.inlining import const
from noisenap_firmware.meters import wiring
from noisenap_firmware.meters.meter import Meter, MeterError

MICROPHONES = {"ics-43434": 0x001B, "im72d128": 0x001C}
_VERSION = const(0x0002)
_END_INTERVAL = const(0x0003)
_READY = const(0x0004)
_LEVELS = const(0x0005)
_READY_TRIES = const(40)
_READY_WAIT_MS = const(5)
# Its levels come in steps of about 35 ms, so a shorter interval may hold none.
_SHORTEST_MS = const(200)


def _crc8(word: bytes) -> int:
    crc = 0xFF
    for byte in word:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31 if crc & 0x80 else crc << 1) & 0xFF
    return crc


class Driver(Meter):
    """Ends the DNMS's interval at each poll, so an error on the bus costs a second and not the minute."""

    # A Teensy on a switched supply needs two seconds to boot.
    warmup_ms = 5000
    settle_ms = 0
    bus_pins = ("sda", "scl")

    def open(self) -> None:
        self._bus = wiring.i2c(self.options)
        if not self._ask(_VERSION, 9).startswith(b"DNMS"):
            raise MeterError("meter-unknown-device")
        self._send(MICROPHONES[self.options["microphone"]])
        self._in_step = False

    def measure(self, elapsed_ms: int) -> int:
        if elapsed_ms < _SHORTEST_MS:
            return 0
        self._send(_END_INTERVAL)
        # The first interval began at some unknown time.
        usable, self._in_step = self._in_step, True
        self._wait_until_ready()
        leq_db, lowest_db, highest_db = struct.unpack(">fff", self._ask(_LEVELS, 6))
        if usable:
            self.interval.add(leq_db, elapsed_ms)
            self.interval.reach(lowest_db)
            self.interval.reach(highest_db)
        return elapsed_ms

    def _wait_until_ready(self) -> None:
        for _ in range(_READY_TRIES):
            time.sleep_ms(_READY_WAIT_MS)
            if any(self._ask(_READY, 1)):
                return
        raise MeterError("meter-not-ready")

    def _send(self, command: int) -> None:
        self._bus.writeto(self.options["address"], struct.pack(">H", command))

    def _ask(self, command: int, words: int) -> bytes:
        self._send(command)
        reply = self._bus.readfrom(self.options["address"], 3 * words)
        starts = range(0, len(reply), 3)
        if any(_crc8(reply[at : at + 2]) != reply[at + 2] for at in starts):
            raise MeterError("meter-garbled")
        return b"".join([reply[at : at + 2] for at in starts])
