"""Updates end to end: the loader and the compiled firmware on MicroPython and littlefs, against the server's ingest."""

import itertools
import json
import os
import shutil
import zlib
from pathlib import Path
from unittest import mock

import pytest

from noisenap import sensors, updates
from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import Incoming
from noisenap.updates.bundle import SOURCE, loader_source
from noisenap.updates.responder import CHUNK_BYTES
from noisenap_firmware.remote import slots
from tests.conftest import NOW
from tests.firmware import interpreter
from tests.firmware.peer import SETTINGS, Peer
from tests.firmware.updates.certificates import new_ca
from tests.programs import program

RIG = Path(__file__).parent / "rig"
ID = SETTINGS["id"]
BOARDS = ["rp2", "esp32"]
GOOD_WIFI = {"ssid": "càmpus \N{SATELLITE ANTENNA}", "password": SETTINGS["wifi"]["password"]}
BAD_WIFI = {"ssid": "campus-iot", "password": "not the password"}
OLD = updates.compile_firmware()


def altered(tmp_path_factory, main=""):
    """Version 9.9, with this code in place of main.py's if any is given."""
    source = shutil.copytree(SOURCE, tmp_path_factory.mktemp("source") / SOURCE.name)
    (source / "__init__.py").write_text('VERSION = "9.9"')
    if main:
        (source / "main.py").write_text(main)
    return updates.compile_firmware(source)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return altered(tmp_path_factory)


def offset_of(payload):
    return json.loads(payload.partition(b"\n")[0])["offset"]


class Server(Peer):
    """Passes statuses to the real ingest, and its answers back through `tamper`."""

    def __init__(self, site, tamper):
        super().__init__()
        self.ingest = Ingest(site)
        self.sent = []
        self.tamper = tamper

    def _status(self, payload):
        for answer in self.ingest.handle([Incoming(ID, "status", payload)]):
            if answer.kind != "receipt":
                self.sent.append(answer.payload)
                if passed := self.tamper(answer.payload):
                    self.outbox.append((answer.kind, passed))
        return super()._status(payload)


class Rig:
    def __init__(self, site, folder):
        self.site, self.folder = site, folder
        self.tamper = lambda payload: payload
        (folder / "a.bin").write_bytes(OLD.packed)
        (folder / "boot.json").write_text(json.dumps(slots.new_state(OLD.build)))
        (folder / "ca-old.der").write_text("a certificate")
        (folder / "main.py").write_bytes(loader_source())
        with site.database.write() as db:
            self.sensor, _ = sensors.add_sensor(db, sensors.NewSensor(id=ID, timezone="UTC"), site.author("test"))

    def order(self, change):
        self.server = Server(self.site, self.tamper)
        with self.site.database.write() as db:
            if isinstance(change, dict):
                updates.order_settings(db, self.sensor, updates.SettingsChanges(**change), self.site.author("test"))
            else:
                updates.order_firmware(db, self.sensor, change, self.site.author("test"))
        self.kind = "settings" if isinstance(change, dict) else "firmware"

    def live(self, board="rp2", seconds=200, **config):
        """`heap_kb` is what the fakes leave. Objects here are up to twice the size that they are on a board."""
        config = {"blocks": 212, "heap_kb": 150, "cut_at_write": None, **config}
        files = {path.name: str(path) for path in self.folder.iterdir()}
        settings = {"ca_file": "ca-old.der", "meter": {"type": "pcb-artists"}}
        command = [program("micropython"), "-X", "heapsize=240K", RIG / "through_loader.py"]
        with (
            mock.patch.object(interpreter, "command", lambda *_, **__: command),
            mock.patch.object(Life, "watchdog_expected", config.pop("watchdog_expected", False)),
        ):
            life = Life(board, self.server, NOW, NOW + seconds, settings=settings, files=files, **config)
        self.log, self.left = life.log, json.loads(life.log["left"][0][1])
        with self.site.database.read() as db:
            (self.updates,) = updates.describe_updates(db, [self.sensor])
        order = getattr(self.updates, self.kind)
        return order.state, order.error


class Life(interpreter.Life):
    watchdog_expected = False

    def _serve(self, process):
        super()._serve(process)
        if self.watchdog_expected:
            assert "watchdog" in [cause for _, cause in self.log.pop("down")]


@pytest.fixture
def rig(site, tmp_path):
    (tmp_path / "board").mkdir()
    return Rig(site, tmp_path / "board")


@pytest.mark.parametrize("board", BOARDS)
def test_new_firmware_runs_and_measures(rig, new, board):
    rig.order(new)
    assert rig.live(board, seconds=4000) == ("applied", None)
    assert (rig.updates.running_build, rig.server.statuses[-1]["firmware"]) == (new.build, "9.9")
    assert rig.left["names"] == ["b.bin", "boot.json", "ca-old.der", "data", "main.py", "settings.json"]
    assert rig.server.levels and not rig.log["crash"]


def test_a_download_has_ten_kilobytes_of_heap_to_spare(rig, new):
    rig.order(new)
    assert rig.live(heap_kb=140) == ("applied", None)
    assert len(rig.server.connections) == 2


def test_a_download_resumes_where_it_broke_off(rig, new):
    rig.order(new)
    rig.server.tamper = lambda payload: len(rig.server.sent) != 5 and payload
    assert rig.live(cuts=[[NOW + 100, 10, 0]]) == ("applied", None)
    offsets = [offset_of(payload) for payload in rig.server.sent]
    assert offsets == sorted([*range(0, len(new.packed), CHUNK_BYTES), 4 * CHUNK_BYTES])


def test_a_cancelled_download_is_deleted(rig, new):
    def cancel_at_the_third(payload):
        if len(rig.server.sent) == 3:
            with rig.site.database.write() as db:
                updates.cancel_orders(db, rig.sensor, rig.site.author("test"))
        return payload

    rig.order(new)
    rig.server.tamper = cancel_at_the_third
    assert rig.live() == ("cancelled", None)
    assert "b.bin" not in rig.left["names"] and rig.updates.running_build == OLD.build


def test_one_wrong_bit_is_never_run(rig, new):
    rig.order(new)
    rig.server.tamper = lambda payload: payload[:-1] + bytes([payload[-1] ^ (len(rig.server.sent) == 7)])
    assert rig.live() == ("failed", "the download has the wrong hash")
    assert len(rig.log["boot"]) == 1 and "b.bin" not in rig.left["names"]


def test_a_flash_without_room_says_so(rig, new):
    rig.order(new)
    assert rig.live(blocks=36) == ("failed", "the flash is full")
    assert "b.bin" not in rig.left["names"]


FEEDS_FOR_EVER = """
import machine, time
def main():
    watchdog = machine.WDT(timeout=8000)
    while True:
        watchdog.feed()
        time.sleep_ms(5000)
"""
BROKEN = {
    "crashed with ImportError": "import missing",
    "kept restarting": "import time\ndef main():\n    time.sleep_ms(10**6)",
    "never checked in": FEEDS_FOR_EVER,
}


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("reason", BROKEN)
def test_broken_firmware_is_rolled_back(rig, tmp_path_factory, reason, board):
    rig.order(altered(tmp_path_factory, BROKEN[reason]))
    assert rig.live(board, seconds=7000, watchdog_expected=reason == "kept restarting") == ("failed", reason)
    assert rig.updates.running_build == OLD.build and "b.bin" not in rig.left["names"]


@pytest.mark.parametrize("board", BOARDS)
def test_new_settings_are_kept_once_they_work(rig, board):
    rig.order({"wifi": GOOD_WIFI, "ntp_host": "clock.test", "ca": new_ca()})
    assert rig.live(board) == ("applied", None)
    settings = rig.left["settings"]
    assert settings["wifi"] == {**GOOD_WIFI, "country": "ES"}
    assert (settings["ntp_host"], settings["password"]) == ("clock.test", SETTINGS["password"])
    assert [name for name in rig.left["names"] if name.endswith(".der")] == [settings["ca_file"]] != ["ca-old.der"]


@pytest.mark.parametrize("board", BOARDS)
def test_a_wrong_wifi_password_is_rolled_back(rig, board):
    rig.order({"wifi": BAD_WIFI, "ca": new_ca()})
    assert rig.live(board, seconds=600) == ("failed", "could not reach the server (wifi)")
    assert rig.left["settings"]["wifi"] == SETTINGS["wifi"]
    assert [name for name in rig.left["names"] if name.endswith(".der")] == ["ca-old.der"]
    assert len(rig.server.sent) == 1


def test_settings_and_firmware_are_tried_one_after_the_other(rig, new):
    rig.order({"wifi": GOOD_WIFI})
    rig.order(new)
    assert rig.live() == ("applied", None)
    assert rig.updates.settings.state == "applied" and len(rig.log["boot"]) == 3


def test_malformed_orders_change_nothing(rig):
    rig.order({"wifi": GOOD_WIFI})
    rig.server.tamper = lambda _: None
    settings = [None, [], {"port": "x"}, {"wifi": 5}, {"meter": {"type": []}}, {"meter": {}}, {"ca": 1}, {"ca": "a"}]
    chunks = [{}, {"sha256": 1}, {"sha256": "ab", "size": -1}, {"sha256": "ab", "size": 9, "offset": 0}]
    rig.server.outbox = [
        *((kind, junk) for kind in ("settings", "update") for junk in (b"", b"\xff\n", b"[]\n", b'{"order": 1}\n')),
        *(("settings", json.dumps({"order": str(n), "settings": each}).encode()) for n, each in enumerate(settings)),
        *(("update", json.dumps({"order": str(n), **each}).encode() + b"\n") for n, each in enumerate(chunks)),
    ]
    assert rig.live() == ("waiting", None)
    assert len(rig.log["boot"]) == len(rig.server.connections) == 1 and rig.left["settings"]["wifi"] == SETTINGS["wifi"]


def cut_at_every_write(rig, change, seconds):
    """Yields the ending of one life for each erase or write of the flash, with the power cut in the middle of it."""
    boots_cut = set()
    for write in itertools.count(1):
        rig.order(change)
        ending = rig.live(seconds=seconds, cuts=[[NOW + seconds + 1, 0, 0]], cut_at_write=write)
        if "power" not in [cause for _, cause in rig.log["down"]]:
            print(f"{write - 1} cuts")
            assert boots_cut == set(range(1, len(rig.log["boot"]) + 1)), "a boot was never cut"
            return
        boots_cut.add([cause for _, cause in rig.log["boot"]].index("power", 1))
        assert not rig.server.statuses[-1]["remote"]["trial"]
        yield ending


def test_a_power_cut_at_every_write_of_the_first_chunks(rig, new):
    wanted = new.packed[: 5 * CHUNK_BYTES]
    rig.tamper = lambda payload: offset_of(payload) < len(wanted) and payload
    endings = []
    for ending in cut_at_every_write(rig, new, 40):
        endings.append(ending)
        assert rig.left["b_crc"] == zlib.crc32(wanted) and not rig.log["crash"]
    assert set(endings) == {("downloading", None)} and len(endings) > 15


def test_a_power_cut_at_every_write_from_the_last_chunks_on(rig, new):
    """The chunks in between repeat the same writes. Set NOISENAP_TEST_EVERY_CHUNK to cut those too."""
    if not os.environ.get("NOISENAP_TEST_EVERY_CHUNK"):
        (rig.folder / "b.bin").write_bytes(new.packed[: (len(new.packed) // CHUNK_BYTES - 1) * CHUNK_BYTES])
        (rig.folder / "boot.json").write_text(json.dumps({**slots.new_state(OLD.build), "download": new.build}))
    endings = []
    for ending in cut_at_every_write(rig, new, 58):
        endings.append(ending)
        assert rig.server.statuses[-1]["firmware"] == "9.9" and not rig.log["crash"]
    assert set(endings) == {("applied", None)} and len(endings) > 15


def test_a_power_cut_at_every_write_of_a_change_of_settings(rig):
    endings = []
    for ending in cut_at_every_write(rig, {"wifi": GOOD_WIFI, "ca": new_ca()}, 60):
        endings.append(ending)
        assert rig.left["settings"]["wifi"]["ssid"] == GOOD_WIFI["ssid"] and not rig.log["crash"]
        assert rig.left["settings"]["ca_file"] in rig.left["names"]
    assert set(endings) == {("applied", None)} and len(endings) > 10


def test_a_power_cut_at_every_write_of_a_rollback(rig):
    endings = []
    for ending in cut_at_every_write(rig, {"wifi": BAD_WIFI}, 550):
        endings.append(ending)
        assert rig.left["settings"]["wifi"] == SETTINGS["wifi"] and not rig.log["crash"]
    assert set(endings) == {("failed", "could not reach the server (wifi)")} and len(endings) > 10
