"""A board on a desk, in real time. It is told who it is by the environment, and leaves notes for the test."""

import os
import sys
import time

from extras import SoftI2C, Sys


class Implementation:
    name = "micropython"
    _machine = os.getenv("MACHINE")
    _mpy = sys.implementation._mpy
    version = (1, int(os.getenv("MINOR_VERSION")), 0)


Sys(platform=os.getenv("PLATFORM"), implementation=Implementation)
SoftI2C.plugged = not os.getenv("NO_METER")
DEEPSLEEP_RESET = 4


def note(event):
    with open(os.getenv("NOTES"), "a") as notes:
        notes.write(event + "\n")


def reset():
    note("reset")


def bootloader():
    note("bootloader")


def reset_cause():
    return 1


lightsleep = time.sleep_ms
mem32 = {0x40058000: 1 << 30}


class Pin:
    OUT = 1

    def __init__(self, number, mode=None, value=None):
        pass

    def value(self, level):
        pass


class ADC:
    def __init__(self, pin):
        pass

    def read_u16(self):
        return 32_000


class WDT:
    def __init__(self, timeout):
        assert timeout <= 8388

    def feed(self):
        note("fed")


class Timer:
    """A periodic one fires once, at once. A one-shot is never due."""

    ONE_SHOT = 0

    def __init__(self, number):
        pass

    def init(self, period, callback, mode=None):
        if mode is None:
            callback(self)


class RTC:
    def datetime(self, parts):
        pass

    def memory(self, data=None):
        return b""
