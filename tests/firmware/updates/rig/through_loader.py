"""Boots /main.py from littlefs on the firmware's fakes, through every restart, with nothing imported beforehand."""

import binascii
import gc
import json
import os
import sys

import vfs
from extras import SoftI2C, Sys
from world import CONFIG, NEVER, Restart, world


class Timer:
    ONE_SHOT = 0
    due_ms = NEVER

    def __init__(self, number):
        assert number == (-1 if CONFIG["board"] == "rp2" else 0)

    def init(self, mode, period, callback):
        Timer.due_ms, Timer.callback = world.ms + period, [callback]


def pass_time(ms):
    type(world).pass_time(world, ms)
    if world.ms >= Timer.due_ms:
        Timer.due_ms = NEVER
        Timer.callback[0](None)


def install(flash):
    flash.mount()
    for name, source in CONFIG["files"].items():
        with open(source, "rb") as original, open(name, "wb") as copy:
            while piece := original.read(4096):
                copy.write(piece)
    with open("settings.json", "w") as file:
        json.dump(CONFIG["settings"], file)


def forget_firmware():
    Timer.due_ms = NEVER
    for name in list(sys.modules):
        if name.startswith("noisenap_firmware"):
            # A stale word on the C stack can keep a module alive, and with it a heap that a reset would have cleared.
            sys.modules.pop(name).__dict__.clear()
    if sys.path[0] == "/slot":
        vfs.umount(sys.path.pop(0))
    gc.collect()


def inventory():
    with open("settings.json") as file:
        left = {"names": sorted(os.listdir()), "settings": json.load(file), "b_crc": 0}
    if "b.bin" in left["names"]:
        with open("b.bin", "rb") as file:
            while piece := file.read(1024):
                left["b_crc"] = binascii.crc32(piece, left["b_crc"])
    return left


def live():
    world.pass_time = pass_time
    import socket

    import machine
    from flash import Flash

    machine.Timer, machine.SoftI2C = Timer, SoftI2C
    Sys(platform=CONFIG["board"], print_exception=lambda error: world.tell("crash", repr(error)))
    world.boot("power", 0)
    flash = Flash(world, CONFIG["blocks"])
    install(flash)
    for fake in ("network", "select", "ssl", "time"):
        __import__(fake)
    gc.collect()
    ballast = bytearray(gc.mem_free() - 1024 * CONFIG["heap_kb"])  # noqa: F841
    with open("main.py") as file:
        main_py = compile(file.read(), "main.py", "exec")
    gc.collect()
    world.writes_left = CONFIG["cut_at_write"] or NEVER
    while True:
        world.tell("boot", world.cause)
        socket.Piped.open_count = 0
        flash.mount()
        try:
            exec(main_py, {"__name__": "__main__"})
            raise AssertionError("main.py ended without a restart")
        except BaseException as error:
            # Without power nothing runs, so whatever failed after the cut did not happen.
            if not (world.dead or isinstance(error, Restart)):
                raise
            cause = "power" if world.writes_left == 0 else world.dead or error.args[0]
        forget_firmware()
        # The count towards the cut runs on through restarts, so that it reaches the loader's writes too.
        writes_left = NEVER if cause == "power" else world.writes_left
        world.boot(cause, 5000 if cause == "power" else 0)
        world.writes_left = writes_left
        if cause == "end":
            flash.mount()
            return world.tell("left", json.dumps(inventory()))


live()
