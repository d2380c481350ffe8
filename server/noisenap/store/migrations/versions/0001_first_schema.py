"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "account_revision",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("account_revision_pk")),
    )
    op.create_table(
        "broker_secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("broker_secrets_pk")),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("sensor_id", sa.Text(), nullable=True),
        sa.Column("what", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("changes_pk")),
    )
    with op.batch_alter_table("changes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("changes_sensor_id_index"), ["sensor_id"], unique=False)

    op.create_table(
        "channels",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("channels_pk")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "firmware_builds",
        sa.Column("build", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("build", name=op.f("firmware_builds_pk")),
    )
    op.create_table(
        "hours",
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("step", sa.SmallInteger(), nullable=False),
        sa.Column("leq", sa.LargeBinary(), nullable=False),
        sa.Column("lmax", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sensor", "hour", name=op.f("hours_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "refused_messages",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("sensor_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("refused_messages_pk")),
    )
    op.create_table(
        "sensors",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("sensors_pk")),
        sa.UniqueConstraint("id", name=op.f("sensors_id_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sessions",
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("sessions_pk")),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("tokens_pk")),
        sa.UniqueConstraint("secret_hash", name=op.f("tokens_secret_hash_unique")),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("alive_at", sa.BigInteger(), nullable=False),
        sa.Column("listening_at", sa.BigInteger(), nullable=True),
        sa.Column("counters", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("workers_pk")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("sensor_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.BigInteger(), nullable=False),
        sa.Column("closed_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("alerts_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pk")),
    )
    with op.batch_alter_table("alerts", schema=None) as batch_op:
        batch_op.create_index(
            "alerts_open_once",
            ["sensor", "kind"],
            unique=True,
            sqlite_where=sa.text("closed_at IS NULL"),
            postgresql_where=sa.text("closed_at IS NULL"),
        )
        batch_op.create_index(batch_op.f("alerts_sensor_id_index"), ["sensor_id"], unique=False)

    op.create_table(
        "day_checks",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("day_checks_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sensor", name=op.f("day_checks_pk")),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=True),
        sa.Column("fleet_job", sa.Integer(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("order", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("leased_until", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["fleet_job"], ["jobs.id"], name=op.f("jobs_fleet_job_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("jobs_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pk")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("jobs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("jobs_fleet_job_index"), ["fleet_job"], unique=False)
        batch_op.create_index(
            "jobs_one_review_unique",
            ["sensor"],
            unique=True,
            sqlite_where=sa.text("kind = 'review'"),
            postgresql_where=sa.text("kind = 'review'"),
        )
        batch_op.create_index(batch_op.f("jobs_sensor_index"), ["sensor"], unique=False)
        batch_op.create_index(batch_op.f("jobs_state_priority_id_index"), ["state", "priority", "id"], unique=False)

    op.create_table(
        "notices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Integer(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["channel"], ["channels.id"], name=op.f("notices_channel_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("notices_pk")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("notices", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("notices_channel_index"), ["channel"], unique=False)

    op.create_table(
        "plans",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("plans_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("plans_pk")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("plans", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("plans_sensor_index"), ["sensor"], unique=False)

    op.create_table(
        "records",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=True),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("records_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("records_pk")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("records", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("records_sensor_index"), ["sensor"], unique=False)

    op.create_table(
        "resend_orders",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("resend_orders_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sensor", name=op.f("resend_orders_pk")),
    )
    op.create_table(
        "sensor_states",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=True),
        sa.Column("status", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("status_at", sa.BigInteger(), nullable=True),
        sa.Column("rejected_minutes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("conflicting_minutes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("deferred_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("sensor_states_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sensor", name=op.f("sensor_states_pk")),
    )
    op.create_table(
        "update_orders",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("requested_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("build", sa.Text(), nullable=True),
        sa.Column("shown", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("settings", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["build"], ["firmware_builds.build"], name=op.f("update_orders_build_fk")),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("update_orders_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sensor", "kind", name=op.f("update_orders_pk")),
    )
    op.create_table(
        "watches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("first", sa.Date(), nullable=False),
        sa.Column("last", sa.Date(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("watches_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("watches_pk")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("watches", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("watches_sensor_index"), ["sensor"], unique=False)

    op.create_table(
        "plans_in_force",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("plan_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["plan_id"], ["plans.id"], name=op.f("plans_in_force_plan_id_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("plans_in_force_sensor_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sensor", "since", name=op.f("plans_in_force_pk")),
    )
    with op.batch_alter_table("plans_in_force", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("plans_in_force_plan_id_index"), ["plan_id"], unique=False)

    op.create_table(
        "schedule_versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("set_at", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("plan_id", sa.Integer(), nullable=True),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["plan_id"], ["plans.id"], name=op.f("schedule_versions_plan_id_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sensor"], ["sensors.key"], name=op.f("schedule_versions_sensor_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("schedule_versions_pk")),
    )
    with op.batch_alter_table("schedule_versions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("schedule_versions_announced_index"), ["announced"], unique=False)
        batch_op.create_index(batch_op.f("schedule_versions_plan_id_index"), ["plan_id"], unique=False)
        batch_op.create_index(batch_op.f("schedule_versions_sensor_version_index"), ["sensor", "version"], unique=True)

    op.create_table(
        "schedule_runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("confirmed_at", sa.BigInteger(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["sensor"], ["sensors.key"], name=op.f("schedule_runs_sensor_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version_id"], ["schedule_versions.id"], name=op.f("schedule_runs_version_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("schedule_runs_pk")),
    )
    with op.batch_alter_table("schedule_runs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("schedule_runs_sensor_index"), ["sensor"], unique=False)
        batch_op.create_index(batch_op.f("schedule_runs_version_id_index"), ["version_id"], unique=False)

    op.create_table(
        "schedule_states",
        sa.Column("sensor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("mode", sa.Text(), server_default="auto", nullable=False),
        sa.Column("overrides", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("held_digest", sa.Text(), nullable=True),
        sa.Column("life", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("findings", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("review_hour", sa.Integer(), server_default="0", nullable=False),
        sa.Column("reviewed_change", sa.Integer(), server_default="0", nullable=False),
        sa.Column("renew_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["sensor"], ["sensors.key"], name=op.f("schedule_states_sensor_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["schedule_versions.id"], name=op.f("schedule_states_version_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sensor", name=op.f("schedule_states_pk")),
    )
    with op.batch_alter_table("schedule_states", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("schedule_states_version_id_index"), ["version_id"], unique=False)
