"""Alerts, where their notices go, and the notices that have yet to arrive."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Index, Integer, Table, Text, text

from noisenap.store.tables import metadata, sensor_column

_OPEN = text("closed_at IS NULL")

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(),
    Column("sensor_id", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("opened_at", BigInteger, nullable=False),
    Column("closed_at", BigInteger),
    Index("alerts_open_once", "sensor", "kind", unique=True, sqlite_where=_OPEN, postgresql_where=_OPEN),
)

# What the last complete day of each sensor showed. `basis` is that day, then the settings it was judged by.
day_checks = Table(
    "day_checks",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("basis", Text, nullable=False),
    Column("findings", JSON, nullable=False),
)

# `due_at` is real time even under a simulated clock.
channels = Table(
    "channels",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("due_at", BigInteger, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("last_error", Text),
    sqlite_autoincrement=True,
)

notices = Table(
    "notices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("channel", Integer, ForeignKey("channels.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("content", JSON, nullable=False),
    sqlite_autoincrement=True,
)
