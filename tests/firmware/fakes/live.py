"""Runs the firmware's own `main` on the fakes, through every restart, until the world ends."""

import gc
import sys

# The fakes share the firmware's heap, so they are packed as tightly as it packs itself.
gc.threshold(2048)

import json  # noqa: E402
import socket  # noqa: E402

from flash import Flash  # noqa: E402
from world import CONFIG, NEVER, Restart, world  # noqa: E402

BOOT_MS = 900


class Meter:
    """Its levels spell out the true second at which the interval began, unless the test gives them."""

    name = "fake"
    warmup_ms = 2000
    poll_ms = CONFIG["poll_ms"]
    lightsleep_ok = True

    def __init__(self, settings, board_name):
        self._warm_at = NEVER

    def start(self):
        self._warm_at = world.ms + self.warmup_ms
        self._since = NEVER
        self._polled, self._unheard_ms = world.ms, 0

    def poll(self):
        if CONFIG["interrupt_at"] and world.true_ms() >= CONFIG["interrupt_at"] * 1000:
            raise KeyboardInterrupt
        if CONFIG["hang_at"] and world.true_ms() >= CONFIG["hang_at"] * 1000:
            CONFIG["hang_at"] = None
            world.pass_time(61_000)
        self._unheard_ms += max(world.ms - self._polled - 2 * self.poll_ms, 0)
        self._polled = world.ms

    def take(self):
        if world.ms < self._warm_at:
            world.tell("complaint", "the meter was read before it was warm")
        length_ms, self._since = world.ms - self._since, world.ms
        unheard_ms, self._unheard_ms = self._unheard_ms, 0
        if not 50_000 < length_ms < 70_000:
            return None, None, 0.0, None
        second = (world.true_ms() - length_ms + 500) // 1000
        world.tell("minute", second)
        leq_db = float(world.ask("level", second)) if CONFIG["ask_levels"] else 20 + second % 1000 / 10
        return leq_db, leq_db + second // 1000 % 500 / 10, 1 - unheard_ms / length_ms, None

    def stop(self):
        self._warm_at = NEVER


def install(flash):
    flash.mount()
    with open("settings.json", "w") as file:
        json.dump(CONFIG["settings"], file)
    with open("ca.der", "w") as file:
        file.write("a certificate")
    with open("program", "wb") as file:
        for _ in range(CONFIG["program_blocks"] * 16):
            file.write(bytes(255))


def complaining_of_memory(run):
    """The firmware survives a check-in that runs out of heap, which would hide it."""

    def watched(visit, time_only):
        try:
            return run(visit, time_only)
        except MemoryError as error:
            world.tell("complaint", error)
            raise

    return watched


def live():
    import noisenap_firmware

    Meter.build = Meter
    noisenap_firmware.meters = sys.modules["noisenap_firmware.meters"] = Meter
    for name in ("ssl", "network", "machine", "select", "time"):
        __import__(name)
    from noisenap_firmware import boards, main
    from noisenap_firmware.cycle.checkin import CheckIn

    CheckIn.run = complaining_of_memory(CheckIn.run)
    detect = boards.detect
    boards.detect = lambda settings: detect(settings, CONFIG["board"])
    world.boot("power", 0)
    flash = Flash(world)
    install(flash)
    while True:
        world.ms += BOOT_MS
        world.tell("boot", world.cause)
        socket.Piped.open_count = 0
        gc.collect()
        flash.mount()
        try:
            main.main()
        except KeyboardInterrupt:
            world.tell("interrupted")
            world.pass_time(600_000)
            return world.tell("left-alone")
        except Restart as restart:
            cause = world.dead or restart.args[0]
        if cause == "end":
            return print("erases", world.true_ms(), flash.erases)
        world.boot(cause, world.cut[1] * 1000 if cause == "power" else 0)


live()
