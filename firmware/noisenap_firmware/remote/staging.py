"""Putting what the server sends on the flash, and setting up its trial for the next boot."""

import json
from binascii import a2b_base64

from noisenap_firmware import meters
from noisenap_firmware.fields import parse, typed, whole
from noisenap_firmware.inlining import const
from noisenap_firmware.remote import files, slots
from noisenap_firmware.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.cycle import Cycle

_MOST_BUNDLE_BYTES = const(256 * 1024)
# littlefs copies the last block of a file that it appends to.
_ROOM_BYTES = const(2 * 4096)
_WORD_LETTERS = const(64)


def take_order(cycle: "Cycle", kind: str, payload: bytes) -> bool:
    """Whether the server should hear another status straight away."""
    state = slots.read_state()
    end = len(payload) if kind == "settings" else payload.find(b"\n")
    try:
        message = parse(payload[:end])
        order = None if message.get("cancel") else typed(message.get("order"), str, "order")[:_WORD_LETTERS]
    except ValueError:
        return False
    if state["trial"] or (order and order == state["outcomes"].get(kind, {}).get("order")):
        return False
    if not order:
        _drop_download(state)
        return False
    try:
        if not cycle.journal.make_room(_ROOM_BYTES):
            raise ValueError("the flash is full")
        if kind == "firmware":
            return _take_chunk(state, order, message, memoryview(payload)[end + 1 :])
        _take_settings(state, order, cycle.settings, typed(message.get("settings"), dict, "settings"))
        return False
    except (ValueError, OSError) as error:
        reason = str(error) if isinstance(error, ValueError) else "the flash failed: " + str(error)
        state = slots.read_state()
        state["outcomes"][kind] = {"order": order, "error": reason[:_WORD_LETTERS]}
        _drop_download(state)
        return True


def _take_settings(state: dict, order: str, old: Settings, changes: dict) -> None:
    ca = a2b_base64(typed(changes.pop("ca"), str, "ca")) if "ca" in changes else None
    values = dict(old.values)
    values.update(changes)
    if "wifi" in changes:
        values["wifi"] = dict(old.wifi)
        values["wifi"].update(typed(changes["wifi"], dict, "wifi"))
    if Settings(values).meter.get("type") not in tuple(meters.TYPES):
        raise ValueError("this firmware has no driver for that meter")
    if ca:
        values["ca_file"] = "ca-" + order + ".der"
        with open(values["ca_file"], "wb") as file:
            file.write(ca)
    with open(slots.SETTINGS) as file:
        _begin_trial(state, "settings", order, old_settings=file.read(), new_settings=json.dumps(values))


def _take_chunk(state: dict, order: str, message: dict, chunk: memoryview) -> bool:
    sha256 = typed(message.get("sha256"), str, "sha256")
    size = whole(message.get("size"), "size", 1, _MOST_BUNDLE_BYTES)
    spare, build = slots.spare_slot(state), sha256[:16]
    held = files.size_of(spare) if state["download"] == build else 0
    if message.get("offset") != held:
        return False
    if state["download"] != build:
        files.remove(spare)
        state["download"] = build
        slots.write_state(state)
    # littlefs keeps all of a chunk or none, so the file's length is the place to resume from.
    with open(spare, "ab") as file:
        file.write(chunk)
    if chunk and held + len(chunk) < size:
        return True
    if files.sha256_of(spare) != sha256:
        raise ValueError("the download has the wrong hash")
    state["download"] = None
    _begin_trial(state, "firmware", order, slot=spare, build=build)
    return False


def _begin_trial(state: dict, kind: str, order: str, **change: str) -> None:
    trial = {"kind": kind, "order": order, "boots": 0, "failures": 0, "old_settings": None, "new_settings": None}
    trial.update({"slot": state["slot"], "build": state["build"]})
    trial.update(change)
    state["trial"] = trial
    slots.write_state(state)


def _drop_download(state: dict) -> None:
    files.remove(slots.spare_slot(state))
    state["download"] = None
    slots.write_state(state)
