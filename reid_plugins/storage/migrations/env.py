"""Alembic's entry point. The caller holds the connection and its transaction."""

from alembic import context

from reid_plugins.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
