"""Settings and firmware on their way to sensors."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, LargeBinary, Table, Text

from noisenap.store.tables import metadata, sensor_column

firmware_builds = Table(
    "firmware_builds",
    metadata,
    Column("build", Text, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# The latest order of each kind for each sensor.
update_orders = Table(
    "update_orders",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("kind", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("error", Text),
    Column("requested_at", BigInteger, nullable=False),
    Column("finished_at", BigInteger),
    Column("build", Text, ForeignKey("firmware_builds.build")),
    Column("shown", JSON(none_as_null=True)),  # the settings without their secrets
    Column("settings", JSON(none_as_null=True)),  # erased once the order is finished
)
