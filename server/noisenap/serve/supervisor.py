"""One process for each role, started again if it dies."""

import multiprocessing
import socket
import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import structlog

from noisenap.broker.tls import server_pem
from noisenap.client import TOKEN_FILE, URL_FILE
from noisenap.clock import Clock
from noisenap.ingest.presence import listening_workers
from noisenap.serve.checks import check_settings
from noisenap.serve.roles import ROLES, play
from noisenap.settings import Settings
from noisenap.store import Site
from noisenap.store.migrate import migrate
from noisenap.tokens import ensure_admin
from noisenap_analysis.errors import InputError

log = structlog.get_logger(__name__)

_READY_WITHIN_S = 120


class Server:
    """A context manager: entering migrates the database and starts the processes, and leaving stops them."""

    def __init__(self, settings: Settings, clock: Clock | None = None, roles: Sequence[str] = ()) -> None:
        if unknown := [role for role in roles if role not in ROLES]:
            raise InputError(f'"{unknown[0]}" is not a role; use {", ".join(ROLES)}', "role")
        self.site = Site.open(settings, clock)
        self.roles = [role for role in roles or ROLES if role != "broker" or not settings.mqtt_url]
        if not self.roles:
            raise InputError("the broker role is the embedded broker, but NOISENAP_MQTT_URL names another", "role")
        self.new_admin_token: str | None = None
        self._processes: dict[str, BaseProcess] = {}

    def __enter__(self) -> "Server":
        self._prepare()
        try:
            with self.site.database.read() as db:
                others = set(listening_workers(db))
            for role in self.roles:
                self._start(role)
            self._wait_until_ready(others)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        for process in self._processes.values():
            process.terminate()
        for process in self._processes.values():
            process.join(5)
            process.kill()
        self.site.database.close()

    def supervise(self) -> None:
        """Keep every role running, until interrupted."""
        while True:
            wait([process.sentinel for process in self._processes.values()])
            time.sleep(1)  # so that a role that fails at once does not spin
            for role, process in self._processes.items():
                if not process.is_alive():
                    log.error("process died; starting it again", process=role, exit_code=process.exitcode)
                    self._start(role)

    def _prepare(self) -> None:
        settings = self.site.settings
        check_settings(self.site, self.roles)
        migrate(self.site.database)
        server_pem(self.site)
        if "api" in self.roles:
            given = settings.admin_token.get_secret_value() if settings.admin_token else None
            with self.site.database.write() as db:
                self.new_admin_token = ensure_admin(db, given, self.site.clock.now())
                if self.new_admin_token:
                    save_token(settings.data_dir, self.new_admin_token)
            (settings.data_dir / URL_FILE).write_text(settings.http_url + "\n")

    def _start(self, role: str) -> None:
        arguments = (role, self.site.settings, self.site.clock)
        self._processes[role] = multiprocessing.get_context("spawn").Process(target=play, args=arguments, name=role)
        self._processes[role].start()

    def _wait_until_ready(self, other_workers: set[str]) -> None:
        """An outside broker may come up later, and `/health` tells when; ours is waited for."""
        settings = self.site.settings
        deadline = time.monotonic() + _READY_WITHIN_S
        while time.monotonic() < deadline:
            if dead := [role for role, process in self._processes.items() if not process.is_alive()]:
                raise InputError(f"the {dead[0]} process stopped as it started; its log above says why")
            ready = "api" not in self.roles or _answers(settings.http_host, settings.http_port)
            if ready and {"broker", "ingest"} <= set(self.roles):
                with self.site.database.read() as db:
                    ready = bool(set(listening_workers(db)) - other_workers)
            if ready:
                return
            time.sleep(0.05)
        raise InputError(f"the server did not come up within {_READY_WITHIN_S} s; its log above says why")


def save_token(data_dir: Path, token: str) -> None:
    """Leave an admin token where commands on this machine find it."""
    path = data_dir / TOKEN_FILE
    path.touch(0o600)
    path.write_text(token + "\n")


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection(("127.0.0.1" if host in ("0.0.0.0", "::") else host, port), 1).close()
    except OSError:
        return False
    return True
