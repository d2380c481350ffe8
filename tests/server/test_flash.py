"""`noisenap flash` through real mpremote and esptool, against MicroPython on a pty and a real server with TLS."""

import functools
import http.server
import json
import socketserver
import threading
import time
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from noisenap import flashing
from noisenap.client import Client
from noisenap.errors import Conflict
from noisenap.flashing import images, ports
from noisenap.updates.bundle import Bundle, CompiledFile, compile_firmware
from noisenap_analysis.errors import InputError
from tests.firmware.peer import ntp_answer
from tests.firmware.updates.certificates import new_ca
from tests.firmware.updates.usb import ESP32_IMAGE, UsbBoard, uf2
from tests.programs import free_port, noisenap, wait_for
from tests.served import TOKEN, PlainSensor, Served

SSID, PASSWORD = "Càmpus IoT", 'it\'s "open" sésame'
BUNDLE = compile_firmware()
PICO_FILE, ESP32_FILE = "RPI_PICO_W-20260824-v1.29.0.uf2", "ESP32_GENERIC-20260824-v1.29.0.bin"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("served"), public_host="localhost", tls_port=free_port()) as served:
        yield served


def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.fixture(scope="module")
def ntp_port():
    class Ntp(socketserver.DatagramRequestHandler):
        def handle(self):
            self.wfile.write(ntp_answer(self.rfile.read(), time.time_ns() // 10**6))

    yield from serving(socketserver.UDPServer(("127.0.0.1", 0), Ntp))


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    (folder / PICO_FILE).write_bytes(uf2())
    (folder / ESP32_FILE).write_bytes(ESP32_IMAGE)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    for port in serving(http.server.HTTPServer(("127.0.0.1", 0), handler)):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def plug(tmp_path):
    boards = []

    def plug_in(*arguments, **options):
        boards.append(UsbBoard(tmp_path / f"board-{len(boards)}", *arguments, **options))
        return boards[-1]

    yield plug_in
    for board in boards:
        board.unplug()


@pytest.fixture
def command(server, ntp_port, mirror):
    """The command as a user types it."""

    def run(*arguments, **options):
        env = {"NOISENAP_URL": server.url, "NOISENAP_TOKEN": TOKEN, "NOISENAP_WIFI_PASSWORD": PASSWORD}
        local = ["--ntp-host", "127.0.0.1", "--ntp-port", ntp_port, "--micropython", mirror]
        return noisenap("flash", *arguments, *local, env=env, **options)

    return run


@pytest.fixture
def flash(server, ntp_port, mirror):
    """The same in this process, and without the self-test unless it is asked for."""

    def run(board, sensor_id, replace=False, self_test=False, connection=(), bundle=BUNDLE, **given):
        flasher = flashing.Flasher(Client(server.url, TOKEN), bundle, print, replace, self_test)
        defaults = {"timezone": "UTC", "wifi": SSID, "wifi_password": PASSWORD}
        wishes = flashing.make_wishes(
            {**defaults, "ntp_host": "127.0.0.1", "ntp_port": ntp_port, **given, "id": sensor_id}
        )
        where = flashing.Connection(
            **{"port": board.port, "drive": board.drive, "micropython": mirror, **dict(connection)}
        )
        with flashing.open_board(where, print) as found:
            return flasher.flash(found, wishes)

    return run


def settings_of(board):
    return json.loads((board.files / "settings.json").read_text())


def results(flashed):
    return {check["step"]: check["result"] for check in flashed.checks}


def test_a_new_pico_becomes_a_tested_sensor(plug, command, server):
    board = plug(blank=True)
    details = ["--timezone", "Europe/Madrid", "--holidays", "ES-CT", "--wifi", SSID, "--country", "es"]
    done = command("library", *details, "--port", board.port, "--drive", board.drive, "--json")
    assert done.returncode == 0, done.stderr

    result = json.loads(done.stdout)
    assert (result["board"], result["mac"], result["passed"]) == ("pico-w", "28:cd:c1:00:00:01", True)
    assert [(check["step"], check["result"]) for check in result["checks"]] == [
        (step, "ok") for step in ("mac", "meter", "wifi", "clock", "broker", "receipt")
    ]
    assert result["checks"][1]["detail"] == "61.1 dBA"
    assert board.image == uf2() and (board.files / "a.bin").read_bytes() == BUNDLE.packed
    assert board.notes[0] == "fed"
    wait_for(lambda: board.notes[-1] == "reset")
    assert server.api.get("/firmware").json()["build"] == result["build"]

    settings = settings_of(board)
    assert settings["wifi"] == {"ssid": SSID, "password": PASSWORD, "country": "ES"}
    sensor = server.api.get("/sensors/library").json()
    assert [sensor[name] for name in ("timezone", "holidays", "board", "meter")] == [
        *("Europe/Madrid", "ES-CT", "pico-w", "pcb-artists")
    ]
    everything_shown = done.stdout + done.stderr + server.api.get("/changes").text
    assert "sésame" not in everything_shown and settings["password"] not in everything_shown


def test_a_flashed_board_boots_and_is_updated_over_tls(plug, flash, server):
    board = plug()
    flash(board, "aloft", bundle=Bundle((*BUNDLE.files, CompiledFile("unused.mpy", None, b"an older build"))))
    wait_for(lambda: "reset" in board.notes)
    server.api.post("/sensors/aloft/updates/firmware")
    board.power_cycle()
    wait_for(lambda: board.notes.count("reset") > 1, 120, "the restart into the new firmware")
    board.power_cycle()
    wait_for(lambda: server.api.get("/sensors/aloft/updates").json()["firmware"]["state"] == "applied")
    assert (board.files / "b.bin").read_bytes() == BUNDLE.packed


def test_a_sensor_is_flashed_again_while_it_runs(plug, flash, server):
    board = plug()
    flash(board, "busy")
    wait_for(lambda: "reset" in board.notes)
    board.power_cycle()
    wait_for(lambda: server.api.get("/sensors/busy/updates").json()["running_build"])
    flash(board, "busy", meter="dnms")
    assert settings_of(board)["meter"] == {"type": "dnms"} and (board.files / "data/clock").exists()


def test_a_bare_interpreter_passes_the_network_steps(plug, flash):
    flashed = flash(plug(MICROPYPATH=":.frozen"), "bare", self_test=True, connection={"board": "pico-w"})
    assert (results(flashed)["meter"], results(flashed)["receipt"]) == ("failed", "ok")


def test_a_new_esp32_is_given_micropython_by_esptool(plug, flash):
    board = plug("esp32", blank=True)
    board.bootloader.flash[0x200000:0x200010] = b"another program."
    flashed = flash(board, "esp", self_test=True)
    assert (flashed.board, flashed.passed, results(flashed)["receipt"]) == ("esp32", True, "ok")
    assert board.image == ESP32_IMAGE and set(board.bootloader.flash[0x200000:0x202000]) == {0xFF}


def test_an_esp32_with_an_old_micropython_keeps_its_files(plug, flash, tmp_path):
    board = plug("esp32", MINOR_VERSION="24")
    board.bootloader.flash[0x201008:0x201010] = b"littlefs"
    (tmp_path / "own.bin").write_bytes(ESP32_IMAGE)
    flash(board, "old-esp", connection={"micropython": str(tmp_path / "own.bin")})
    assert board.image == ESP32_IMAGE and board.bootloader.flash[0x201008:0x201010] == b"littlefs"


def test_a_pico_with_an_old_micropython_is_sent_to_its_bootloader(plug, flash):
    board = plug(MINOR_VERSION="28")
    (board.files / "main.py").write_text("print('mine')")
    (board.files / "boot.py").write_text("wait_for_my_wifi()")
    flash(board, "old-pico")
    assert not (board.files / "boot.py").exists() and (board.files / "boot.old.py").exists()
    assert "bootloader" in board.notes and board.image == uf2()
    assert (board.files / "main.old.py").read_text() == "print('mine')"


def test_flashing_again_keeps_readings_and_settings(plug, flash, server):
    board = plug()
    flash(board, "again", meter="Modbus, baud = 4800; register=0x0E")
    before = settings_of(board)
    (board.files / "data").mkdir()
    (board.files / "data/unsent").write_text("readings")
    (board.files / "a.bin").write_text("an older firmware")
    server.api.post("/sensors/again/updates/settings", json={"ntp_host": "stale.test"})

    flash(board, "again", wifi=None, timezone=None, name="Renamed")
    after = settings_of(board)
    assert (board.files / "data/unsent").read_text() == "readings"
    assert (board.files / "a.bin").read_bytes() == BUNDLE.packed
    assert (after["wifi"], after["meter"]) == (before["wifi"], {"type": "modbus", "baud": 4800, "register": 14})
    assert after["password"] != before["password"]
    assert server.api.get("/sensors/again").json()["name"] == "Renamed"
    assert server.api.get("/sensors/again/updates").json()["settings"]["state"] == "cancelled"


def test_a_board_is_not_taken_from_another_sensor_by_mistake(plug, flash, server):
    board = plug()
    flash(board, "north")
    (board.files / "data").mkdir()
    with pytest.raises(Conflict, match=r'this board is the sensor "north"; add --replace'):
        flash(board, "south")
    assert settings_of(board)["id"] == "north" and server.api.get("/sensors/south").status_code == 404
    assert (board.files / "data").exists() and (board.files / "main.py").exists()
    wait_for(lambda: board.notes.count("reset") == 2, what="the board to go back to measuring")

    flash(board, "south", replace=True)
    assert settings_of(board)["id"] == "south" and not (board.files / "data").exists()


def test_a_sensor_in_the_field_is_not_shut_out_by_mistake(plug, flash, server):
    with PlainSensor(server.mqtt_port, "gate", server.add_sensor("gate")) as sensor:
        sensor.send("status", {"batch": "s"})
    board = plug()
    with pytest.raises(Conflict, match='another board reports as "gate"'):
        flash(board, "gate")
    assert flash(board, "gate", replace=True).passed


def test_a_damaged_copy_is_noticed_and_never_run(plug, flash, server):
    board = plug()
    board.corrupt = lambda data: data.replace(b"bm9pc2VuYXAt", b"bm9pc2VuYXBt")
    with pytest.raises(InputError, match=r"the copy of a\.bin on the board is damaged"):
        flash(board, "damaged")
    assert not list(board.files.iterdir()) and server.api.get("/sensors/damaged").status_code == 404


def test_the_self_test_names_a_dead_meter_and_a_wrong_password(plug, flash, capsys):
    flashed = flash(plug(NO_METER="1"), "faulty", self_test=True, wifi_password="not the password")
    assert not flashed.passed
    assert [(check["step"], check["detail"]) for check in flashed.checks if check["result"] == "failed"] == [
        ("meter", "meter-no-answer"),
        ("wifi", "wrong password"),
    ]
    assert "meter-no-answer: check its wiring" in capsys.readouterr().out


def test_the_self_test_refuses_a_broker_that_the_ca_did_not_sign(plug, flash):
    flashed = flash(plug(), "wrong-ca", self_test=True, ca=new_ca(), ntp_port=free_port())
    assert results(flashed) == {"mac": "ok", "meter": "ok", "wifi": "ok", "clock": "warning", "broker": "failed"}
    assert "certificate" in flashed.checks[-1]["detail"]


@pytest.mark.parametrize(
    ("board", "given", "message"),
    [
        ({}, {"timezone": None}, "is a new sensor; give its --timezone"),
        ({}, {"wifi": None}, "name the WiFi network"),
        ({}, {"meter": "dnms power_pin=23"}, "power_pin cannot be 23 on this pico-w; use 0, 1"),
        ({"platform": "esp32"}, {"meter": "inmp441 sck=10 ws=11 sd=12"}, "sck cannot be 10 on this esp32"),
        ({}, {"connection": {"board": "esp32"}}, "this board is a pico-w, not"),
        ({"MACHINE": "Raspberry Pi Pico 2 W with RP2350"}, {}, "neither a Pico W nor an original ESP32"),
        ({"MACHINE": "Generic ESP32S3 module with ESP32S3"}, {}, "neither a Pico W nor an original ESP32"),
    ],
)
def test_a_mistake_changes_nothing(plug, flash, server, board, given, message):
    board = plug(**board)
    with pytest.raises(InputError, match=message):
        flash(board, "mistake", **given)
    assert not list(board.files.iterdir()) and server.api.get("/sensors/mistake").status_code == 404


def test_a_batch_goes_board_after_board(plug, command, server, tmp_path):
    board = plug()
    table = tmp_path / "sensors.csv"
    table.write_text("Sensor ID;Time zone;Lat;Lon\none;Europe/Rome;41,9;12,5\ntwo;;;\nthree;;;\n")
    shared = ["--timezone", "UTC", "--wifi", SSID, "--no-self-test", "--replace"]
    done = command("--batch", table, *shared, "--port", board.port, "--json", input="\n\nskip\n")
    assert done.returncode == 1
    assert [(each["id"], each.get("error")) for each in json.loads(done.stdout)["sensors"]] == [
        ("one", None),
        ("two", 'this is still the board of "one"'),
        ("three", "skipped"),
    ]
    assert server.api.get("/sensors/one").json()["latitude"] == 41.9

    done = command("two", "--batch", table, *shared, "--port", plug("esp32").port)
    assert done.returncode == 0 and "flashed, not tested" in done.stdout
    assert server.api.get("/sensors/two").json()["board"] == "esp32"


def test_the_one_board_is_found_among_other_ports(monkeypatch):
    modem, pico, bridge = (SimpleNamespace(device=f"COM{n}", vid=vid) for n, vid in enumerate([None, 0x2E8A, 0x10C4]))
    monkeypatch.setattr(list_ports, "comports", lambda: [modem])
    assert ports.find_port() is None
    monkeypatch.setattr(list_ports, "comports", lambda: [modem, pico])
    assert ports.find_port() == "COM1"
    monkeypatch.setattr(list_ports, "comports", lambda: [modem, pico, bridge])
    with pytest.raises(InputError, match=r"several boards are plugged in \(COM1, COM2\)"):
        ports.find_port()


@pytest.mark.parametrize(
    ("board", "image"),
    [
        ("pico-w", uf2()[:-512]),
        ("pico-w", uf2(family=0xE48BFF59)),
        ("pico-w", ESP32_IMAGE),
        ("pico-w", b""),
        ("esp32", uf2()),
        ("esp32", b"<html>MicroPython</html>"),
        ("esp32", ESP32_IMAGE + bytes(2**21)),
    ],
    ids=range(7),
)
def test_a_wrong_or_partial_image_is_refused(tmp_path, board, image):
    (tmp_path / "image").write_bytes(image)
    with pytest.raises(InputError, match="is not a whole MicroPython image"):
        images.load(board, str(tmp_path / "image"))


def test_a_failed_download_says_what_to_do(mirror):
    with pytest.raises(InputError, match=r"\(404\); fetch it yourself and pass --micropython FILE"):
        images.load("esp32", f"{mirror}/elsewhere")
