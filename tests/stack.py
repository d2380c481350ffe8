"""The services of docker-compose.yml as native programs, with that file's own commands and environments.

Only paths, host names and ports are replaced: by a temporary folder, loopback and free ports.
"""

import contextlib
import functools
import math
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import psycopg
import yaml

from noisenap.levels import read_series, stored_span
from noisenap.sensors import get_sensor
from noisenap.store import Database
from tests import wire
from tests.postgres import Postgres
from tests.programs import ROOT, free_port, program, wait_for
from tests.served import Served

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


class Stack(Served):
    """A `Served` on PostgreSQL and Mosquitto. `mqtt_port` is the broker's plain port and `tls_port` its TLS one."""

    def __init__(self, folder, *arguments, public_host="localhost", **settings):
        self.folder, self.tls_port = folder, free_port()
        self.postgres = _ComposedPostgres(self)
        http_port, mqtt_port = free_port(), free_port()
        self._native = {
            "/deploy": ROOT / "deploy",
            **{f"/{volume}": folder / volume for volume in ("data", "accounts", "secrets")},
            "${NOISENAP_PUBLIC_HOST:-}": public_host,
            "0.0.0.0": "127.0.0.1",
            "@postgres:": "@127.0.0.1:",
            "//mosquitto:": "//127.0.0.1:",
            "5432": self.postgres.port,
            "1883": mqtt_port,
            "8883": self.tls_port,
            "8000": http_port,
        }
        assert SERVICES["server"]["command"] == ["noisenap", "serve"]
        super().__init__(folder / "data", *arguments, http_port=http_port, mqtt_port=mqtt_port, **settings)
        self.env |= {name: value for name, value in self.environment("server").items() if name not in self.env}
        self.broker = None

    def __enter__(self):
        for volume in ("accounts", "secrets"):
            (self.folder / volume).mkdir(parents=True, exist_ok=True)
        subprocess.run(self.command("secrets"), check=True)
        self.postgres.__enter__()
        self.start_broker()
        return super().__enter__()

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            self.kill_broker()
            self.postgres.__exit__()

    @property
    def database_url(self):
        """With the generated password."""
        return self.postgres.url("noisenap")

    def stop(self):
        """The server alone."""
        super().__exit__()

    def processes(self):
        """All the server's."""
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def kill(self):
        """SIGKILL, for all of those."""
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def start_broker(self):
        path = os.pathsep.join([str(Path(program("mosquitto")).parent), os.environ["PATH"]])
        self.broker = subprocess.Popen(self.command("mosquitto"), env={"PATH": path, **self.environment("mosquitto")})

    def kill_broker(self):
        """SIGKILL, which also wipes its retained messages and queues."""
        self.broker.kill()
        self.broker.wait()

    def another_server(self, *arguments, **settings):
        """A further `noisenap serve` on this database and broker, not yet started. Its health is this one's."""
        other = Served(self.folder / "data", *arguments, **settings)
        other.env = self.env | {f"NOISENAP_{name.upper()}": str(value) for name, value in settings.items()}
        other.url = f"http://127.0.0.1:{other.env['NOISENAP_HTTP_PORT']}"
        other.api.base_url = f"{other.url}/api/v1"
        return other

    def add_sensors(self, sensor_ids, **details):
        """Their passwords by id, once Mosquitto has loaded them."""
        passwords = {sensor_id: Served.add_sensor(self, sensor_id, **details) for sensor_id in sensor_ids}
        wait_for(lambda: admits(self.mqtt_port, *list(passwords.items())[-1]), what="Mosquitto to reload")
        return passwords

    def add_sensor(self, sensor_id, **details):
        return self.add_sensors([sensor_id], **details)[sensor_id]

    def passes_health_check(self, service):
        _, name, *arguments = map(self._translate, SERVICES[service]["healthcheck"]["test"])
        path = sys.executable if name == "python" else self.postgres.programs / name
        return subprocess.run([path, *arguments], capture_output=True).returncode == 0

    def command(self, service):
        return list(map(self._translate, SERVICES[service]["command"]))

    def environment(self, service):
        return {name: self._translate(value) for name, value in SERVICES[service]["environment"].items()}

    def _translate(self, text):
        return re.sub("|".join(map(re.escape, self._native)), lambda found: str(self._native[found[0]]), text)


def admits(port, name, password):
    """Whether the broker is up and takes that password."""
    try:
        with socket.create_connection(("127.0.0.1", port), 30) as connection:
            connection.sendall(wire.connect(name, password))
            return connection.recv(4) == wire.ACCEPTED
    except ConnectionError:
        return False


def broker_process(server):
    for process in [*psutil.Process(server.process.pid).children(), *psutil.Process().children()]:
        with contextlib.suppress(psutil.Error):
            if any(link.laddr.port == server.mqtt_port for link in process.net_connections()):
                return process
    raise AssertionError("no process listens on the broker's port")


def level_at(minute):
    """For simulated sensors: an Leq and a maximum that show if a minute is stored under another's time."""
    leq = 400 + minute // 60 * 37 % 401
    return leq / 10, (leq + 50) / 10


@functools.cache
def database_of(server):
    return Database(getattr(server, "database_url", f"sqlite:///{server.env['NOISENAP_DATA_DIR']}/noisenap.db"))


def stored_minutes(server, sensor_id):
    """The Leq of each stored minute, by its start."""
    with database_of(server).read() as db:
        sensor = get_sensor(db, sensor_id)
        if not (span := stored_span(db, sensor)):
            return {}
        series = read_series(db, sensor, *span)
    return {series.start + 60 * index: leq for index, leq in enumerate(series.leq_db.tolist()) if not math.isnan(leq)}


class _ComposedPostgres(Postgres):
    """Set up as the official image does it: one user, whose password is in a file, and a database of that name."""

    def __init__(self, stack):
        super().__init__()
        self.stack = stack

    def __enter__(self):
        environment = self.stack.environment("postgres")
        self.password = Path(environment["POSTGRES_PASSWORD_FILE"]).read_text()
        self.options = self.stack.command("postgres")[1:]
        super().__enter__()
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {environment['POSTGRES_USER']}")
            connection.execute(f"ALTER USER {environment['POSTGRES_USER']} PASSWORD '{self.password}'")
            (self.folder / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
            connection.execute("SELECT pg_reload_conf()")
        return self

    def url(self, name="postgres"):
        return super().url(name).replace("@", f":{self.password}@")
