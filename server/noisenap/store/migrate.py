"""Bringing a database to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DatabaseError

from noisenap.store.database import Database
from noisenap_analysis.errors import InputError

_MIGRATION_LOCK = 0x6E6F6973


def alembic_config(db: Connection) -> Config:
    """Alembic, set to run on this connection."""
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Apply what is missing, in one transaction. Servers that start together take turns."""
    try:
        with database.write() as db:
            if not database.is_sqlite:
                db.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            command.upgrade(alembic_config(db), "head")
    except DatabaseError as error:
        raise InputError(f"cannot open the database {database.name}: {error.orig}", "database_url") from None
    except CommandError as error:
        raise InputError(f"the database was written by a newer noisenap; upgrade this one ({error})") from None
