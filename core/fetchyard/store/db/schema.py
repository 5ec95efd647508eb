"""Opens the database, and brings its schema up to this release's."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from fetchyard._version import VERSION
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.store.db.database import Connection, Database, is_postgres
from fetchyard_migrations import revisions

_MIGRATION_LOCK = 0x66_79_64_62


def open_database(settings: Settings) -> Database:
    database = Database(settings)
    try:
        with database.read() as connection:
            current = _revision(connection)
            if current is None and is_postgres(connection):
                _check_encoding(connection)
        if current != revisions()[-1]:
            _upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def _revision(connection: Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision not in (None, *revisions()):
        raise FetchyardError(
            "database_too_new",
            f"A newer Fetchyard wrote this database (schema {revision}; version {VERSION} knows {revisions()[-1]})."
            " Upgrade Fetchyard, or point it at another database.",
            blame="us",
        )
    return revision


def _check_encoding(connection: Connection) -> None:
    """Any other would refuse some page's text, in the middle of a job. A store that is already there still opens."""
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    if encoding != "UTF8":
        message = (
            f"The Postgres database has the encoding {encoding}, and Fetchyard needs UTF8. Make one with"
            " `createdb --encoding=UTF8 --locale=C --template=template0 NAME`, and name it in FETCHYARD_DATABASE_URL."
        )
        raise FetchyardError("bad_setting", message, blame="us")


def _upgrade(database: Database) -> None:
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "fetchyard_migrations:.")
    try:
        with migration_transaction(database) as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except sa.exc.ProgrammingError as error:
        reason = str(error.orig).partition("\n")[0]
        message = f"Cannot upgrade the database: {reason}. Run `fetchyard db upgrade` as the owner of its own database."
        raise FetchyardError("database_unavailable", message, blame="us") from None


@contextmanager
def migration_transaction(database: Database) -> Iterator[Connection]:
    """One transaction under a lock, so that processes which start together migrate once, and wholly or not at all."""
    if database.embedded:
        from filelock import FileLock

        # SQLite does not wait for its own lock when it changes the journal mode.
        with FileLock(database.settings.home / "migration.lock"), database.read() as connection:
            connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with database.write() as connection:
            yield connection
    else:
        from fetchyard.store.db.postgres import without_time_limits

        with database.write() as connection, without_time_limits(connection):
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection
