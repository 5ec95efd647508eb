"""Runs migrations on the connection that Fetchyard hands over, or, under `alembic`, on the configured database."""

from alembic import context
from sqlalchemy import Connection

from fetchyard.settings import load_settings
from fetchyard.store.db.database import Database
from fetchyard.store.db.schema import migration_transaction
from fetchyard_migrations.comparison import comparison_options


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, render_as_batch=True, transactional_ddl=True, **comparison_options())
    context.run_migrations()


if handed_over := context.config.attributes.get("connection"):
    migrate(handed_over)
else:
    with migration_transaction(Database(load_settings())) as own:
        migrate(own)
