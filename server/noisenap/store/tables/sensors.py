"""Sensors, what they last reported, and who changed them."""

from sqlalchemy import JSON, BigInteger, Column, Integer, Table, Text

from noisenap.store.tables import metadata, sensor_column

sensors = Table(
    "sensors",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("details", JSON, nullable=False),
    Column("password_hash", Text),  # NULL once revoked
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

# Whoever writes a sensor's readings locks its row here first.
sensor_states = Table(
    "sensor_states",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("seen_at", BigInteger),
    Column("status", JSON(none_as_null=True)),
    Column("status_at", BigInteger),
    Column("rejected_minutes", BigInteger, nullable=False, server_default="0"),
    Column("conflicting_minutes", BigInteger, nullable=False, server_default="0"),
    Column("deferred_at", BigInteger),  # when it last sent minutes from the server's future
)

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("sensor_id", Text, index=True),  # no foreign key: the record outlives the sensor
    Column("what", Text, nullable=False),
)
