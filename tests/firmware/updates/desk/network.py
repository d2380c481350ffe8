"""A radio that joins one network. It names no DNS server, so the host's own resolver finds localhost."""

STA_IF = 0
STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = -2, -3


def country(code):
    pass


class WLAN:
    PM_NONE = 0

    def __init__(self, interface):
        pass

    def active(self, on=None):
        return False

    def deinit(self):
        pass

    def config(self, name=None, pm=None):
        print("I (512) wifi: a line of the driver's own log")
        return b"\x28\xcd\xc1\x00\x00\x01"

    def connect(self, ssid, password):
        if (ssid, password) != ("Càmpus IoT", 'it\'s "open" sésame'):
            raise OSError("wrong password")

    def isconnected(self):
        return True

    def status(self, name=None):
        return -61

    def ifconfig(self):
        return "127.0.0.1", "255.0.0.0", "127.0.0.1", None
