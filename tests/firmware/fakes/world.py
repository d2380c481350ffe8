"""The state behind the fakes: time, power, watchdog and radio. The test at the other end of the pipe is the network."""

import gc
import json
import random
import sys
from binascii import hexlify

CONFIG = json.loads(sys.stdin.readline())
PICO = CONFIG["board"] == "rp2"
EPOCH_S = 0 if PICO else 946_684_800
NEVER = 1 << 60
random.seed(CONFIG["seed"])


class Restart(BaseException):
    """Its argument is the cause: power, watchdog, reset, deepsleep or end."""


class World:
    def __init__(self):
        self.boot_true_ms = CONFIG["start"] * 1000
        self.ms = 0
        self.rtc_memory = b""
        self.rtc_offset_ms = 0

    def boot(self, cause, off_ms):
        rtc_ms = self.rtc_ms()
        self.boot_true_ms = self.true_ms() + off_ms
        self.ms = 0
        self.cause = cause
        self.dead = None
        self.watchdog_ms = self.bark_at = NEVER
        self.radio_since = None
        self.writes_left = NEVER
        # Wraps come sooner than the 12 days of a real boot.
        self.first_tick = (1 << 30) - random.randint(1, 3 * 86_400_000)
        self.rtc_offset_ms = rtc_ms
        if PICO or cause == "power":
            self.rtc_offset_ms = (1_609_459_200 if PICO else EPOCH_S) * 1000
        if cause == "power":
            self.rtc_memory = b""
            self.event_at = NEVER
            self.cut = json.loads(self.ask("cut"))
        at_s = min(self.cut[0], CONFIG["end"])
        self.event_at = (at_s * 1000 - self.boot_true_ms) * (1_000_000 + CONFIG["crystal_ppm"]) // 1_000_000 + 1

    def true_ms(self):
        return self.boot_true_ms + self.ms * 1_000_000 // (1_000_000 + CONFIG["crystal_ppm"])

    def rtc_ms(self):
        return self.rtc_offset_ms + self.ms

    def pass_time(self, ms):
        self.ms += ms
        if self.ms >= self.event_at or self.ms > self.bark_at:
            self.interrupt()

    def interrupt(self):
        if self.dead:
            raise Restart(self.dead)
        if self.ms > self.bark_at:
            self.die("watchdog")
        elif self.true_ms() >= CONFIG["end"] * 1000:
            self.die("end")
        elif self.cut[2] and self.writes_left == NEVER:
            # This cut waits for the flash to be busy.
            self.writes_left = self.cut[2]
            self.event_at = self.ms + 600_000
            return
        else:
            self.die("power")
        raise Restart(self.dead)

    def die(self, cause):
        """From here on nothing reaches flash or the network, and the next look at the clock ends the program."""
        self.tell("down", cause)
        self.radio_off()
        self.dead, self.event_at = cause, 0

    def radio_off(self):
        if self.radio_since is not None:
            self.tell("radio", self.ms - self.radio_since)
        self.radio_since = None

    def tell(self, verb, text=""):
        if not self.dead:
            sys.stdout.write(f"{verb} {self.true_ms()} {text}\n")

    def ask(self, verb, text="", data=b""):
        self.pass_time(0)
        if verb == "wifi":
            gc.collect()
            self.tell("heap", gc.mem_alloc())
        sys.stdout.write(f"?{verb} {self.true_ms()} {text}")
        for at in range(0, len(data), 200):
            sys.stdout.write(hexlify(data[at : at + 200]))
        sys.stdout.write("\n")
        answer = sys.stdin.readline().strip()
        if answer == "end":
            self.die("end")
            self.interrupt()
        return answer


world = World()
