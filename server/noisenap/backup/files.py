"""Writing a backup, and putting one in the place of a server's database."""

import os
import secrets
import sqlite3
import tempfile
import time
from collections.abc import Generator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from alembic import command
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import URL, Connection, NullPool, create_engine, delete, select
from sqlalchemy.exc import DatabaseError

from noisenap.backup.copying import copy_tables
from noisenap.broker import accounts
from noisenap.client import TOKEN_FILE
from noisenap.clock import utc
from noisenap.ingest.presence import BEAT_S, last_beat
from noisenap.ingest.resends import order_resends
from noisenap.serve.supervisor import save_token
from noisenap.store import Site
from noisenap.store.migrate import alembic_config, migrate
from noisenap.store.tables.operations import workers
from noisenap.store.tables.sensors import sensors
from noisenap.tokens import NewToken, authenticate, issue_token
from noisenap_analysis.errors import InputError
from noisenap_analysis.files.tables import counted


@dataclass(frozen=True)
class Contents:
    """What a backup holds."""

    file: Path
    sensors: int
    hours: int
    newest_hour: datetime | None

    def __str__(self) -> str:
        newest = f", the newest from {self.newest_hour:%Y-%m-%d %H:%M} UTC" if self.newest_hour else ""
        return f"{counted(self.sensors, 'sensor')} and {counted(self.hours, 'hour')} of readings{newest}"


def back_up(site: Site, path: Path) -> Contents:
    """Write the database as it is at one instant, while the server runs. The file appears only when it is whole."""
    if path.exists():
        raise InputError(f"{path} exists already; choose a new name")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    with _snapshot(site) as source, tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)  # it holds the CA's key
        with _file(draft) as target:
            _upgrade(target, _revision(source, site.database.name))
            copy_tables(source, target)
            contents = _contents(target, path)
        os.replace(draft, path)
    return contents


def restore(site: Site, path: Path, replace: bool = False) -> tuple[Contents, Path | None]:
    """Load a backup, or a pilot's SQLite database, in one transaction. Also returns where the old contents went."""
    with _checked_copy(path, site.settings.data_dir) as source:
        _check_undamaged(site)
        migrate(site.database)
        _check_stopped(site)
        with site.database.read() as db:
            is_used = db.scalar(select(sensors.c.key).limit(1)) is not None
        if is_used and not replace:
            raise InputError("this server's database has sensors already; add --replace to set them aside")
        set_aside = site.settings.data_dir / f"before-restore-{site.clock.now()}.db" if is_used else None
        if set_aside:
            back_up(site, set_aside)
        with site.database.write() as db:
            copy_tables(source, db)
            _resume(site, db)
            _keep_admin_in(site, db)
        return _contents(source, path), set_aside


def prepare_resends(site: Site) -> int:
    """What `restore` does after loading, for a database that other tools restored. Returns the number of sensors."""
    with _snapshot(site) as db:
        _revision(db, site.database.name)
    migrate(site.database)
    _check_stopped(site)
    with site.database.write() as db:
        return _resume(site, db)


def _resume(site: Site, db: Connection) -> int:
    db.execute(delete(workers))
    accounts.mark_changed(db)
    return order_resends(db, site.author("restore"))


def _keep_admin_in(site: Site, db: Connection) -> None:
    """A backup has only the hashes of tokens, and the machine that had one may be gone."""
    path = site.settings.data_dir / TOKEN_FILE
    if not (path.exists() and authenticate(db, path.read_text().strip())):
        new = NewToken(name=f"restore-{secrets.token_hex(3)}", scope="admin")
        save_token(site.settings.data_dir, issue_token(db, new, site.author("restore")).token)


def _check_undamaged(site: Site) -> None:
    """A damaged database can neither be set aside as a backup nor be written to."""
    if site.database.is_sqlite and (path := Path(site.database.name)).exists():
        try:
            with closing(sqlite3.connect(path)) as db:
                _check_integrity(db)
        except sqlite3.DatabaseError as error:
            remedy = f"move {path.name}* to another folder, and restore again"
            raise InputError(f"the present database, {path}, cannot be read ({error}); {remedy}") from None


def _check_integrity(db: sqlite3.Connection) -> None:
    if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(verdict)


def _check_stopped(site: Site) -> None:
    with site.database.read() as db:
        beat = last_beat(db)
    if beat > time.time() - 3 * BEAT_S:
        time.sleep(2 * BEAT_S + 1)
        with site.database.read() as db:
            if last_beat(db) != beat:
                raise InputError("a server is running on this database; stop it first")


@contextmanager
def _snapshot(site: Site) -> Generator[Connection]:
    name = site.database.name
    if site.database.is_sqlite and not Path(name).exists():
        raise InputError(f"there is no database at {name}; give --data-dir, or set NOISENAP_DATABASE_URL")
    try:
        with site.database.read() as db:
            db.exec_driver_sql(
                "BEGIN" if site.database.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield db
    except DatabaseError as error:
        raise InputError(f"cannot copy the database {name}: {error.orig}") from None


@contextmanager
def _checked_copy(path: Path, scratch: Path) -> Generator[Connection]:
    """A copy at the current schema, so that the backup itself is never changed."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".restore-") as folder:
        draft = Path(folder, "draft")
        try:
            # SQLite's own copy includes what a pilot's database still has in its write-ahead log.
            with (
                closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(draft)) as copy,
            ):
                original.backup(copy)
                _check_integrity(copy)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} is not a whole noisenap backup: {error}") from None
        with _file(draft) as db:
            _revision(db, str(path))
            _upgrade(db, "head")
            yield db


@contextmanager
def _file(path: Path) -> Generator[Connection]:
    with create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool).begin() as db:
        yield db


def _revision(db: Connection, name: str) -> str:
    if revision := MigrationContext.configure(db).get_current_revision():
        return revision
    raise InputError(f"{name} holds no noisenap data")


def _upgrade(db: Connection, revision: str) -> None:
    try:
        command.upgrade(alembic_config(db), revision)
    except CommandError:
        raise InputError("the data was written by a newer noisenap; upgrade this one") from None


def _contents(db: Connection, path: Path) -> Contents:
    hours, newest = db.exec_driver_sql("SELECT count(*), max(hour) FROM hours").one()
    fleet = db.exec_driver_sql("SELECT count(*) FROM sensors").scalar_one()
    return Contents(path, fleet, hours, utc(newest * 3600) if hours else None)
