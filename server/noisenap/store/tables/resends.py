"""Sensors that have yet to hear that the server lacks readings which it once receipted."""

from sqlalchemy import BigInteger, Column, Table, Text

from noisenap.store.tables import metadata, sensor_column

resend_orders = Table(
    "resend_orders",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),
    Column("since", BigInteger, nullable=False),
)
