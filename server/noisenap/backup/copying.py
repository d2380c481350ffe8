"""Copying every table between two databases of the same schema, each SQLite or PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    MetaData,
    Table,
    Text,
    cast,
    column,
    delete,
    func,
    insert,
    inspect,
    select,
    table,
    text,
)

_ROWS_A_PART = 5000


def copy_tables(source: Connection, target: Connection) -> None:
    """Replace all that the target holds, in its transaction. The schema is read from the source itself."""
    schema = MetaData()
    schema.reflect(source)
    # A PostgreSQL database may hold tables of other programs.
    theirs = set(inspect(target).get_table_names())
    tables = [each for each in schema.sorted_tables if each.name in theirs]
    for each in reversed(tables):
        target.execute(delete(each))
    for each in tables:
        # As text, JSON keeps its order of keys, and the difference between `null` and no value.
        columns = [cast(c, Text).label(c.name) if isinstance(c.type, JSON) else c for c in each.columns]
        # In order of key, so that a row comes after the one of its own table that it refers to.
        query = select(*columns).order_by(*each.primary_key).execution_options(yield_per=_ROWS_A_PART)
        parts = source.execute(query).partitions()
        if target.dialect.name == "sqlite":
            into = insert(table(each.name, *(column(c.name, c.type) for c in columns)))
            for part in parts:
                target.execute(into, [row._asdict() for row in part])
        else:
            _copy_in(target, each, parts)
        if last_id := _last_id(source, each):
            _set_last_id(target, each, last_id)


def _copy_in(db: Connection, into: Table, parts: Iterable[Sequence[Any]]) -> None:
    quote = db.dialect.identifier_preparer.quote
    statement = f"COPY {quote(into.name)} ({', '.join(map(quote, into.columns.keys()))}) FROM STDIN"
    driver: Any = db.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(statement) as stream:
        for part in parts:
            for row in part:
                stream.write_row(row)


def _last_id(db: Connection, of: Table) -> int:
    """The highest id ever given out, which may be that of a deleted row and must not be given again."""
    if (key := of.autoincrement_column) is None:
        return 0
    if db.dialect.name == "sqlite":
        counter = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
    else:
        counter = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :key))")
    return max(db.scalar(counter, {"table": of.name, "key": key.name}) or 0, db.scalar(select(func.max(key))) or 0)


def _set_last_id(db: Connection, of: Table, last_id: int) -> None:
    values = {"table": of.name, "key": of.primary_key.columns[0].name, "id": last_id}
    if db.dialect.name == "sqlite":
        db.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        db.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :id)"), values)
    else:
        # A sequence does not roll back with a failed restore, so it is never lowered.
        sequence = "pg_get_serial_sequence(:table, :key)"
        db.execute(text(f"SELECT setval({sequence}, greatest(:id, pg_sequence_last_value({sequence})))"), values)
