"""The WiFi radio. Joining takes three seconds, and never gives up by itself."""

from world import NEVER, PICO, world

STA_IF = 0
STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = (-2, -3) if PICO else (201, 202)


def country(code):
    assert len(code) == 2


class WLAN:
    PM_NONE = 0

    def __init__(self, interface):
        self._active = False
        self._joined_at = NEVER
        self._status = 0

    def active(self, on=None):
        if on is None:
            return self._active
        self._active = on
        if on and world.radio_since is None:
            world.radio_since = world.ms
            world.pass_time(700)
        elif not on:
            self._joined_at = NEVER
            if not PICO:
                world.radio_off()

    if PICO:

        def deinit(self):
            world.radio_off()

    def config(self, name=None, pm=None):
        if name == "mac":
            return b"\x28\xcd\xc1\x00\x00\x01" if self._active else bytes(6)

    def connect(self, ssid, password):
        if not self._active:
            raise OSError(1)
        self._status = STAT_NO_AP_FOUND if not world.ask("wifi") else STAT_WRONG_PASSWORD * (password != "open sesame")
        self._joined_at = NEVER if self._status else world.ms + 3000

    def isconnected(self):
        return world.ms >= self._joined_at

    def status(self, name=None):
        return -61 if name == "rssi" else self._status

    def ifconfig(self):
        return "127.0.0.2", "255.0.0.0", "127.0.0.1", "127.0.0.1"
