"""Connections and transactions, with the database's errors turned into ours."""

import json
import os
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
_DEADLOCK, _DISK_FULL = "40P01", "53100"
_LOCK_WAIT_SECONDS = 60
_PLAN_SECONDS = 5
_NOW = "date_part('epoch', clock_timestamp())"
_LIGHT = "set_config('synchronous_commit', 'off', true)"
_DURABLE = "pg_advisory_xact_lock_shared(1719232355)"
_ALONE = "pg_advisory_xact_lock(1719232355)"


class Database:
    """SQLite in the data folder, or Postgres. Use `open_database`, which also checks the schema."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.embedded = settings.database_url is None
        self._engine = _sqlite_engine(settings.home) if self.embedded else _postgres_engine(settings)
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
                manner = _ALONE if alone else _DURABLE if durable else _LIGHT
                with _transaction(connection, partial(_begin_postgres, connection, manner)):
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
        return self._unavailable(re.sub(r"\s+", " ", str(error).partition("\n")[0].rpartition("failed: ")[2]))

    def _unavailable(self, reason: str) -> FetchyardError:
        url = self._engine.url
        if self.embedded:
            message = f"Cannot use the database {url.database}: {reason}. Check the file, or set FETCHYARD_HOME."
        else:
            place = f"{url.host or 'localhost'}:{url.port or 5432}/{url.database}"
            crowded = "too many clients" in reason or "connection slots" in reason
            cure = (
                "Raise its max_connections, or lower FETCHYARD_WORKER_PROCESSES"
                if crowded
                else "Start it, or correct FETCHYARD_DATABASE_URL"
            )
            message = f"Cannot use Postgres at {place}: {reason}. {cure}."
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
        return float(connection.info.get("began_at") or connection.exec_driver_sql(f"SELECT {_NOW}").scalar_one())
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


def _begin_postgres(connection: Connection, manner: str) -> None:
    # One round trip. BEGIN takes in what was sent before it.
    connection.info["began_at"] = connection.exec_driver_sql(f"SELECT {manner}, {_NOW}; BEGIN").one()[1]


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


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    options |= {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_use_lifo": True}
    return sa.create_engine(url, json_serializer=compact_json, **options)


def _sqlite_engine(home: Path) -> sa.Engine:
    prepare_home(home)
    url = sa.URL.create("sqlite", database=str(home / "fetchyard.db"))
    engine = _engine(url, pool_size=8, max_overflow=8, pool_timeout=120, connect_args={"timeout": _LOCK_WAIT_SECONDS})

    @sa.event.listens_for(engine, "connect")
    def configure(driver: sqlite3.Connection, _: object) -> None:
        driver.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 4000;"
            "PRAGMA journal_size_limit = 33554432;"
        )

    return engine


def _postgres_engine(settings: Settings) -> sa.Engine:
    assert settings.database_url
    import psycopg

    try:
        url = sa.make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
        if "@" in f"{url.host}{url.database}":
            raise ValueError("The rest of the password was taken for the host.")
        psycopg.conninfo.make_conninfo(**dict.fromkeys(url.query, ""))
    except (sa.exc.ArgumentError, ValueError, psycopg.ProgrammingError):
        message = (
            "Bad value for FETCHYARD_DATABASE_URL: expected postgresql://user:password@host:5432/fetchyard,"
            " with %40 for an @ in the password, and only options that libpq knows."
        )
        raise FetchyardError("bad_setting", message, blame="us") from None
    arguments = {"connect_timeout": 5, "application_name": "fetchyard", "keepalives_idle": 15}
    engine = _engine(url, pool_size=5, max_overflow=0, pool_timeout=120, connect_args=arguments)

    @sa.event.listens_for(engine, "connect")
    def configure(driver: Any, _: object) -> None:
        # A frozen worker must not keep its row locks.
        driver.execute(f"SET idle_in_transaction_session_timeout = {int(max(settings.lease_seconds, 10) * 1000)}")
        driver.execute("SET jit = off; SET random_page_cost = 1.1")
        driver.commit()

    @sa.event.listens_for(engine, "checkout")
    def refuse_closed(driver: Any, *_: object) -> None:
        # A server that shut down has said so on the socket. Looking costs no round trip, unlike a ping.
        try:
            driver.pgconn.consume_input()
            driver.pgconn.consume_input()
        except engine.dialect.loaded_dbapi.Error as error:
            raise sa.exc.DisconnectionError from error

    @sa.event.listens_for(engine, "checkout")
    def forget_old_plans(driver: Any, record: Any, _: object) -> None:
        # A plan that was made for a small table reads it whole, and a crawl outgrows it long before the next ANALYZE.
        now = time.monotonic()
        if now - record.info.setdefault("planned_at", now) > _PLAN_SECONDS:
            record.info["planned_at"] = now
            driver.pgconn.exec_(b"DISCARD PLANS")

    return engine
