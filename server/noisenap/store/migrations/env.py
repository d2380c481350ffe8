"""Alembic runs this with the connection that `migrate` hands it."""

from alembic import context

from noisenap.store.tables import all_tables

context.configure(
    connection=context.config.attributes["connection"], target_metadata=all_tables(), render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
