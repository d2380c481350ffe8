"""boot.json: which slot runs, and what is on trial. It is part of /main.py too, so it imports nothing of ours.

Every change takes effect by one rename, which littlefs makes whole or not at all.
"""

import json
import os

STATE = "boot.json"
SETTINGS = "settings.json"
SLOTS = ("a.bin", "b.bin")


def new_state(build: "str | None") -> dict:
    """The state of a board that was just flashed."""
    return {"format": 1, "slot": SLOTS[0], "build": build, "download": None, "trial": None, "outcomes": {}}


def spare_slot(state: dict) -> str:
    """The slot that does not hold the proven firmware."""
    return SLOTS[state["slot"] == SLOTS[0]]


def read_state() -> dict:
    """What boot.json holds."""
    try:
        with open(STATE) as file:
            return json.load(file)
    except (OSError, ValueError):
        return dict(new_state(None), slot=SLOTS[SLOTS[0] not in os.listdir()])


def write_state(state: dict) -> None:
    """Replace boot.json."""
    replace(STATE, json.dumps(state))


def end_trial(state: dict, error: "str | None") -> None:
    """Keep the change that is on trial or, given a reason, undo it. The board must restart after an undoing."""
    trial = state["trial"]
    if not error:
        state["slot"], state["build"] = trial["slot"], trial["build"]
    elif trial["old_settings"]:
        replace(SETTINGS, trial["old_settings"])
    state["outcomes"][trial["kind"]] = {"order": trial["order"], "error": error}
    state["trial"] = None
    write_state(state)


def replace(path: str, text: str) -> None:
    """Give a file new content."""
    with open(path + ".new", "w") as file:
        file.write(text)
    os.rename(path + ".new", path)
