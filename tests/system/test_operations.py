"""Running a server: its health, several workers, a campus's broker, and a pilot's move to PostgreSQL."""

import getpass
import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from noisenap.broker.certificates import new_authority, new_server_certificate
from noisenap.broker.mosquitto import acl
from noisenap.clock import utc
from noisenap.ingest.presence import listening_workers
from noisenap.simulation.sensor import SimulatedSensor
from tests.programs import ROOT, free_port, listening, noisenap, program, wait_for
from tests.served import PlainSensor, Served
from tests.stack import SERVICES, Stack, admits, broker_process, database_of, level_at, stored_minutes
from tests.wire import HOUR, levels


def health(server):
    response = httpx.get(f"{server.url}/health", timeout=30, trust_env=False)
    return response.status_code, response.json()["database"]


def test_compose_accepts_the_file_and_publishes_only_tls_beyond_loopback():
    command = [program("docker-compose"), "--profile", "https", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]
    public = {
        (name, port["target"]) for name, s in services.items() for port in s.get("ports", ()) if "host_ip" not in port
    }
    assert public == {("mosquitto", 8883), ("https", 80), ("https", 443)}
    for service in services.values():
        assert service["user"] not in ("root", "0")
    for service in SERVICES.values():
        assert not any(name.endswith(("PASSWORD", "TOKEN")) for name in service.get("environment", ()))


def test_the_database_password_is_made_once_and_differs_between_installations(stack, tmp_path):
    *script, folder = stack.command("secrets")
    for target in (folder, tmp_path):
        subprocess.run([*script, target], check=True)
    assert (stack.folder / "secrets/postgres-password").read_text() == stack.postgres.password
    assert len(other := (tmp_path / "postgres-password").read_text()) == 48
    assert other != stack.postgres.password


def test_health_fails_while_the_broker_or_the_database_is_dead_and_recovers(stack):
    password = stack.add_sensor("survivor")
    for service, kill, start, database_answers in [
        ("mosquitto", stack.kill_broker, stack.start_broker, True),
        ("postgres", stack.postgres.kill, stack.postgres.start, False),
    ]:
        assert stack.passes_health_check(service) and stack.passes_health_check("server")
        kill()
        try:
            wait_for(lambda: health(stack) == (503, database_answers), 20)  # noqa: B023
            assert not stack.passes_health_check(service) and not stack.passes_health_check("server")
        finally:
            start()
        wait_for(stack.healthy)
        with PlainSensor(stack.mqtt_port, "survivor", password) as sensor:
            assert sensor.send("levels", levels(service))["stored"] == 1


def test_separate_ingest_workers_share_the_load_and_one_carries_on_alone(stack):
    passwords = stack.add_sensors([f"shared-{number}" for number in range(4)])

    def handled():
        with database_of(stack).read() as db:
            return {name: counters["messages"] for name, counters in listening_workers(db).items()}

    def send_minute_by_minute(name, minutes):
        with PlainSensor(stack.mqtt_port, name, passwords[name]) as sensor:
            for minute in minutes:
                sensor.publish("levels", levels("b", [40 + minute], HOUR + 60 * minute))
            return [sensor.next("receipt")["stored"] for _ in minutes]

    before = handled()
    with stack.another_server("--role", "ingest"):
        wait_for(lambda: len(handled()) == 2)
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(send_minute_by_minute, passwords, [range(50)] * 4)) == [[1] * 50] * 4
        wait_for(lambda: sum(handled().values()) >= sum(before.values()) + 200)
        assert all(count - before.get(name, 0) >= 50 for name, count in handled().items())
    assert handled().keys() == before.keys()
    for name in passwords:
        send_minute_by_minute(name, range(50, 60))
        assert list(stored_minutes(stack, name).values()) == list(range(40, 100))


def test_a_separate_api_process_serves_the_same_fleet(stack):
    with stack.another_server("--role", "api", http_port=free_port()) as api_alone:
        password = api_alone.add_sensor("split")
    wait_for(lambda: admits(stack.mqtt_port, "split", password))
    assert stack.api.get("/sensors/split").is_success


def test_a_role_that_dies_is_started_again(pilot):
    password = pilot.add_sensor("restarted")
    broker_process(pilot).kill()
    wait_for(lambda: admits(pilot.mqtt_port, "restarted", password))
    with PlainSensor(pilot.mqtt_port, "restarted", password) as sensor:
        wait_for(lambda: sensor.publish("levels", levels("again")) and not sensor.inbox.empty())


@pytest.fixture
def campus_broker(tmp_path):
    """Someone else's Mosquitto, with the recipe's lines added. Yields its two ports, and a way to add a user."""
    authority, plain_port, tls_port = new_authority(), free_port(), free_port()
    (tmp_path / "ca.pem").write_text(authority)
    (tmp_path / "server.pem").write_text(new_server_certificate(authority, ["localhost"], utc(int(time.time()) + 999)))
    recipe = (ROOT / "deploy/mosquitto/campus.acl").read_text()
    (tmp_path / "acl").write_text(f"user weather\ntopic readwrite weather/#\n{recipe}")
    (tmp_path / "passwords").touch()
    (tmp_path / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\npassword_file passwords\nacl_file acl\n"
        f"listener {plain_port} 127.0.0.1\nuse_username_as_clientid true\n"
        f"listener {tls_port} 127.0.0.1\nuse_username_as_clientid true\ncertfile server.pem\nkeyfile server.pem\n"
    )
    broker = subprocess.Popen([program("mosquitto"), "-c", "mosquitto.conf"], cwd=tmp_path)

    def add_user(name, password):
        subprocess.run([program("mosquitto_passwd"), "-b", tmp_path / "passwords", name, password], check=True)
        broker.send_signal(signal.SIGHUP)
        wait_for(lambda: admits(plain_port, name, password))

    wait_for(lambda: listening(tls_port) and not admits(plain_port, "nobody", "x"))
    yield plain_port, tls_port, add_user
    broker.kill()
    broker.wait()


def test_a_campus_broker_works_with_two_urls_and_the_recipe(campus_broker, postgres, tmp_path, monkeypatch):
    plain_port, tls_port, add_user = campus_broker
    add_user("server.noisenap", "p@ss/word")
    add_user("weather", "sunny")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))  # as if a public CA had signed it
    url = f"mqtts://server.noisenap:p%40ss%2Fword@localhost:{tls_port}"
    with Served(tmp_path / "data", database_url=postgres.new_database(), mqtt_url=url) as server:
        add_user("a", password := server.add_sensor("a"))
        add_user("b", other_password := server.add_sensor("b"))
        with (
            PlainSensor(plain_port, "a", password) as sensor,
            PlainSensor(plain_port, "b", other_password, filters=["#"]) as other,
            PlainSensor(plain_port, "weather", "sunny", filters=["#"]) as tenant,
        ):
            other.publish("levels", levels("forged"), sensor_id="a")
            tenant.publish("levels", levels("forged"), sensor_id="a").wait_for_publish(30)
            assert other.send("levels", levels("own"))["batch"] == "own"
            assert sensor.send("levels", levels("mine"))["batch"] == "mine"
            assert other.send("levels", levels("again"))["batch"] == "again"
            assert tenant.inbox.empty()


def test_the_recipe_is_the_acl_that_the_server_writes():
    lines = (ROOT / "deploy/mosquitto/campus.acl").read_text().splitlines()
    assert [line for line in lines if line and not line.startswith("#")] == acl(["server.noisenap"]).splitlines()


def test_a_pilot_moves_to_the_stack_and_its_sensor_resends_what_came_after_the_backup(tmp_path):
    roles = ["--role", "api", "--role", "ingest"]
    stack = Stack(tmp_path / "stack", *roles)
    start = int(time.time()) // 3600 * 3600 - 5 * 86_400
    with Served(
        tmp_path / "pilot", *roles, "--role", "broker", public_host="localhost", tls_port=stack.tls_port
    ) as pilot:
        access = pilot.api.get("/broker").json()
        sensor = SimulatedSensor(
            "a", pilot.add_sensor("a"), access["host"], access["port"], level_at, start, ca=access["ca"].encode()
        )
        sensor.run_until(start + 2 * 3600)
        backed_up = noisenap("backup", tmp_path / "backup.db", "--json", env=pilot.env)
        assert json.loads(backed_up.stdout)["sensors"] == 1
        sensor.run_until(start + 9 * 3600)
        assert sensor.check_in() and sensor.backlog_minutes == 0

    with stack:
        assert "stop it first" in noisenap("restore", tmp_path / "backup.db", env=stack.env).stderr
        stack.stop()
        assert ": 1 sensor and" in noisenap("restore", tmp_path / "backup.db", env=stack.env).stdout
        stack.start()
        wait_for(stack.healthy)
        assert 0 < len(stored_minutes(stack, "a")) <= 121
        sensor.run_until(start + 12 * 3600)
        assert sensor.check_in(), sensor.error
        assert stored_minutes(stack, "a") == {minute: level_at(minute)[0] for minute in sensor.measured}
        assert len(sensor.measured) >= 719
