"""Browsers that are signed in to the dashboard, and the codes of sign-in links."""

from sqlalchemy import BigInteger, Column, Table, Text

from noisenap.store.tables import metadata

# `token_hash` and not the token's name, since `admin` keeps its name when its secret is replaced.
# `expires_at` is real time even under a simulated clock.
sessions = Table(
    "sessions",
    metadata,
    Column("secret_hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("token_hash", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)
