"""What a sensor can and cannot do, on the embedded broker and on Mosquitto.

Each refusal is followed by a message that must get through, which shows that the refused one was not merely slow.
"""

import contextlib
import secrets
import socket

import psutil
import pytest

from tests import wire
from tests.programs import wait_for
from tests.served import PlainSensor
from tests.stack import admits, broker_process, stored_minutes
from tests.wire import levels


@pytest.fixture
def account(either):
    def make():
        name = f"s{secrets.token_hex(4)}"
        return name, either.add_sensor(name)

    return make


def next_batch(sensor, batch):
    """The batch of the first receipt that the sensor gets after it sends this one."""
    return sensor.send("levels", levels(batch))["batch"]


def topics_before_own_receipt(sensor):
    sensor.publish("levels", levels("last"))
    seen = []
    while b'"last"' not in (message := sensor.inbox.get(timeout=30)).payload:
        seen.append((message.topic, message.payload))
    return seen


def stored(server, sensor_id):
    return list(stored_minutes(server, sensor_id).values())


def refusals(server, sensor_id):
    return [item["reason"] for item in server.api.get(f"/refused-messages?sensor={sensor_id}").json()["items"]]


def test_anonymous_unknown_and_mistaken_clients_are_refused(either, account):
    name, password = account()
    for user, given in [(name, None), (name, "wrong"), ("nobody", password), ("server.x", password), ("+", password)]:
        with PlainSensor(either.mqtt_port, user, given, client_id="c") as client:
            assert client.refused, user
    assert admits(either.mqtt_port, name, password)


def test_a_sensor_cannot_write_anothers_topics(either, account):
    with PlainSensor(either.mqtt_port, *account()) as owner, PlainSensor(either.mqtt_port, *account()) as other:
        for kind in ("levels", "status", "receipt", "schedule", "settings", "update"):
            other.publish(kind, levels("forged"), sensor_id=owner.id)
        assert next_batch(other, "own") == "own"
        assert not any(b"forged" in payload for _, payload in topics_before_own_receipt(owner))


def test_a_sensor_cannot_publish_a_schedule_or_a_receipt_even_to_itself(either, account):
    credentials = account()
    with PlainSensor(either.mqtt_port, *credentials) as sensor:
        sensor.publish("schedule", b"forged", retain=True)
        sensor.publish("receipt", b"forged")
        seen = topics_before_own_receipt(sensor)
    with PlainSensor(either.mqtt_port, *credentials) as sensor:
        seen += topics_before_own_receipt(sensor)
    assert not any(b"forged" in payload for _, payload in seen)


def test_a_sensor_reads_nothing_of_anothers_not_even_its_retained_schedule(either, account):
    name, password = account()
    with PlainSensor(either.mqtt_port, *account()) as owner:
        assert either.api.put(f"/sensors/{owner.id}/schedule", json={"blocks": [1, 2]}).is_success
        while owner.next("schedule")["blocks"] != [1, 2]:
            pass
        theirs = [f"noisenap/v1/{owner.id}/{kind}" for kind in ("#", "levels", "receipt", "schedule")]
        filters = ["#", "$SYS/#", "noisenap/v1/+/+", *theirs, f"noisenap/v1/{name}/receipt"]
        with PlainSensor(either.mqtt_port, name, password, filters=filters) as other:
            assert next_batch(owner, "private") == "private"
            assert all(f"/{name}/" in topic for topic, _ in topics_before_own_receipt(other))


def test_a_sensor_that_makes_a_shared_subscription_takes_none_of_ingests_messages(either, account):
    name, password = account()
    filters = ["$share/noisenap/noisenap/v1/+/levels", f"noisenap/v1/{name}/receipt"]
    with (
        PlainSensor(either.mqtt_port, *account()) as owner,
        PlainSensor(either.mqtt_port, name, password, None, filters),
    ):
        assert [next_batch(owner, batch) for batch in "abcd"] == list("abcd")


@pytest.mark.parametrize("password_is_right", [True, False])
def test_no_client_takes_over_anothers_id(either, account, password_is_right):
    name, password = account()
    with PlainSensor(either.mqtt_port, *account()) as owner:
        user, given = (name, password) if password_is_right else (owner.id, "wrong")
        with PlainSensor(either.mqtt_port, user, given, client_id=owner.id) as other:
            assert other.refused != password_is_right
            assert next_batch(owner, "still here") == "still here"


def test_a_will_does_not_pass_the_acl(either, account):
    name, password = account()
    with PlainSensor(either.mqtt_port, *account()) as owner:
        will = (f"noisenap/v1/{owner.id}/schedule", "forged", 1, True)
        with PlainSensor(either.mqtt_port, name, password, will=will) as other:
            other.client.socket().shutdown(socket.SHUT_RDWR)
        assert admits(either.mqtt_port, name, password)
        assert not any(b"forged" in payload for _, payload in topics_before_own_receipt(owner))


@pytest.mark.parametrize("method", ["DELETE", "POST"], ids=["revoked", "rotated"])
def test_an_old_password_stops_working_even_on_an_open_connection(either, account, method):
    name, password = account()
    with PlainSensor(either.mqtt_port, name, password) as old, PlainSensor(either.mqtt_port, *account()) as witness:
        assert next_batch(old, "before") == "before"
        response = either.api.request(method, f"/sensors/{name}/credentials")
        wait_for(lambda: not admits(either.mqtt_port, name, password), 30)
        old.publish("levels", levels("after", start=wire.HOUR + 60))
        assert next_batch(witness, "a") == "a" and next_batch(witness, "b") == "b"
    assert stored(either, name) == [50]
    if method == "POST":
        assert admits(either.mqtt_port, name, response.json()["password"])


def test_a_sensor_that_lost_its_power_replaces_its_dead_connection(either, account):
    name, password = account()
    with wire.logged_in(either.mqtt_port, name, password) as dead, PlainSensor(either.mqtt_port, name, password) as new:
        assert next_batch(new, "back") == "back"
        assert wire.is_closed(dead)


def test_messages_sent_just_before_hanging_up_are_stored(either, account):
    name, password = account()
    with wire.logged_in(either.mqtt_port, name, password) as connection:
        messages = [wire.publish(name, "levels", levels("b", [40 + n], wire.HOUR + 60 * n)) for n in range(60)]
        connection.sendall(b"".join(messages) + wire.DISCONNECT)
    wait_for(lambda: stored(either, name) == list(range(40, 100)), 30)


def test_bad_and_repeated_messages_change_nothing_and_hold_up_nothing(either, account):
    with PlainSensor(either.mqtt_port, *account()) as sensor:
        assert sensor.send("levels", levels("first", [50, 51]))["stored"] == 2
        for _ in range(30):  # more than any broker's window of unacknowledged messages
            sensor.publish("levels", b"\xff{")
        sensor.publish("levels", b" " * 300_000)
        sensor.publish("status", b"")
        assert sensor.send("levels", levels("first", [50, 51]))["stored"] == 2
        assert sensor.send("levels", levels("first", [60, 61, 62]))["stored"] == 3
    assert stored(either, sensor.id) == [50, 51, 62]
    reasons = refusals(either, sensor.id)
    assert sum("JSON" in reason for reason in reasons) >= 30
    assert any("300000 bytes" in reason for reason in reasons)


@pytest.mark.parametrize("logged_in", [True, False])
def test_a_huge_packet_is_cut_off_at_its_header(either, account, logged_in):
    name, password = account()
    port = either.mqtt_port
    with wire.logged_in(port, name, password) if logged_in else socket.create_connection(("127.0.0.1", port)) as link:
        link.settimeout(10)
        start = wire.publish(name, "levels", b"x")[2:] if logged_in else wire.connect(name, password)[2:12]
        link.sendall(wire.header(0x30 if logged_in else 0x10, 200_000_000) + start)
        assert wire.is_closed(link)
    assert admits(port, name, password)


def test_memory_and_sockets_are_flat_over_many_connections(either, account):
    name, password = account()
    broker = broker_process(either)

    def come_and_go(times):
        for turn in range(times):
            with wire.logged_in(either.mqtt_port, name, password, clean=bool(turn % 2)) as connection:
                connection.sendall(wire.subscribe(f"noisenap/v1/{name}/receipt", f"noisenap/v1/{name}/{turn}"))
                wire.read_until(connection, b"\x90")
            with socket.create_connection(("127.0.0.1", either.mqtt_port)) as connection:
                connection.sendall(wire.connect(f"{name}-{turn}", "wrong") if turn % 2 else b"GET / HTTP/1.1\r\n\r\n")
        return broker.memory_info().rss

    sockets = broker.num_fds()
    before = come_and_go(200)
    assert come_and_go(600) - before < 4 * 2**20  # one kept session is about 40 KB in the embedded broker
    wait_for(lambda: broker.num_fds() <= sockets + 2, 30)


def test_the_embedded_broker_does_not_hoard_messages_for_a_stalled_ingest(pilot):
    password = pilot.add_sensor("flood")
    broker = broker_process(pilot)
    others = [process for process in psutil.Process(pilot.process.pid).children() if process != broker]
    before = broker.memory_info().rss
    with wire.logged_in(pilot.mqtt_port, "flood", password) as connection, contextlib.ExitStack() as resume:
        for process in others:
            process.suspend()
            resume.callback(process.resume)
        for _ in range(1000):
            connection.sendall(wire.publish("flood", "levels", b" " * 250_000))
        connection.sendall(b"\xc0\x00")
        wire.read_until(connection, b"\xd0\x00")
        assert broker.memory_info().rss - before < 120 * 2**20
    with PlainSensor(pilot.mqtt_port, "flood", password) as sensor:
        wait_for(lambda: sensor.publish("levels", levels("again")) and not sensor.inbox.empty(), 60)
