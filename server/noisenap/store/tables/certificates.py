"""The CA that sensors trust, and the broker's certificate. Being here, they move with every backup."""

from sqlalchemy import Column, Table, Text

from noisenap.store.tables import metadata

certificates = Table(
    "certificates",
    metadata,
    Column("name", Text, primary_key=True),
    Column("pem", Text, nullable=False),  # the private key, then the certificate
)
