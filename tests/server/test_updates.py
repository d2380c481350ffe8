"""The server's half of remote updates. tests/firmware/updates runs both halves together."""

import hashlib
import json

import pytest
from sqlalchemy import select

from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import Incoming
from noisenap.store.tables.updates import update_orders
from noisenap.updates.bundle import ARCHITECTURES, SOURCE, compile_firmware
from noisenap_firmware.meters import TYPES
from tests.conftest import on_both_databases
from tests.firmware.updates.certificates import new_ca
from tests.programs import noisenap
from tests.served import TOKEN, PlainSensor

WIFI = {"ssid": "IoT", "password": "hush-hush"}
BUNDLE = compile_firmware()
UPDATES = "/sensors/lamp/updates"


@pytest.fixture
def report(site, api):
    """Sends a status of the sensor `lamp` with this `remote` part, and gives the answers before the receipt."""
    api.post("/sensors", json={"id": "lamp", "timezone": "UTC"})

    def send(**remote):
        status = json.dumps({"batch": "s", "remote": {"build": "old", **remote}}).encode()
        *answers, receipt = Ingest(site).handle([Incoming("lamp", "status", status)])
        assert receipt.kind == "receipt"
        return [(answer.kind, answer.payload) for answer in answers]

    return send


def test_all_firmware_compiles_for_both_boards():
    assert ARCHITECTURES == {"rp2": "armv6m", "esp32": "xtensawin"}
    modules = {f"{SOURCE.name}/{path.relative_to(SOURCE).with_suffix('.mpy')}" for path in SOURCE.rglob("*.py")}
    for platform, architecture_number in (("rp2", 4), ("esp32", 10)):
        files = [file for file in BUNDLE.files if file.platform in (None, platform)]
        assert sorted(file.path for file in files) == sorted(modules)
        assert {file.content[2] >> 2 for file in files} == {0, architecture_number}
    assert compile_firmware().packed == BUNDLE.packed


@pytest.mark.parametrize(
    ("board", "settings", "message"),
    [
        ("esp32", {"meter": {"type": "pcb-artists", "sda": 6}}, "sda cannot be 6"),
        ("esp32", {"meter": {"type": "dnms", "power_pin": 35}}, "power_pin cannot be 35"),
        ("esp32", {"meter": {"type": "sen0232", "adc": 26}}, "adc cannot be 26"),
        ("esp32", {"meter": {"type": "modbus", "uart": 0}}, "uart cannot be 0"),
        ("esp32", {"battery": {"pin": 29, "divider": 3}}, "battery pin cannot be 29"),
        ("pico-w", {"meter": {"type": "inmp441", "sck": 2}}, "ws cannot be 11 on this pico-w; use 3"),
        ("pico-w", {"meter": {"type": "modbus", "tx": 0}}, "tx cannot be 0 on this pico-w; use 4, 8, 20"),
        ("pico-w", {"meter": {"type": "dnms", "power_pin": 4}}, "sda and power_pin are both on pin 4"),
    ],
)
def test_pins_that_the_board_cannot_use_are_refused(api, board, settings, message):
    api.post("/sensors", json={"id": "lamp", "timezone": "UTC", "board": board})
    refused = api.post(f"{UPDATES}/settings", json=settings)
    assert refused.status_code == 422 and message in refused.text
    for meter_type in TYPES.keys() - {"analog"}:
        assert api.post(f"{UPDATES}/settings", json={"meter": {"type": meter_type}}).status_code == 202


@on_both_databases
def test_a_password_goes_to_the_sensor_and_nowhere_else(site, api, report):
    shown = [api.post(f"{UPDATES}/settings", json={"wifi": WIFI, "ca": new_ca()})]
    shown.append(api.post(f"{UPDATES}/settings", json={"meter": {"type": "dnms"}}))
    shown += [api.get(path) for path in (UPDATES, "/updates", "/changes")]
    shown.append(api.post(f"{UPDATES}/settings", json={"wifi": {"password": WIFI["password"]}}))
    assert [response.status_code for response in shown] == [202, 202, 200, 200, 200, 422]
    assert not any("hush" in response.text for response in shown)
    assert shown[2].json()["settings"]["settings"] == {
        "wifi": {"ssid": "IoT"},
        "ca": "CN=Campus CA",
        "meter": {"type": "dnms"},
    }

    ((kind, payload),) = report()
    message = json.loads(payload)
    assert (kind, message["settings"]["wifi"]) == ("settings", WIFI)
    assert report(trial=message["order"]) == []
    assert api.get(UPDATES).json()["settings"]["state"] == "on-trial"
    assert report(outcomes={"settings": {"order": message["order"], "error": None}}) == []
    assert api.get(UPDATES).json()["settings"]["state"] == "applied"
    assert api.get("/sensors/lamp").json()["meter"] == "dnms"
    with site.database.read() as db:
        assert "hush" not in str(db.execute(select(update_orders)).all())


@on_both_databases
def test_firmware_is_sent_from_the_offset_that_the_sensor_names(api, report):
    api.post(f"{UPDATES}/firmware")
    for download, offset in ((None, 0), ("another", 0), (BUNDLE.build, 5000), (BUNDLE.build, len(BUNDLE.packed) - 7)):
        ((kind, payload),) = report(download=download and {"build": download, "offset": offset or 99})
        header, _, chunk = payload.partition(b"\n")
        assert (kind, json.loads(header)["offset"], chunk) == ("update", offset, BUNDLE.packed[offset : offset + 1024])
    order = api.get(UPDATES).json()["firmware"]
    assert (order["state"], order["downloaded"]) == ("downloading", pytest.approx(1, abs=0.001))
    assert report(download={"build": BUNDLE.build, "offset": 2**31 - 1})[0][1].endswith(b"}\n")


def test_a_failed_order_is_not_sent_again_until_it_is_placed_again(api, report):
    api.post(f"{UPDATES}/firmware")
    outcomes = {"firmware": {"order": json.loads(report()[0][1].partition(b"\n")[0])["order"], "error": "crashed"}}
    assert report(outcomes=outcomes) == report() == []
    assert api.get(UPDATES).json()["firmware"]["error"] == "crashed"
    assert "gave up the firmware order: crashed" in api.get("/changes").text
    api.post(f"{UPDATES}/firmware")
    assert report(outcomes=outcomes)[0][0] == "update"


def test_a_sensor_that_runs_the_build_downloads_nothing(api, report):
    api.post(f"{UPDATES}/firmware")
    assert report(build=BUNDLE.build) == []
    assert api.get(UPDATES).json()["firmware"]["state"] == "applied"


@pytest.mark.parametrize("remote", [{"build": 5}, {"download": {"offset": -1}}, {"outcomes": {"settings": 1}}])
def test_a_senseless_report_still_gets_its_receipt(api, report, remote):
    api.post(f"{UPDATES}/firmware")
    assert report(**remote) == []
    assert api.get(UPDATES).json()["running_build"] is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "at least one setting"),
        ({"password": "x"}, "password: Extra inputs"),
        ({"wifi": {"ssid": "é" * 17, "password": ""}}, "at most 32 bytes"),
        ({"meter": {"type": "analog"}}, "needs db_per_volt"),
        ({"meter": {"type": "modbus", "function": 6}}, "it must be 3 or 4"),
        ({"meter": {"type": "dnms", "sda": True}}, "it must be 0 to 39"),
        ({"meter": {"type": "sen0232", "db_per_volt": "x"}}, "must be a number"),
        ({"host": "a b"}, "host"),
        ({"ca": "not one"}, "exactly one certificate"),
    ],
)
def test_bad_settings_are_refused(api, report, changes, message):
    response = api.post(f"{UPDATES}/settings", json=changes)
    assert response.status_code == 422 and message in response.json()["detail"]
    assert report() == []


def test_the_commands_update_a_sensor_through_the_broker(served):
    def update(*arguments):
        env = {"NOISENAP_URL": served.url, "NOISENAP_TOKEN": TOKEN, "NOISENAP_WIFI_PASSWORD": WIFI["password"]}
        return noisenap("update", *arguments, env=env)

    def ask(**remote):
        sensor.publish("status", {"batch": "s", "remote": remote})
        answer = sensor.inbox.get(timeout=30)
        assert not answer.retain and (answer.topic.endswith("receipt") or sensor.next("receipt"))
        return answer.payload

    password = served.add_sensor("mast")
    topics = [f"noisenap/v1/mast/{kind}" for kind in ("receipt", "settings", "update")]
    with PlainSensor(served.mqtt_port, "mast", password, filters=topics) as sensor:
        assert 'no sensor "mats"' in update("firmware", "mast", "mats").stderr
        assert served.api.get("/sensors/mast/updates").json()["firmware"] is None
        assert "waiting" in update("settings", "mast", "--wifi", "IoT").stdout
        assert json.loads(ask())["settings"] == {"wifi": WIFI}
        assert "cancelled" in update("cancel", "mast").stdout

        build = json.loads(update("firmware", "mast", "--json").stdout)["firmware"]["build"]
        header, content = {"size": 1}, b""
        while len(content) < header["size"]:
            line, _, chunk = ask(download={"build": build, "offset": len(content)}).partition(b"\n")
            header, content = json.loads(line), content + chunk
        assert hashlib.sha256(content).hexdigest() == header["sha256"]
        ask(build=build)
    row = update("status", "mast").stdout.splitlines()[-1]
    assert row.split() == ["mast", "the", "server's", "applied", "cancelled"]
