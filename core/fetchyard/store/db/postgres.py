"""Connections to Postgres, direct or through a pooler, that neither wait for ever nor hold others up for ever."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings

_URL_DEFAULTS = {
    "application_name": "fetchyard",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "15",
}
_PLAN_SECONDS = 5
_LEAST_SILENCE_SECONDS = 10
_SILENCES_FOR_A_REPLY = 4
"""A statement may first have to wait until the server gives up on a silent client that holds its rows."""
_READ_ONLY, _IDLE_TOO_LONG = "25006", "25P03"

_LIGHT = "set_config('synchronous_commit', 'off', true)"
_DURABLE = "pg_advisory_xact_lock_shared(1719232355)"
_ALONE = "pg_advisory_xact_lock(1719232355)"
# Every transaction shares this lock, which tells ours from those of other programs, such as a backup.
_OURS = 1719232356

_SET_FOR_SESSION = """
    SELECT set_config(name, wanted.value, false)
    FROM pg_settings JOIN unnest(%s::text[], %s::text[]) AS wanted (name, value) USING (name)
    WHERE source <> 'client'"""
_END_STALLED = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
        AND state = 'active' AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => %s)
        AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objid = {_OURS})"""


class _Connection(psycopg.Connection[Any]):
    reply_seconds: float | None = None
    local_settings = ""
    """What each transaction sets for itself, as the end of a SELECT list."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """libpq has no limit on the wait for a reply, and a stalled proxy still answers TCP's keepalives."""
        seconds, started = timeout or self.reply_seconds, time.monotonic()
        try:
            return super().wait(gen, interval, seconds)
        except psycopg.OperationalError:
            if seconds is None or time.monotonic() - started < seconds:
                raise
            self.pgconn.finish()
            raise psycopg.OperationalError(f"it did not answer in {seconds:g} s") from None


def create_engine(settings: Settings, **options: Any) -> sa.Engine:
    engine = _engine_for_url(settings, options)
    silence = max(settings.lease_seconds, _LEAST_SILENCE_SECONDS)
    reply_seconds = _SILENCES_FOR_A_REPLY * silence
    checked_at = time.monotonic()

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: object, record: object, arguments: Any, parameters: Any) -> _Connection:
        # Statements recur, and some cost more to plan than to run, so each is prepared at its second use.
        driver = _Connection.connect(*arguments, autocommit=True, prepare_threshold=1, **parameters)
        driver.reply_seconds = reply_seconds
        try:
            _configure(driver, silence)
        except BaseException:
            driver.close()
            raise
        return driver

    @sa.event.listens_for(engine, "checkout")
    def prepare_for_use(driver: _Connection, record: Any, _: object) -> None:
        nonlocal checked_at
        now = time.monotonic()
        try:
            # A server that shut down has said so on the socket. Looking costs no round trip, unlike a ping.
            driver.pgconn.consume_input()
            driver.pgconn.consume_input()
            # A plan that was made for a small table reads it whole, and a crawl outgrows it long before an ANALYZE.
            if driver.prepare_threshold and now - record.info.setdefault("planned_at", now) > _PLAN_SECONDS:
                record.info["planned_at"] = now
                driver.execute("DISCARD PLANS", prepare=False)
            if now - checked_at > silence / 2:
                checked_at = now
                _end_stalled_transactions(driver, silence)
        except psycopg.OperationalError as error:
            # What befell this connection has most likely befallen the others in the pool.
            raise sa.exc.InvalidatePoolError from error

    @sa.event.listens_for(engine, "handle_error")
    def reconnect(context: sa.engine.ExceptionContext) -> None:
        # After a failover the same address leads to the new primary, but only for new connections.
        if getattr(context.original_exception, "sqlstate", None) in (_READ_ONLY, _IDLE_TOO_LONG):
            context.is_disconnect = True

    return engine


def begin(connection: sa.Connection, *, durable: bool, alone: bool) -> None:
    manner = _ALONE if alone else _DURABLE if durable else _LIGHT
    # One round trip. BEGIN takes in what was sent before it.
    first = f"{manner}, pg_advisory_xact_lock_shared({_OURS}){_driver(connection).local_settings}"
    row = connection.exec_driver_sql(f"SELECT {first}, date_part('epoch', clock_timestamp()); BEGIN").one()
    connection.info["began_at"] = row[-1]


@contextmanager
def without_time_limits(connection: sa.Connection) -> Iterator[None]:
    """Inside a transaction that may take any time."""
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    driver = _driver(connection)
    usual, driver.reply_seconds = driver.reply_seconds, None
    try:
        yield
    finally:
        driver.reply_seconds = usual


def describe_outage(url: sa.URL, state: str | None, reason: str) -> str:
    if state == _READ_ONLY:
        reason, cure = "it is read-only", "Wait for its failover to end, or point FETCHYARD_DATABASE_URL at the primary"
    elif "too many clients" in reason or "connection slots" in reason:
        cure = "Raise its max_connections, or lower FETCHYARD_WORKER_PROCESSES"
    else:
        cure = "Start it, or correct FETCHYARD_DATABASE_URL"
    listed = ",".join(url.normalized_query.get("host", ()))
    place = listed or f"{url.host or 'localhost'}:{url.query.get('port') or url.port or 5432}"
    return f"Cannot use Postgres at {place}/{url.database}: {reason}. {cure}."


def _engine_for_url(settings: Settings, options: dict[str, Any]) -> sa.Engine:
    assert settings.database_url
    try:
        url = sa.make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
        if "@" in f"{url.host}{url.database}":
            raise ValueError("The rest of the password was taken for the host.")
        url = url.set(query={**_URL_DEFAULTS, **url.query})
        psycopg.conninfo.make_conninfo(**dict.fromkeys(url.query, ""))
        psycopg.conninfo.timeout_from_conninfo({"connect_timeout": str(url.query["connect_timeout"])})
        return sa.create_engine(url, pool_size=5, max_overflow=0, **options)
    except (sa.exc.ArgumentError, ValueError, psycopg.ProgrammingError):
        message = (
            "Bad value for FETCHYARD_DATABASE_URL: expected postgresql://user:password@host:5432/fetchyard,"
            " with %40 for an @ in the password, and only options and values that libpq knows."
        )
        raise FetchyardError("bad_setting", message, blame="us") from None


def _configure(driver: _Connection, silence: float) -> None:
    wanted = {
        # A frozen or cut-off worker must not keep its row locks.
        "idle_in_transaction_session_timeout": str(int(silence * 1000)),
        "jit": "off",
        "random_page_cost": "1.1",
    }
    # A pooler makes up the process id that it gives a client, since the client has no server process to itself.
    if driver.execute("SELECT pg_backend_pid()").fetchone() == (driver.info.backend_pid,):
        driver.execute(_SET_FOR_SESSION, (list(wanted), list(wanted.values())))
    else:
        # The session behind it changes with each transaction, and other programs get it next.
        driver.prepare_threshold = None
        driver.local_settings = "".join(f", set_config('{name}', '{value}', true)" for name, value in wanted.items())


def _end_stalled_transactions(driver: _Connection, silence: float) -> None:
    """Postgres ends a transaction whose client falls silent between statements, but not in the middle of one."""
    with suppress(psycopg.errors.InsufficientPrivilege):
        driver.execute(_END_STALLED, (silence,))


def _driver(connection: sa.Connection) -> _Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, _Connection)
    return driver
