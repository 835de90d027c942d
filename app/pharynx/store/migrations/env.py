"""Alembic's entry point. `store.database.engine` runs it, on a connection of its own."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
