"""Buses that hand their bytes to whichever of `devices` is on the bench."""

import time


class Bench:
    board = "pico-w"
    device = None
    pins = {}


class Pin:
    IN, OUT = 0, 1

    def __init__(self, number, mode=-1, pull=-1, value=None, **extra):
        if not 0 <= number < 40:
            raise ValueError("invalid pin")
        if extra and Bench.board != "esp32":
            raise TypeError("extra keyword arguments given")
        self.number = number
        if mode != -1:
            Bench.pins[number] = dict(extra, mode=mode, value=value)

    def value(self, level):
        Bench.pins[self.number]["value"] = level


class SoftI2C:
    def __init__(self, scl, sda, freq):
        assert (sda.number, scl.number) == {"pico-w": (4, 5), "esp32": (21, 22)}[Bench.board]

    def _at(self, address):
        if not (Bench.device and Bench.device.address == address and Bench.device.answers()):
            raise OSError(19)
        return Bench.device

    def writeto(self, address, data):
        self._at(address).write(data)

    def readfrom(self, address, count):
        return self._at(address).read(count)

    def writeto_mem(self, address, register, data):
        self.writeto(address, bytes([register]) + data)

    def readfrom_mem(self, address, register, count):
        self.writeto(address, bytes([register]))
        return self.readfrom(address, count)


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin, atten=None):
        if Bench.board == "esp32":
            assert pin.number >= 32, "the second ADC block fails while WiFi is on"
            self.read_uv = lambda: int(min(Bench.device.volts(), 3.1 if atten == 3 else 0.95) * 1e6)
        elif atten is not None or not 26 <= pin.number <= 28:
            raise ValueError("Pin doesn't have ADC capabilities")

    def read_u16(self):
        assert Bench.board == "pico-w", "an ESP32's raw counts are not calibrated"
        code = min(4095, int(Bench.device.volts() / 3.3 * 4096 + 0.5))
        return code << 4 | code >> 8


class UART:
    def __init__(self, number, baudrate, parity, tx, rx, timeout):
        assert timeout == 0
        self._line = (baudrate, parity)

    def write(self, frame):
        Bench.device.hear(frame, self._line)

    def flush(self):
        time.sleep_ms(9)

    def read(self):
        return Bench.device.arrived() or None

    def deinit(self):
        pass


class I2S:
    """Non-blocking mode: each `readinto` is filled once, in real time, and then the callback runs."""

    RX, MONO = 0, 0

    def __init__(self, number, sck, ws, sd, mode, bits, format, rate, ibuf):
        if Bench.board == "pico-w" and ws.number != sck.number + 1:
            raise ValueError("invalid ws (must be sck+1)")
        assert (bits, rate) == (32, 48_000) and not time.every_ms
        self._buffer = None
        self._frames_done = time.elapsed_ms * 48
        self._frames_kept = ibuf // 8
        time.every_ms.append(self._run)

    def irq(self, callback):
        self._callback = callback

    def readinto(self, buffer):
        self._buffer = buffer

    def deinit(self):
        time.every_ms.clear()

    def _run(self):
        microphone = Bench.device
        if microphone.interrupts_off:
            self._frames_done = max(self._frames_done, time.elapsed_ms * 48 - self._frames_kept)
            return
        while self._buffer and time.elapsed_ms * 48 - self._frames_done >= len(self._buffer):
            buffer, self._buffer = self._buffer, None
            microphone.fill(buffer, self._frames_done // 48)
            self._frames_done += len(buffer)
            if microphone.lose_callback:
                microphone.lose_callback = False
            else:
                self._callback(self)
