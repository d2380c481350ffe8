"""Meters as their documents describe them, register by register. A `sound` maps milliseconds to dB."""

import math
import struct
import time
from array import array

from machine import Bench


def mean_db(sound, start_ms, end_ms):
    times = range(start_ms, end_ms, 25)
    return 10 * math.log10(sum(10 ** (sound(at) / 10) for at in times) / len(times))


class Device:
    plugged = True
    power_pin = None

    def __init__(self, sound):
        self.sound = sound
        Bench.device = self
        self.reset()

    def reset(self):
        self.reset_at = time.elapsed_ms

    def answers(self):
        if self.power_pin is not None and not Bench.pins.get(self.power_pin, {}).get("value"):
            return False
        return self.plugged and time.elapsed_ms - self.reset_at >= 5


class PcbArtists(Device):
    address = 0x48
    stuck_byte = None

    def reset(self):
        super().reset()
        self.registers = {0x06: 0x02, 0x07: 0x03, 0x08: 0xE8}
        self.average_ms = 1000

    def asleep(self):
        return bool(self.registers[0x06] & 1)

    def write(self, data):
        self.pointer = data[0]
        if len(data) == 1:
            return
        if self.pointer == 0x09:
            if data[1] & 0x08:
                self.reset()
        elif not self.asleep():
            self.registers[self.pointer] = data[1]
            if self.pointer == 0x08:
                self.average_ms = self.registers[0x07] << 8 | data[1]

    def read(self, count):
        return bytes([self._register(self.pointer + step) for step in range(count)])

    def _register(self, number):
        if number < 0x14:
            return self.registers[number]
        assert number <= 0x77 and not self.asleep()
        if self.stuck_byte is not None:
            return self.stuck_byte
        done = (time.elapsed_ms - self.reset_at) // self.average_ms - (number - 0x14)
        end_ms = self.reset_at + done * self.average_ms
        if done <= 0:
            return 0
        if end_ms - self.reset_at < 1000:
            return 112
        return round(mean_db(self.sound, end_ms - self.average_ms, end_ms))


def crc8(word):
    """Long division by x^8 + x^5 + x^4 + 1."""
    remainder = (int.from_bytes(word, "big") ^ 0xFF00) << 8
    for bit in range(23, 7, -1):
        if remainder >> bit & 1:
            remainder ^= 0x131 << bit - 8
    return remainder


assert crc8(b"\xbe\xef") == 0x92 and crc8(b"\x42\x83") == 0xF8


class Dnms(Device):
    address = 0x55
    version = b"DNMS Version 5.2.0"
    compute_ms = 12
    garble = 0
    levels = None
    microphone = None

    def reset(self):
        super().reset()
        self.cut_at = self.ready_at = time.elapsed_ms

    def write(self, data):
        assert len(data) == 2
        command = data[0] << 8 | data[1]
        now = time.elapsed_ms
        if command == 0x0002:
            self.reply = self.version
        elif command == 0x0003:
            heard = {self.sound(at) for at in range(self.cut_at, now, 25)}
            self.result = (mean_db(self.sound, self.cut_at, now), min(heard), max(heard))
            self.cut_at, self.ready_at = now, now + self.compute_ms
        elif command == 0x0004:
            self.reply = bytes([0, now >= self.ready_at])
        elif command == 0x0005:
            assert now >= self.ready_at
            self.reply = struct.pack(">fff", *(self.levels or self.result))
        else:
            self.microphone = {0x001B: "ICS-43434", 0x001C: "IM72D128"}[command]

    def read(self, count):
        words = [self.reply[at : at + 2] for at in range(0, len(self.reply), 2)]
        reply = bytearray(b"".join([word + bytes([crc8(word)]) for word in words]))
        assert count == len(reply)
        if self.garble and count == 18:
            self.garble -= 1
            reply[0] ^= 0x01
        return bytes(reply)


class Analog(Device):
    db_per_volt = 50
    db_at_zero_volts = 0

    def volts(self):
        return (self.sound(time.elapsed_ms) - self.db_at_zero_volts) / self.db_per_volt if self.answers() else 0.0


def crc16(frame):
    """Long division by x^16 + x^15 + x^2 + 1, on reflected bits."""
    remainder = int.from_bytes(frame, "little") ^ 0xFFFF
    for _ in range(8 * len(frame)):
        remainder = (remainder ^ 0x14003 if remainder & 1 else remainder) >> 1
    return frame + remainder.to_bytes(2, "little")


assert crc16(b"\x01\x03\x00\x00\x00\x01") == b"\x01\x03\x00\x00\x00\x01\x84\x0a"


class Modbus(Device):
    line = (9600, None)
    unit, function, register, counts_per_db = 1, 3, 0, 10
    delay_ms = 30
    de_pin = None
    echo = False
    garble = 0
    pending = b""

    def hear(self, frame, line):
        driven = self.de_pin is None or Bench.pins.get(self.de_pin, {}).get("value")
        if not (driven and self.answers() and line == self.line and frame[0] == self.unit):
            return
        assert crc16(frame[:-2]) == frame
        if frame[1:6] == struct.pack(">BHH", self.function, self.register, 1):
            count = round(self.sound(time.elapsed_ms) * self.counts_per_db)
            reply = crc16(struct.pack(">BBBH", self.unit, self.function, 2, count))
        else:
            reply = crc16(bytes([self.unit, frame[1] | 0x80, 2]))
        if self.garble:
            self.garble -= 1
            reply = reply[:3] + bytes([reply[3] ^ 1]) + reply[4:]
        self.pending = (frame + b"\x00" if self.echo else b"") + reply
        self.due_ms = time.elapsed_ms + self.delay_ms

    def arrived(self):
        if not self.pending or time.elapsed_ms < self.due_ms:
            return b""
        assert self.de_pin is None or not Bench.pins[self.de_pin]["value"], "the line is still driven"
        reply, self.pending = self.pending, b""
        return reply


class Microphone(Device):
    """Hears a 960 Hz tone, which fills a block with whole cycles and which A-weighting lowers by 0.13 dB."""

    interrupts_off = False
    lose_callback = False
    shift = 0
    offset = 0

    def reset(self):
        super().reset()
        self.blocks = {}

    def fill(self, words, at_ms):
        level_db = self.sound(at_ms) if self.answers() else None
        if level_db not in self.blocks:
            peak = 0 if level_db is None else 420426 * 10 ** ((level_db + 0.13 - 94) / 20)
            cycle = [round(peak * math.sin(2 * math.pi * at / 50)) + self.offset for at in range(50)]
            self.blocks[level_db] = array("i", [sample << 8 + self.shift | 0xA5 for sample in cycle])
        for at in range(0, len(words), 50):
            words[at : at + 50] = self.blocks[level_db]


class Recording(Device):
    """Plays a file of 32-bit words."""

    interrupts_off = False
    lose_callback = False

    def fill(self, words, at_ms):
        assert self.sound.readinto(words) == 4 * len(words)
