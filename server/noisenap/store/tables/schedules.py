"""Plans, the schedules that the server wants, those that sensors ran, and the planner's queue."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from noisenap.store.tables import metadata, sensor_column


def _link(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), index=True, **options)


plans = Table(
    "plans",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(index=True),
    Column("created_at", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("plan", Text, nullable=False),
    sqlite_autoincrement=True,
)

# Whose model estimates the days from each date on. A model changes more often than the blocks do.
plans_in_force = Table(
    "plans_in_force",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("since", Date, primary_key=True),
    _link("plan_id", "plans", nullable=False),
)

schedule_versions = Table(
    "schedule_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(),
    Column("version", Integer, nullable=False),
    Column("set_at", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("reason", Text, nullable=False),
    _link("plan_id", "plans"),
    Column("payload", LargeBinary, nullable=False),
    Column("digest", Text, nullable=False),
    Column("announced", Boolean, nullable=False),
    Index(None, "sensor", "version", unique=True),
    Index(None, "announced"),
)

# In the order in which each sensor took them on. Without a version it held no schedule, or one unknown here.
schedule_runs = Table(
    "schedule_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(index=True),
    _link("version_id", "schedule_versions"),
    Column("confirmed_at", BigInteger, nullable=False),
    Column("start", BigInteger, nullable=False),  # on the sensor's clock
)

# Writers hold `lock_sensors`.
schedule_states = Table(
    "schedule_states",
    metadata,
    sensor_column(primary_key=True, autoincrement=False),
    Column("mode", Text, nullable=False, server_default="auto"),
    Column("overrides", JSON(none_as_null=True)),  # the parts of its policy that users have set
    _link("version_id", "schedule_versions"),
    Column("held_digest", Text),
    Column("life", JSON(none_as_null=True)),
    Column("findings", JSON(none_as_null=True)),
    # The next review is due once any of these is passed: by a stored hour, the change log, or the server's clock.
    Column("review_hour", Integer, nullable=False, server_default="0"),
    Column("reviewed_change", Integer, nullable=False, server_default="0"),
    Column("renew_at", BigInteger),
)

watches = Table(
    "watches",
    metadata,
    Column("id", Integer, primary_key=True),
    sensor_column(index=True),
    Column("first", Date, nullable=False),
    Column("last", Date, nullable=False),
    Column("reason", Text),
    Column("author", Text, nullable=False),
    sqlite_autoincrement=True,
)

_REVIEW = text("kind = 'review'")

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    sensor_column(nullable=True, index=True),
    _link("fleet_job", "jobs"),
    Column("state", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("order", JSON(none_as_null=True)),
    Column("author", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("finished_at", BigInteger),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("leased_until", BigInteger, nullable=False, server_default="0"),  # real time, even under a simulated clock
    Column("result", JSON(none_as_null=True)),
    Index(None, "state", "priority", "id"),
    Index("jobs_one_review_unique", "sensor", unique=True, sqlite_where=_REVIEW, postgresql_where=_REVIEW),
    sqlite_autoincrement=True,
)
