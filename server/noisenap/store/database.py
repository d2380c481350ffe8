"""Connections and transactions."""

import sqlite3
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as NoFreeConnection

from noisenap_analysis.errors import InputError

DATABASE_DOWN = (OperationalError, InterfaceError, NoFreeConnection)


class Database:
    """Hands out short transactions. Services take the connection, and never commit it themselves."""

    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgres", "postgresql"):
            raise InputError("the database URL must look like postgresql://user:password@host/name", "database_url")
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        # For messages. libpq also takes a password among the options, which SQLAlchemy would show.
        self.name = (parsed.database or "") if self.is_sqlite else str(parsed.set(query={}))
        if self.is_sqlite:
            self.engine = create_engine(parsed, connect_args={"timeout": 60}, max_overflow=60, hide_parameters=True)
            event.listen(self.engine, "do_connect", lambda *_: _create_private(parsed.database))
            event.listen(self.engine, "connect", _tune_sqlite)
        else:
            self.engine = create_engine(
                parsed.set(drivername="postgresql+psycopg"),
                # A cluster made without a locale is SQL_ASCII, for which psycopg would give bytes in place of text.
                connect_args={"connect_timeout": 5, "client_encoding": "utf8"},
                pool_pre_ping=True,
                hide_parameters=True,
            )

    @contextmanager
    def read(self) -> Generator[Connection]:
        """A connection for queries. It blocks no writer."""
        with self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Generator[Connection]:
        """A transaction that commits unless the block raises. On SQLite it shuts out other writers, so be brief."""
        with self.engine.begin() as db:
            if self.is_sqlite:
                # A transaction that reads first and asks for the lock later fails at once instead of waiting.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def close(self) -> None:
        """Drop the pooled connections."""
        self.engine.dispose()


def _create_private(path: str | None) -> None:
    # The file holds the CA's key, and its folder may be open to all. SQLite gives its logs the same mode.
    # Only a new file is opened, since closing one drops this process's locks on it. SQLite words any failure itself.
    if path and path != ":memory:":
        with suppress(OSError):
            Path(path).touch(0o600, exist_ok=False)


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    # FULL, because a receipt promises that the readings survive a power cut.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
