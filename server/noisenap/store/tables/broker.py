"""The CA, the broker's certificate and the name of ingest's group. Being here, they move with every backup."""

from sqlalchemy import Column, Table, Text

from noisenap.store.tables import metadata

broker_secrets = Table(
    "broker_secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
