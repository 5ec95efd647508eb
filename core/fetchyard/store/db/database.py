"""Connections and transactions, with the database's errors turned into ours."""

import json
import os
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings

Connection = sa.Connection
Row = sa.Row[*tuple[Any, ...]]
_Value = TypeVar("_Value")
compact_json = json.JSONEncoder(separators=(",", ":")).encode
OUTAGES = ("database_unavailable", "disk_full")
"""The codes of errors that work waits out."""
_DEADLOCK, _DISK_FULL = "40P01", "53100"
_LOCK_WAIT_SECONDS = 60
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
_ENGINE_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "json_serializer": compact_json,
    "pool_use_lifo": True,
    "pool_timeout": 120,
}


class Database:
    """SQLite in the data folder, or Postgres. Use `open_database`, which also checks the schema."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.embedded = settings.database_url is None
        if self.embedded:
            self._engine = _sqlite_engine(settings.home)
        else:
            # Its driver is slow to import, and most commands run on SQLite.
            from fetchyard.store.db import postgres

            self._postgres = postgres
            self._engine = postgres.create_engine(settings, **_ENGINE_OPTIONS)
        self._one_writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees the latest commits."""
        with self._own_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, durable: bool = True, alone: bool = False) -> Iterator[Connection]:
        """One transaction. Keep it short.

        One that is not `durable` may be undone by a power cut. One that is `alone` runs beside no durable one, so what
        it finds unused cannot come into use while it deletes it.
        """
        with self.read() as connection:
            if self.embedded:
                with self._one_writer, _transaction(connection, partial(_begin_sqlite, connection, durable)):
                    yield connection
            else:
                with _transaction(connection, partial(self._postgres.begin, connection, durable=durable, alone=alone)):
                    yield connection

    def transact(self, work: Callable[[Connection], _Value], *, durable: bool = True) -> _Value:
        """Run `work` in a transaction, and again if Postgres chose it as a deadlock's victim."""
        while True:
            try:
                with self.write(durable=durable) as connection:
                    return work(connection)
            except _Deadlock:
                continue

    def has_room(self) -> bool:
        """Work stops short of a full disk, because deleting jobs needs some room too."""
        return not self.embedded or shutil.disk_usage(self.settings.home).free >= self.settings.min_free_disk_bytes

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.TimeoutError:
            raise self._unavailable("every connection is busy") from None
        except sqlite3.Error as error:
            raise self._translate(error) from None
        except sa.exc.DBAPIError as error:
            outage = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError) or error.connection_invalidated
            if not outage and type(error.orig) is not sqlite3.DatabaseError:
                raise
            raise self._translate(error.orig) from None

    def _translate(self, error: BaseException | None) -> FetchyardError:
        state = getattr(error, "sqlstate", None)
        if state == _DEADLOCK:
            return _Deadlock("database_unavailable", "The database was busy. Try again.", blame="us", transient=True)
        if state == _DISK_FULL or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            return disk_full()
        return self._unavailable(re.sub(r"\s+", " ", str(error).partition("\n")[0].rpartition("failed: ")[2]), state)

    def _unavailable(self, reason: str, state: str | None = None) -> FetchyardError:
        url = self._engine.url
        if self.embedded:
            message = f"Cannot use the database {url.database}: {reason}. Check the file, or set FETCHYARD_HOME."
        else:
            message = self._postgres.describe_outage(url, state, reason)
        return FetchyardError("database_unavailable", message, blame="us", transient=True)


class _Deadlock(FetchyardError):
    pass


def disk_full() -> FetchyardError:
    message = "The disk that holds the database is full. Free some space; work goes on by itself once there is room."
    return FetchyardError("disk_full", message, blame="us", transient=True)


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def clock(connection: Connection) -> float:
    """The database's time, which is the one clock that all workers share. A transaction may get that of its start."""
    if is_postgres(connection):
        return float(connection.info.get("began_at") or connection.execute(sa.select(Clock())).scalar_one())
    return time.time()


class Clock(FunctionElement[float]):
    """The same clock inside a statement, which spares a round trip."""

    type = sa.Double()
    inherit_cache = True


@compiles(Clock)
def _write_clock(element: Clock, compiler: SQLCompiler, **options: Any) -> str:
    if compiler.dialect.name == "postgresql":
        return "date_part('epoch', statement_timestamp())"
    return compiler.process(sa.bindparam(None, callable_=time.time, type_=sa.Double), **options)


def upsert(connection: Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return postgresql.insert(table) if is_postgres(connection) else sqlite.insert(table)


def prepare_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(home, os.W_OK | os.X_OK):
            raise PermissionError(13, "Permission denied")
    except OSError as error:
        message = f"Cannot write to the data folder {home}: {error.strerror}. Set FETCHYARD_HOME to a writable folder."
        raise FetchyardError("bad_setting", message, blame="us") from None


def keep_private(file: Path, *companions: Path) -> None:
    """Make the file if it is missing, and close it and its companions to all but their owner.

    The folder stays as it is, since the user may have chosen one that holds other things.
    """
    # An existing file is never opened: closing it would drop the locks that SQLite holds on it in this process.
    with suppress(FileExistsError):
        file.touch(0o600, exist_ok=False)
    for each in (file, *companions):
        with suppress(OSError):  # It is missing or another user's, or its file system has no modes.
            if (mode := each.stat().st_mode) & 0o077:
                each.chmod(mode & 0o700)


@contextmanager
def _transaction(connection: Connection, begin: Callable[[], object]) -> Iterator[None]:
    # Connections are in autocommit, which spares reads a BEGIN and a ROLLBACK.
    info = connection.info
    begin()
    try:
        yield
        connection.exec_driver_sql("COMMIT")
    except BaseException:
        if not connection.invalidated:
            try:
                connection.connection.rollback()
            except connection.dialect.loaded_dbapi.Error:
                connection.invalidate()
        raise
    finally:
        info.pop("began_at", None)


def _begin_sqlite(connection: Connection, durable: bool) -> None:
    """Take the write lock. SQLite's own wait sleeps up to 100 ms at a time, and so loses to a busy writer."""
    driver: Any = connection.connection.driver_connection
    driver.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    driver.execute("PRAGMA busy_timeout = 0")
    started = time.monotonic()
    try:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - started
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > _LOCK_WAIT_SECONDS:
                    raise
                time.sleep(0.001 if waited < 1 else 0.01)
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")


def _sqlite_engine(home: Path) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        message = (
            f"This Python has SQLite {sqlite3.sqlite_version}, and Fetchyard needs 3.35 or later."
            " Use a Python with a newer SQLite, or set FETCHYARD_DATABASE_URL to use Postgres."
        )
        raise FetchyardError("bad_setting", message, blame="us")
    prepare_home(home)
    file = home / "fetchyard.db"
    keep_private(file, *home.glob("fetchyard.db-*"), *home.glob("workers*.log"))  # SQLite gives a new WAL this mode.
    url = sa.URL.create("sqlite", database=str(file))
    arguments = {"timeout": _LOCK_WAIT_SECONDS}
    engine = sa.create_engine(url, pool_size=8, max_overflow=8, connect_args=arguments, **_ENGINE_OPTIONS)

    @sa.event.listens_for(engine, "connect")
    def configure(driver: sqlite3.Connection, _: object) -> None:
        driver.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 4000;"
            "PRAGMA journal_size_limit = 33554432;"
        )

    return engine
