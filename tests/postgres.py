"""A private PostgreSQL on a free loopback port."""

import contextlib
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg

from tests.programs import free_port, program, wait_for


class Postgres:
    def __init__(self):
        self.programs = Path(program("postgres")).resolve().parent
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="noisenap-postgres-"))
        self.port = free_port()
        self.options = []
        self.process = None

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [self.programs / "initdb", "-D", self.folder, "-U", "noisenap", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(initdb, user=self.user, cwd="/", check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        command = [self.programs / "postgres", "-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        self.process = subprocess.Popen(command + self.options, user=self.user, cwd="/", stderr=subprocess.DEVNULL)
        wait_for(self._answers, what="PostgreSQL")

    def kill(self):
        """SIGKILL, for the postmaster and its children."""
        if self.process.poll() is None:
            parent = psutil.Process(self.process.pid)
            parent.suspend()
            family = [parent, *parent.children()]
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
            wait_for(lambda: not any(map(_lives, family)), what="PostgreSQL to die")

    def url(self, name="postgres"):
        return f"postgresql://noisenap@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
