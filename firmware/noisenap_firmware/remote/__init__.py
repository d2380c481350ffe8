"""Remote settings and firmware updates: the sensor's half of docs/updates.md."""

import os

from noisenap_firmware.inlining import const
from noisenap_firmware.remote import files, slots
from noisenap_firmware.remote.staging import take_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.cycle import Cycle

_TRIAL_CHECKINS = const(3)


def attach(cycle: "Cycle") -> None:
    """Let the server change this sensor, provided that the loader is there to undo a bad change."""
    if slots.STATE in os.listdir():
        cycle.extension = Remote(cycle)


class Remote:
    """Extends each check-in. boot.json is read afresh each time, so a failed write leaves nothing to disagree with."""

    def __init__(self, cycle: "Cycle") -> None:
        self._cycle = cycle
        self._has_news = False

    def report(self) -> dict:
        state = slots.read_state()
        trial, download = state["trial"], state["download"]
        return {
            "remote": {
                "build": trial["build"] if trial and trial["boots"] else state["build"],
                "trial": trial and trial["order"],
                "download": download and {"build": download, "offset": files.size_of(slots.spare_slot(state))},
                "outcomes": state["outcomes"],
            }
        }

    def receive(self, kind: str, payload: bytes) -> None:
        if take_order(self._cycle, "settings" if kind == "settings" else "firmware", payload):
            self._has_news = True

    def wants_round(self) -> bool:
        """Being asked means that the readings and a status have had their receipts, which is all that a trial needs."""
        state = slots.read_state()
        if state["trial"] and state["trial"]["boots"]:
            slots.end_trial(state, None)
            self._has_news = True
        has_news, self._has_news = self._has_news, False
        return has_news

    def finished(self, ok: bool) -> None:
        try:
            restart = self._review(slots.read_state())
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
                files.remove(slots.spare_slot(state))
            return False
        if not trial["boots"]:
            return True
        trial["failures"] += 1
        if trial["failures"] < _TRIAL_CHECKINS:
            slots.write_state(state)
            return False
        stage = getattr(self._cycle.error, "args", ())[:1]
        known = stage and stage[0] in ("wifi", "clock", "broker", "receipt")
        slots.end_trial(state, "could not reach the server" + (" (%s)" % stage if known else ""))
        return True
