"""Parts of a board that the loader and a real meter driver need."""

import sys


class Sys:
    """Stands in for `sys`, whose attributes cannot be set."""

    def __init__(self, **attributes):
        for name, value in attributes.items():
            setattr(self, name, value)
        sys.modules["sys"] = self

    def __getattr__(self, name):
        return getattr(sys, name)


class SoftI2C:
    """A PCB Artists module that hears 60 and 62 dB in turn."""

    plugged = True

    def __init__(self, scl, sda, freq):
        pass

    def writeto_mem(self, address, register, data):
        if not self.plugged:
            raise OSError(19)

    def readfrom_mem(self, address, register, count):
        return b"\x02\x00\x7d" if register == 0x06 else (b"\x3c\x3e" * 50)[:count]
