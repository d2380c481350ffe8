"""RS485 noise transmitters that hold the present level in one Modbus RTU register."""

import struct
import time

from noisenap_firmware.inlining import const
from noisenap_firmware.meters.meter import Meter, MeterError

PARITIES = {"none": None, "even": 0, "odd": 1}
_REPLY_BYTES = const(7)
_REFUSAL_BYTES = const(5)
_ANSWER_WITHIN_MS = const(400)


def _sealed(frame: bytes) -> bytes:
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 if crc & 1 else crc >> 1
    return frame + struct.pack("<H", crc)


class Driver(Meter):
    """Asks at one poll and reads the answer at the next, so it never waits for a slow or absent transmitter."""

    poll_ms = 500
    warmup_ms = 5000
    settle_ms = 0
    lightsleep_ok = False
    # Slow transmitters average so long that steady sound moves them by only a count or two.
    flat_db = 0.05
    bus_pins = ("tx", "rx")
    _uart = None

    def open(self) -> None:
        from machine import UART, Pin

        options = self.options
        self.close()
        self._uart = UART(
            options["uart"],
            baudrate=options["baud"],
            parity=PARITIES[options["parity"]],
            tx=Pin(options["tx"]),
            rx=Pin(options["rx"]),
            timeout=0,
        )
        self._driver_enable = None if options["de"] is None else Pin(options["de"], Pin.OUT, value=0)
        self._request = _sealed(struct.pack(">BBHH", options["unit"], options["function"], options["register"], 1))
        self._ask()

    def measure(self, elapsed_ms: int) -> int:
        assert self._uart
        received = self._uart.read() or b""
        # Some transceivers hear their own request, or a stray byte as the line turns round.
        self._received = (self._received + received).replace(self._request, b"")[-32:]
        level_db = self._level_db()
        if level_db is None and time.ticks_diff(time.ticks_ms(), self._asked_at) < _ANSWER_WITHIN_MS:
            return 0
        heard_something = bool(self._received)
        self._ask()
        if level_db is None:
            raise MeterError("meter-garbled" if heard_something else "meter-no-answer")
        # A sample says nothing about the rest of a long wait.
        self.interval.add(level_db, min(elapsed_ms, 2 * self.poll_ms))
        return elapsed_ms

    def close(self) -> None:
        if self._uart:
            self._uart.deinit()
            self._uart = None

    def _ask(self) -> None:
        assert self._uart
        if self._driver_enable:
            self._driver_enable.value(1)
        self._uart.write(self._request)
        if self._driver_enable:
            self._uart.flush()
            self._driver_enable.value(0)
        self._received = b""
        self._asked_at = time.ticks_ms()

    def _level_db(self) -> "float | None":
        unit, function = self.options["unit"], self.options["function"]
        if self._frame(bytes((unit, function | 0x80)), _REFUSAL_BYTES):
            raise MeterError("meter-refused")
        reply = self._frame(bytes((unit, function, 2)), _REPLY_BYTES)
        return struct.unpack_from(">H", reply, 3)[0] * self.options["db_per_count"] if reply else None

    def _frame(self, head: bytes, length: int) -> "bytes | None":
        at = self._received.find(head)
        frame = self._received[at : at + length]
        return frame if at >= 0 and len(frame) == length and _sealed(frame[:-2]) == frame else None
