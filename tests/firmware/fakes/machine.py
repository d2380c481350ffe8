"""`machine` on a Pico W or an ESP32. Whatever would misbehave on the board is reported as a complaint."""

import random

import utime
from world import CONFIG, NEVER, PICO, Restart, world

PWRON_RESET, WDT_RESET = 1, 3
if not PICO:
    DEEPSLEEP_RESET = 4


def reset_cause():
    return {"power": PWRON_RESET, "deepsleep": 4}.get(world.cause, WDT_RESET)


def reset():
    world.die("reset")
    world.interrupt()


def lightsleep(ms):
    if world.radio_since is not None or not PICO:
        world.tell("complaint", "lightsleep with the radio powered, or timed by an ESP32's RC oscillator")
    if ms > 4_294_967:
        raise ValueError("sleep too long")
    if not world.ms & 63:  # Any interrupt ends it early.
        ms = ms // 3 + 1
    world.rtc_offset_ms -= ms  # The RTC stands still.
    world.pass_time(ms)


def deepsleep(ms):
    if world.radio_since is not None or PICO or ms <= 0:
        world.tell("complaint", "deepsleep with the radio on, on a Pico, or for ever")
    world.tell("sleep", ms)
    true_ms = ms + ms * random.randint(-CONFIG["sleep_ppm"], CONFIG["sleep_ppm"]) // 1_000_000
    world.bark_at = NEVER
    true_ms = max(min(true_ms, world.event_at - world.ms), 0)
    world.rtc_offset_ms += ms - true_ms
    world.pass_time(true_ms)
    raise Restart("deepsleep")


class WDT:
    def __init__(self, timeout):
        if PICO and timeout > 8388:
            raise ValueError("timeout exceeds 8388")
        world.watchdog_ms = timeout
        self.feed()

    def feed(self):
        if world.ms > world.bark_at:
            world.interrupt()
        world.bark_at = world.ms + world.watchdog_ms


class _Registers:
    def __getitem__(self, address):
        return 1 << 30

    def __setitem__(self, address, value):
        if PICO and address == 0x40058000 and not value & 1 << 30:
            world.watchdog_ms = world.bark_at = NEVER


mem32 = _Registers()


class RTC:
    def datetime(self, parts):
        year, month, day, _, hour, minute, second, _ = parts
        world.rtc_offset_ms = int(utime.mktime((year, month, day, hour, minute, second, 0, 0))) * 1000 - world.ms

    if not PICO:

        def memory(self, data=None):
            if data is None:
                return world.rtc_memory
            if len(data) > 2048:
                raise ValueError("buffer too long")
            world.rtc_memory = data


class Pin:
    OUT = 1
    levels = {}

    def __init__(self, number, mode=None, value=None):
        self.number = number
        if value is not None:
            self.value(value)

    def value(self, level):
        if PICO and self.number == 25 and world.radio_since is not None:
            world.tell("complaint", "the radio's select line was moved under it")
        Pin.levels[self.number] = level


class ADC:
    """Behind a divider of three."""

    if PICO:

        def __init__(self, pin):
            self.connected = pin.number != 29 or Pin.levels.get(25)

        def read_u16(self):
            return round(self.volts() / 3.3 * 65535) if self.connected else 0

    else:
        ATTN_11DB = 3

        def __init__(self, pin, atten=0):
            self.most_volts = 2.45 if atten == 3 else 0.95

        def read_uv(self):
            return round(min(self.volts(), self.most_volts) * 1e6)

    def volts(self):
        return next(volts for since, volts in reversed(CONFIG["volts"]) if since * 1000 <= world.true_ms()) / 3
