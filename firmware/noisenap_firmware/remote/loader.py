"""The board's /main.py: runs the firmware in one of two slots, and undoes a change that does not prove itself.

It is never replaced over the air and needs nothing from a slot, so no update can break it. Every change takes effect
by one rename of boot.json, which littlefs makes whole or not at all.
"""

import io
import json
import os
import sys
import time

STATE = "boot.json"
SETTINGS = "settings.json"
SLOTS = ("a.bin", "b.bin")
BUNDLE_FORMAT = 1
_MOUNT = "/slot"
_TRIAL_BOOTS = 6
_TRIAL_MS = 30 * 60_000
_WATCHDOG_MS = 8000
_PAUSE_MS = 5000


class Slot:
    """A bundle as a file system to import from. As loose files it would take three times the flash."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._places = {}
        with open(path, "rb") as bundle:
            line = bundle.readline()
        index, at = json.loads(line), len(line)
        if index["format"] != BUNDLE_FORMAT:
            raise ValueError("unknown bundle format")
        for name, platform, length in index["files"]:
            if platform in (None, sys.platform):
                self._places["/" + name] = (at, length)
            at += length

    def mount(self, read_only: bool, format: bool) -> None:
        pass

    def umount(self) -> None:
        pass

    def stat(self, name: str) -> tuple:
        if name in self._places:
            return (0x8000,) + (0,) * 9
        if any(path.startswith(name + "/") for path in self._places):
            return (0x4000,) + (0,) * 9
        raise OSError(2)

    def open(self, name: str, mode: str) -> io.BytesIO:
        at, length = self._places[name]
        with open(self._path, "rb") as bundle:
            bundle.seek(at)
            return io.BytesIO(bundle.read(length))


def mount(slot: str) -> None:
    """Make the firmware in this slot the one that is imported."""
    import vfs

    vfs.mount(Slot(slot), _MOUNT)
    sys.path.insert(0, _MOUNT)


def new_state(build: "str | None") -> dict:
    """The state of a board that was just flashed."""
    return {"format": 1, "slot": SLOTS[0], "build": build, "download": None, "trial": None, "outcomes": {}}


def read_state() -> dict:
    """What boot.json holds."""
    try:
        with open(STATE) as file:
            return json.load(file)
    except (OSError, ValueError):
        return dict(new_state(None), slot=SLOTS[SLOTS[0] not in os.listdir()])


def write_state(state: dict) -> None:
    """Replace boot.json."""
    _replace(STATE, json.dumps(state))


def end_trial(state: dict, error: "str | None") -> None:
    """Keep the change that is on trial or, given a reason, undo it. The board must restart after an undoing."""
    trial = state["trial"]
    if not error:
        state["slot"], state["build"] = trial["slot"], trial["build"]
    elif trial["old_settings"]:
        _replace(SETTINGS, trial["old_settings"])
    state["outcomes"][trial["kind"]] = {"order": trial["order"], "error": error}
    state["trial"] = None
    write_state(state)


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
            _replace(SETTINGS, trial["new_settings"])
        # Untried code may hang before it starts the watchdog, or feed it for ever and never check in.
        machine.WDT(timeout=_WATCHDOG_MS)
        timers.append(machine.Timer(3 if sys.platform == "esp32" else -1))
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


def _replace(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
    os.rename(path + ".new", path)


if __name__ == "__main__":
    boot()
