"""Making a board at its prompt into a registered, tested sensor."""

import base64
import contextlib
import hashlib
import json
import time
from dataclasses import dataclass
from typing import Any

from noisenap.client import Client, sensor_path
from noisenap.errors import Conflict, NotFound
from noisenap.flashing.interpreter import Board, Say
from noisenap.flashing.repl import Repl
from noisenap.flashing.wishes import Wishes
from noisenap.updates.bundle import Bundle, loader_source
from noisenap.updates.pins import check_pins
from noisenap.updates.settings import SettingsChanges
from noisenap_analysis.errors import InputError
from noisenap_firmware import settings as firmware_settings
from noisenap_firmware.remote import slots

_DEFAULTS = {"meter": {"type": "pcb-artists"}, "ntp_host": "pool.ntp.org"}
# A Pico W can always read its own supply. An ESP32's battery pin depends on the board.
_BATTERIES = {"pico-w": {"pin": 29, "divider": 3.0}}
_READINGS = "data"
_METER_FAULTS = {
    "meter-no-answer": "check its wiring, power, address and baud rate, and that --meter names its type",
    "meter-absurd": "it gave a level under 15 or over 140 dB",
    "meter-flat": "its level does not move; check the microphone and its data wire",
    "meter-gaps": "it measured under 90% of the time",
    "meter-garbled": "its answers have bad checksums; check the cable",
    "meter-restarted": "it keeps losing its settings; check its supply",
    "meter-not-ready": "it does not finish its sums",
    "meter-unknown-device": "something else has its address",
    "meter-refused": "it does not have that register or function",
    "meter-setup": "the board does not accept one of its pins or options, or lacks the memory",
}
_SELF_TEST_SILENCE_S = 150
# An interpreter on a pty is not reset, and may still hold the modules of an earlier test.
_SELF_TEST = f"""
import vfs
for _name in [name for name in sys.modules if name == "main" or name.startswith("noisenap_firmware")]:
    del sys.modules[_name]
import main
main.mount({slots.SLOTS[0]!r})
try:
    __import__("noisenap_firmware.remote.selftest", None, None, ["run"]).run()
finally:
    vfs.umount(sys.path.pop(0))
"""


@dataclass(frozen=True)
class Flashed:
    """`checks` has the self-test's steps, each with `step`, `result` (ok, warning or failed) and `detail`."""

    id: str
    board: str
    build: str
    mac: str | None
    passed: bool
    checks: list[dict[str, str]]


class Flasher:
    """Flashes boards for one server. `replace` allows what costs a board its readings or its place."""

    def __init__(self, client: Client, bundle: Bundle, say: Say, replace: bool = False, self_test: bool = True) -> None:
        self._client = client
        self._bundle = bundle
        self._say = say
        self._replace = replace
        self._self_test = self_test

    def broker_settings(self, wishes: Wishes) -> dict[str, Any]:
        """The broker's host, port and CA: the server's own, unless the user gave others."""
        given = wishes.settings.model_dump(include={"host", "port", "ca"}, exclude_none=True)
        if len(given) < 3:
            offered = self._client.get("/broker")
            given = {name: offered[name] for name in ("host", "port", "ca")} | given
        return SettingsChanges.checked(given, "the server's broker").as_sent()

    def flash(self, board: Board, wishes: Wishes) -> Flashed:
        """Nothing on the board or the server changes until all is known to be in order."""
        repl = board.repl
        held = held_settings(repl)
        is_same = held.get("id") == wishes.id
        is_registered = self._check_places(wishes, held)
        values = self._settings(board.name, wishes, held if is_same else {})
        ca = base64.b64decode(values.pop("ca"))
        values["ca_file"] = f"ca-{hashlib.sha256(ca).hexdigest()[:12]}.der"

        self._say(f"Copying firmware {self._bundle.build} to the {board.name}")
        if not held:
            _set_other_program_aside(repl)
        # The loader goes first and comes back last, so a board that is unplugged half way runs nothing.
        repl.remove("main.py")
        repl.remove(slots.SLOTS[1])
        if held and not is_same:
            repl.remove(_READINGS)
        repl.write(slots.SLOTS[0], self._bundle.packed)
        repl.write(values["ca_file"], ca)
        repl.write(slots.STATE, json.dumps(slots.new_state(self._bundle.build)).encode())

        self._say(f"Registering {wishes.id}")
        details = {**wishes.details, "board": board.name, "meter": values["meter"]["type"]}
        values["password"] = self._register(wishes.id, details, is_registered)
        repl.write(slots.SETTINGS, json.dumps(values, ensure_ascii=False).encode())
        repl.run(f"remove_other_cas({values['ca_file']!r})")
        repl.write("main.py", loader_source())

        checks = self._run_self_test(repl) if self._self_test else []
        mac = next((check["detail"] for check in checks if (check["step"], check["result"]) == ("mac", "ok")), None)
        passed = all(check["result"] != "failed" for check in checks)
        return Flashed(wishes.id, board.name, self._bundle.build, mac, passed, checks)

    def _check_places(self, wishes: Wishes, held: dict[str, Any]) -> bool:
        """Whether the sensor is registered. Refuses to take a board from another sensor, or a sensor from its board."""
        is_same = held.get("id") == wishes.id
        if held and not is_same and not self._replace:
            raise Conflict(
                f'this board is the sensor "{held["id"]}"; add --replace to make it "{wishes.id}" '
                "and discard its unsent readings"
            )
        try:
            has_reported = self._client.get(sensor_path(wishes.id, "/health"))["seen_at"]
        except NotFound:
            if "timezone" not in wishes.details:
                raise InputError(f'"{wishes.id}" is a new sensor; give its --timezone', "timezone") from None
            return False
        if has_reported and not is_same and not self._replace:
            raise Conflict(f'another board reports as "{wishes.id}"; add --replace to shut it out and use this one')
        return True

    def _settings(self, board_name: str, wishes: Wishes, held: dict[str, Any]) -> dict[str, Any]:
        values = {**_DEFAULTS, "battery": _BATTERIES.get(board_name), **held}
        values |= wishes.settings.as_sent() | self.broker_settings(wishes)
        if not values.get("wifi"):
            raise InputError("name the WiFi network with --wifi", "wifi")
        check_pins(wishes.id, board_name, values)
        values["wifi"] = {**(held.get("wifi") or {}), **values["wifi"]}
        return values | {"version": firmware_settings.FORMAT, "id": wishes.id, "flashed_at": int(time.time())}

    def _register(self, sensor_id: str, details: dict[str, Any], is_registered: bool) -> str:
        """The sensor's new broker password."""
        if not is_registered:
            return self._client.request("POST", "/sensors", json={"id": sensor_id, **details})["mqtt"]["password"]
        self._client.request("PATCH", sensor_path(sensor_id), json=details)
        # An order from before would undo what is being flashed now.
        self._client.request("DELETE", sensor_path(sensor_id, "/updates"))
        return self._client.request("POST", sensor_path(sensor_id, "/credentials"))["password"]

    def _run_self_test(self, repl: Repl) -> list[dict[str, str]]:
        checks = []

        def note(line: str) -> None:
            # An ESP32's WiFi driver writes its own log between our lines.
            with contextlib.suppress(ValueError):
                checks.append(check := json.loads(line[line.index('{"') :]))
                meaning = f": {_METER_FAULTS[check['detail']]}" if check["detail"] in _METER_FAULTS else ""
                self._say(f"  {check['step']:<8}{check['result']:<8}{check['detail']}{meaning}")

        self._say("Self-test")
        repl.run(_SELF_TEST, _SELF_TEST_SILENCE_S, note)
        if not checks or (checks[-1]["step"] != "receipt" and checks[-1]["result"] != "failed"):
            raise InputError("the self-test did not finish; flash the board again")
        return checks


def _set_other_program_aside(repl: Repl) -> None:
    """A boot.py runs before the loader, and one that waits for the desk's WiFi would stop the sensor elsewhere."""
    names = repl.names()
    for stem in ("boot", "main"):
        if f"{stem}.py" in names and f"{stem}.old.py" not in names:
            repl.run(f"os.rename('{stem}.py', '{stem}.old.py')")
    repl.remove("boot.py")


def held_settings(repl: Repl) -> dict[str, Any]:
    """The settings of the sensor that this board already is, or nothing."""
    if slots.SETTINGS not in repl.names():
        return {}
    try:
        return firmware_settings.Settings(json.loads(repl.read(slots.SETTINGS))).values
    except (ValueError, AttributeError):
        return {}
