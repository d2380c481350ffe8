"""What the Pico W and the ESP32 share."""

import time
from binascii import hexlify

import machine
import network

from noisenap_firmware.boards.board import EPOCH_2000_S, Board
from noisenap_firmware.boards.sockets import Sockets
from noisenap_firmware.inlining import const
from noisenap_firmware.uplink.deadline import LinkError, NoAnswer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.settings import Settings
    from noisenap_firmware.uplink.deadline import Deadline

_JOIN_POLL_MS = const(250)


class Wifi(Sockets):
    def __init__(self, wifi: dict) -> None:
        super().__init__()
        self._wifi = wifi
        self.wlan = network.WLAN(network.STA_IF)

    def join(self, deadline: "Deadline") -> None:
        if not self._wifi:
            raise LinkError("wifi", "the settings name no network")
        wlan = self.wlan
        if self._wifi.get("country"):
            network.country(self._wifi["country"])
        wlan.active(True)
        # Power saving makes a Pico W miss packets, and the radio is on only for seconds.
        wlan.config(pm=wlan.PM_NONE)
        wlan.connect(self._wifi["ssid"], self._wifi.get("password") or "")
        try:
            while not wlan.isconnected():
                deadline.board.idle(min(deadline.slice_ms(), _JOIN_POLL_MS))
        except NoAnswer:
            reasons = {network.STAT_WRONG_PASSWORD: "wrong password", network.STAT_NO_AP_FOUND: "network not found"}
            raise LinkError("wifi", reasons.get(wlan.status(), "no address was given in time"))
        self.name_server = wlan.ifconfig()[3]

    def leave(self) -> None:
        self.wlan.active(False)

    def rssi_dbm(self) -> "int | None":
        try:
            return self.wlan.status("rssi")
        except OSError:
            return None

    def mac(self) -> str:
        was_on = self.wlan.active()
        self.wlan.active(True)  # A Pico W gives zeros until its radio has started.
        address = hexlify(self.wlan.config("mac"), ":").decode()
        if not was_on:
            self.leave()
        return address


class Chip(Board):
    watchdog_ms = 0

    def __init__(self, settings: "Settings", wifi: Wifi) -> None:
        super().__init__(settings)
        self.network = wifi

    def start_watchdog(self) -> None:
        self._watchdog = machine.WDT(timeout=self.watchdog_ms)

    def restart(self) -> None:
        machine.reset()

    def set_rtc(self, unix_s: int) -> None:
        since_epoch_s = unix_s - (EPOCH_2000_S if time.gmtime(0)[0] == 2000 else 0)
        year, month, day, hour, minute, second, weekday = time.gmtime(since_epoch_s)[:7]
        machine.RTC().datetime((year, month, day, weekday, hour, minute, second, 0))
