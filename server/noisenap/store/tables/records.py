"""What people note about a sensor's readings. The readings themselves are never changed by it."""

from sqlalchemy import JSON, BigInteger, Column, Integer, Table, Text

from noisenap.store.tables import metadata, sensor_column

records = Table(
    "records",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(index=True),
    Column("kind", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("until", BigInteger),  # exclusions only
    Column("details", JSON, nullable=False),
    Column("author", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)
