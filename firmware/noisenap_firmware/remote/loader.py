"""The board's /main.py: runs the firmware in one of two slots, and undoes a change that does not prove itself.

It is never replaced over the air and needs nothing from a slot, so no update can break it: on the board, the source of
slots.py stands in for its import.
"""

import gc
import io
import sys
import time

from noisenap_firmware.remote.slots import SETTINGS, end_trial, read_state, replace, write_state

MAGIC = b"noisenap-bundle-1"
_MOUNT = "/slot"
_FILE = (0x8000, 0, 0, 0, 0, 0, 0, 0, 0, 0)
_FOLDER = (0x4000, 0, 0, 0, 0, 0, 0, 0, 0, 0)
_TRIAL_BOOTS = 6
_TRIAL_MS = 30 * 60_000
_WATCHDOG_MS = 8000
_PAUSE_MS = 5000


class Slot:
    """A bundle as a file system to import from. As loose files it would take three times the flash.

    Its first line holds ` /path:platform:offset:length` for each file, and is searched in place to spare the heap.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        with open(path, "rb") as bundle:
            self._index = bundle.readline()
        if not self._index.startswith(MAGIC):
            raise ValueError("unknown bundle format")

    def mount(self, read_only: bool, format: bool) -> None:
        pass

    def umount(self) -> None:
        pass

    def stat(self, name: str) -> tuple:
        if self._find(name) > 0:
            return _FILE
        if self._index.find((" %s/" % name).encode()) > 0:
            return _FOLDER
        raise OSError(2)

    def open(self, name: str, mode: str) -> io.BytesIO:
        # Modules loaded amid garbage stay scattered over the heap, and TLS then finds no 16 KB in one piece.
        gc.collect()
        start = self._find(name)
        _, _, at, length = self._index[start : self._index.find(b" ", start + 1)].decode().split(":")
        with open(self._path, "rb") as bundle:
            bundle.seek(len(self._index) + int(at))
            return io.BytesIO(bundle.read(int(length)))

    def _find(self, name: str) -> int:
        return max(self._index.find((" %s:%s:" % (name, platform)).encode()) for platform in ("", sys.platform))


def mount(slot: str) -> None:
    """Make the firmware in this slot the one that is imported."""
    import vfs

    gc.collect()
    vfs.mount(Slot(slot), _MOUNT)
    sys.path.insert(0, _MOUNT)


def boot() -> None:
    """Run the firmware. If it ends, restart the board."""
    import machine

    timers = []
    try:
        mount(_choose_slot(timers))
        __import__("noisenap_firmware.main", None, None, ["main"]).main()
    except Exception as error:
        sys.print_exception(error)  # pyright: ignore
        _give_up("crashed with " + type(error).__name__)
        # Leaves time for `noisenap flash` to break in.
        time.sleep_ms(_PAUSE_MS)
    machine.reset()


def _choose_slot(timers: list) -> str:
    import machine

    state = read_state()
    trial = state["trial"]
    if trial and trial["boots"] >= _TRIAL_BOOTS:
        end_trial(state, "kept restarting")
    elif trial:
        trial["boots"] += 1
        write_state(state)
        if trial["new_settings"]:
            replace(SETTINGS, trial["new_settings"])
        # Untried code may hang before it starts the watchdog, or feed it for ever and never check in.
        machine.WDT(timeout=_WATCHDOG_MS)
        timers.append(machine.Timer(0 if sys.platform == "esp32" else -1))
        timers[0].init(mode=machine.Timer.ONE_SHOT, period=_TRIAL_MS, callback=_expire)
        return trial["slot"]
    return state["slot"]


def _expire(_: object) -> None:
    import machine

    if _give_up("never checked in"):
        machine.reset()


def _give_up(reason: str) -> bool:
    state = read_state()
    running = bool(state["trial"] and state["trial"]["boots"])
    if running:
        end_trial(state, reason)
    return running


if __name__ == "__main__":
    boot()
