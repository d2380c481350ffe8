"""API tokens, the server's own processes, and messages that ingest refused."""

from sqlalchemy import JSON, BigInteger, Column, Integer, LargeBinary, Table, Text

from noisenap.store.tables import metadata

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("scope", Text, nullable=False),
    Column("secret_hash", Text, nullable=False, unique=True),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
)

# Ingest workers. These instants are real time even under a simulated clock.
workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    Column("alive_at", BigInteger, nullable=False),
    Column("listening_at", BigInteger),
    Column("counters", JSON, nullable=False),
)

# One row, replaced whenever a broker account changes.
account_revision = Table(
    "account_revision",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", Text, nullable=False),
)

refused_messages = Table(
    "refused_messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("sensor_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)
