"""Readings."""

from sqlalchemy import Column, Integer, LargeBinary, SmallInteger, Table

from noisenap.store.tables import metadata

# No foreign key: checking one for each row would slow ingest, and writers hold the sensor's lock.
hours = Table(
    "hours",
    metadata,
    Column("sensor", Integer, primary_key=True),
    Column("hour", Integer, primary_key=True),  # hours since 1970, UTC
    Column("step", SmallInteger, nullable=False),  # the source's, in seconds
    Column("leq", LargeBinary, nullable=False),  # sixty little-endian uint16 of 0.01 dB; 0 is missing
    Column("lmax", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)
