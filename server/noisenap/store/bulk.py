"""Statements on many rows, in the form that is fast on each database."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, any_, func, literal, select
from sqlalchemy.dialects import postgresql, sqlite


def among(db: Connection, column: ColumnElement[Any], values: Iterable[int | str]) -> ColumnElement[bool]:
    """`column IN values` as one parameter, so that it holds any number of them and compiles once."""
    if db.dialect.name == "sqlite":
        return column.in_(select(func.json_each(json.dumps(list(values))).table_valued("value").c.value))
    return column == any_(literal(list(values), postgresql.ARRAY(column.type)))


def insert_new(db: Connection, table: Table, columns: Mapping[str, Sequence[Any]]) -> set[tuple[Any, ...]]:
    """Insert the rows, given column by column, whose primary keys are free. Returns those keys."""
    if db.dialect.name == "sqlite":
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        statement = sqlite.insert(table).on_conflict_do_nothing().returning(*table.primary_key)
        return set(map(tuple, db.execute(statement, rows))) if rows else set()
    # One binary array for each column costs a fraction of a parameter for each value.
    arrays = ", ".join(f"%b::{table.c[name].type.compile(db.dialect)}[]" for name in columns)
    result = db.exec_driver_sql(
        f"INSERT INTO {table.name} ({', '.join(columns)}) SELECT * FROM unnest({arrays}) "
        f"ON CONFLICT DO NOTHING RETURNING {', '.join(table.primary_key.columns.keys())}",
        tuple(map(list, columns.values())),
    )
    return set(map(tuple, result.all()))


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows, replacing the given columns of any that exist."""
    if rows:
        statement = (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table)
        changed = {name: statement.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
        db.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changed), rows)
