"""Remote settings and firmware updates: the sensor's half of docs/updates.md."""

import json
import os
from binascii import a2b_base64

from noisenap_firmware import meters
from noisenap_firmware.fields import parse, typed, whole
from noisenap_firmware.remote import files, loader
from noisenap_firmware.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.cycle import Cycle

_TRIAL_CHECKINS = 3
_MOST_BUNDLE_BYTES = 256 * 1024
# littlefs copies the last block of a file that it appends to.
_ROOM_BYTES = 3 * 4096
_REASON_LETTERS = 64


def attach(cycle: "Cycle") -> None:
    """Let the server change this sensor, provided that the loader is there to undo a bad change."""
    if loader.STATE in os.listdir():
        cycle.extension = Remote(cycle)


class Remote:
    """Extends each check-in. boot.json is read afresh each time, so a failed write leaves nothing to disagree with."""

    def __init__(self, cycle: "Cycle") -> None:
        self._cycle = cycle
        self._has_news = False

    def report(self) -> dict:
        state = loader.read_state()
        trial, download = state["trial"], state["download"]
        return {
            "remote": {
                "build": trial["build"] if trial and trial["boots"] else state["build"],
                "trial": trial and trial["order"],
                "download": download and {"build": download, "offset": files.size_of(_spare(state))},
                "outcomes": state["outcomes"],
            }
        }

    def receive(self, kind: str, payload: bytes) -> None:
        state = loader.read_state()
        if state["trial"]:
            return
        kind = "settings" if kind == "settings" else "firmware"
        end = len(payload) if kind == "settings" else payload.find(b"\n")
        try:
            message = parse(payload[:end])
            order = None if message.get("cancel") else typed(message.get("order"), str, "order")[:_REASON_LETTERS]
        except ValueError:
            return
        try:
            if order is None:
                self._drop_download(state)
            elif order == state["outcomes"].get(kind, {}).get("order"):
                return
            elif kind == "settings":
                self._stage_settings(state, order, typed(message.get("settings"), dict, "settings"))
            else:
                self._take_chunk(state, order, message, memoryview(payload)[end + 1 :])
        except (ValueError, OSError) as error:
            reason = str(error) if isinstance(error, ValueError) else "the flash failed: " + str(error)
            state = loader.read_state()
            state["outcomes"][kind] = {"order": order, "error": reason[:_REASON_LETTERS]}
            self._drop_download(state)
            self._has_news = True

    def wants_round(self) -> bool:
        """Being asked means that the readings and a status have had their receipts, which is all that a trial needs."""
        state = loader.read_state()
        if state["trial"] and state["trial"]["boots"]:
            loader.end_trial(state, None)
            self._has_news = True
        has_news, self._has_news = self._has_news, False
        return has_news

    def finished(self, ok: bool) -> None:
        try:
            restart = self._review(loader.read_state())
        except OSError:
            # The measuring goes on. If a trial is running, the loader's timer ends it.
            return
        if restart:
            self._cycle.board.restart()

    def _review(self, state: dict) -> bool:
        """Whether to restart, into a trial or out of one."""
        trial = state["trial"]
        if not trial:
            files.remove_other_cas(self._cycle.settings.values.get("ca_file"))
            if not state["download"]:
                files.remove(_spare(state))
            return False
        if not trial["boots"]:
            return True
        trial["failures"] += 1
        if trial["failures"] < _TRIAL_CHECKINS:
            loader.write_state(state)
            return False
        stage = getattr(self._cycle.error, "args", ())[:1]
        known = stage and stage[0] in ("wifi", "clock", "broker", "receipt")
        loader.end_trial(state, "could not reach the server" + (" (%s)" % stage if known else ""))
        return True

    def _stage_settings(self, state: dict, order: str, changes: dict) -> None:
        old = self._cycle.settings
        ca = a2b_base64(typed(changes.pop("ca"), str, "ca")) if "ca" in changes else None
        values = dict(old.values)
        values.update(changes)
        if "wifi" in changes:
            values["wifi"] = dict(old.wifi)
            values["wifi"].update(typed(changes["wifi"], dict, "wifi"))
        if Settings(values).meter.get("type") not in tuple(meters.TYPES):
            raise ValueError("this firmware has no driver for that meter")
        self._make_room()
        if ca:
            values["ca_file"] = "ca-" + order + ".der"
            with open(values["ca_file"], "wb") as file:
                file.write(ca)
        with open(loader.SETTINGS) as file:
            _begin_trial(state, "settings", order, old_settings=file.read(), new_settings=json.dumps(values))

    def _take_chunk(self, state: dict, order: str, message: dict, chunk: memoryview) -> None:
        sha256 = typed(message.get("sha256"), str, "sha256")
        size = whole(message.get("size"), "size", 1, _MOST_BUNDLE_BYTES)
        spare, build = _spare(state), sha256[:16]
        held = files.size_of(spare) if state["download"] == build else 0
        if message.get("offset") != held:
            return
        self._make_room()
        if state["download"] != build:
            files.remove(spare)
            state["download"] = build
            loader.write_state(state)
        # littlefs keeps all of a chunk or none, so the file's length is the place to resume from.
        with open(spare, "ab") as file:
            file.write(chunk)
        if chunk and held + len(chunk) < size:
            self._has_news = True
            return
        if files.sha256_of(spare) != sha256:
            raise ValueError("the download has the wrong hash")
        state["download"] = None
        _begin_trial(state, "firmware", order, slot=spare, build=build)

    def _make_room(self) -> None:
        if not self._cycle.journal.make_room(_ROOM_BYTES):
            raise ValueError("the flash is full")

    def _drop_download(self, state: dict) -> None:
        files.remove(_spare(state))
        state["download"] = None
        loader.write_state(state)


def _spare(state: dict) -> str:
    return loader.SLOTS[state["slot"] == loader.SLOTS[0]]


def _begin_trial(state: dict, kind: str, order: str, **change: str) -> None:
    trial = {"kind": kind, "order": order, "boots": 0, "failures": 0, "old_settings": None, "new_settings": None}
    trial.update({"slot": state["slot"], "build": state["build"]})
    trial.update(change)
    state["trial"] = trial
    loader.write_state(state)
