"""Paging through a table that only grows."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, RowMapping, Table, select


def newest_first(
    db: Connection,
    table: Table,
    sensor_id: str | None,
    before: int | None,
    limit: int,
    *conditions: ColumnElement[bool],
) -> Sequence[RowMapping]:
    """Rows with an id below `before`, of one sensor or of all."""
    query = select(table).where(*conditions).order_by(table.c.id.desc()).limit(limit)
    if sensor_id:
        query = query.where(table.c.sensor_id == sensor_id)
    if before is not None:
        query = query.where(table.c.id < before)
    return db.execute(query).mappings().all()
