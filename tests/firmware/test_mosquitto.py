"""The firmware's own sockets, TLS and MQTT client on the real interpreter, against real Mosquitto."""

import json
import socket
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import paho.mqtt.client as mqtt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from noisenap.broker import certificates
from noisenap.simulation.sensor import SimulatedSensor
from tests.firmware.interpreter import run_script
from tests.firmware.peer import ntp_answer
from tests.programs import free_port, listening, program, wait_for

PREFIX = "noisenap/v1/lamp/"
PASSWORD = "contraseña"


def der(authority):
    return certificates.certificate_in(authority).public_bytes(Encoding.DER)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """With a client that answers each message with a receipt whose `now` is the length that it heard."""
    folder, plain, tls = tmp_path_factory.mktemp("mosquitto"), free_port(), free_port()
    authority, until = certificates.new_authority(), datetime.now(UTC) + timedelta(days=30)
    (folder / "server.pem").write_text(certificates.new_server_certificate(authority, ["localhost"], until))
    (folder / "passwords").write_text(f"lamp:{PASSWORD}\nserver:{PASSWORD}\n")
    make_passwords = Path(program("mosquitto")).parent.parent / "bin/mosquitto_passwd"
    subprocess.run([make_passwords, "-U", folder / "passwords"], check=True)
    lines = ["user root", f"password_file {folder}/passwords", f"listener {plain} 127.0.0.1"]
    lines += [f"listener {tls} 127.0.0.1", f"certfile {folder}/server.pem", f"keyfile {folder}/server.pem"]
    (folder / "conf").write_text("\n".join(lines))

    def answer(client, _, message):
        if message.topic.endswith("levels"):
            client.publish(PREFIX + "update", bytes(100_000))
            client.publish(PREFIX + "settings", bytes(4200), qos=1)
        receipt = {"batch": json.loads(message.payload)["batch"], "retry": [], "now": len(message.payload)}
        client.publish(PREFIX + "receipt", json.dumps(receipt))

    with subprocess.Popen([program("mosquitto"), "-c", folder / "conf"]) as process:
        try:
            wait_for(lambda: listening(tls), what="Mosquitto")
            server = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
            server.username_pw_set("server", PASSWORD)
            server.on_message = answer
            server.connect("127.0.0.1", plain)
            server.loop_start()
            server.subscribe([(PREFIX + "levels", 0), (PREFIX + "status", 0)])
            server.publish(PREFIX + "schedule", bytes(200), qos=1, retain=True).wait_for_publish(30)
            yield SimpleNamespace(plain=plain, tls=tls, ca=der(authority))
            server.loop_stop()
        finally:
            process.terminate()


@pytest.fixture
def visit(tmp_path):
    def run(port, ca=None, **changes):
        values = {"id": "lamp", "password": PASSWORD, "host": "localhost", "port": port, "patience_ms": 30_000}
        (tmp_path / "ca.der").write_bytes(ca or b"")
        (tmp_path / "settings.json").write_text(json.dumps(values | {"ca_file": ca and "ca.der"} | changes))
        return run_script("visit.py", cwd=tmp_path)

    return run


@pytest.mark.parametrize("secure", [False, True])
def test_large_messages_pass_both_ways_and_an_oversized_one_is_skipped(broker, visit, secure):
    seen = visit(broker.tls, broker.ca) if secure else visit(broker.plain)
    heard = 20_000 + len('{"batch":"0123456789abcdef","runs":[]}')
    assert seen == {"time": False, "schedule": 200, "update": None, "settings": 4200, "now": heard}


def test_a_server_with_another_ca_or_name_is_refused(broker, visit):
    assert "not correctly signed" in visit(broker.tls, der(certificates.new_authority()))["error"][1]
    assert "does not match" in visit(broker.tls, broker.ca, host="127.0.0.1")["error"][1]
    assert visit(broker.tls, b"rubbish")["error"] == ["broker", "the CA file holds no certificate"]


def test_the_simulated_board_verifies_the_server_too(broker):
    for ca, accepted in [(broker.ca, True), (der(certificates.new_authority()), False)]:
        sensor = SimulatedSensor("lamp", PASSWORD, "localhost", broker.tls, lambda _: None, 1_767_225_600, ca=ca)
        assert sensor.check_in() == accepted


def test_each_failure_is_named(broker, visit):
    assert visit(broker.plain, password="wrong")["error"] == ["broker", "not authorised"]
    assert "nothing accepts connections" in visit(free_port())["error"][1]
    assert visit(broker.plain, broker.ca)["error"][0] == visit(broker.tls)["error"][0] == "broker"


@pytest.mark.parametrize("secure", [False, True])
def test_a_silent_server_meets_the_deadline(broker, visit, secure):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        seen = visit(silent.getsockname()[1], broker.ca if secure else None, patience_ms=300)
    assert seen["error"] == ["broker", "no answer in time"]


def test_the_clock_is_set_from_two_ntp_answers(broker, visit):
    with socket.socket(type=socket.SOCK_DGRAM) as ntp:
        ntp.bind(("127.0.0.1", 0))
        ntp.settimeout(30)

        def answer_twice():
            for _ in range(2):
                question, sender = ntp.recvfrom(100)
                ntp.sendto(ntp_answer(question, 1_500_000_000_000), sender)

        threading.Thread(target=answer_twice).start()
        seen = visit(broker.plain, ntp_host="127.0.0.1", ntp_port=ntp.getsockname()[1])
    assert seen["time"] == pytest.approx(1_500_000_000, abs=2)
