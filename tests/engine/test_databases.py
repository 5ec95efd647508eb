"""Databases as people really run them: behind a pooler, in a failover, oddly made, old, or cut off."""

import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from fetchyard import Client, FetchyardError
from fetchyard.settings import Settings
from fetchyard.store.db import postgres as connections
from fetchyard.store.db.schema import migration_transaction, open_database
from fetchyard_cli.main import app
from tests.support.deployment import Deployment
from tests.support.programs import require
from tests.support.servers import PgBouncer, free_port, pgbouncer_program, until
from tests.support.site import page

SMALL = {"FETCHYARD_WORKER_PROCESSES": 1, "FETCHYARD_RERANKER_MODEL": "off"}
PAGES = 40
SESSION_STATE = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT pg_listening_channels()
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
TAKE_A_ROW = "UPDATE alembic_version SET version_num = version_num"


@pytest.fixture
def pgbouncer(postgres):
    require(pgbouncer_program(), "pgbouncer")
    with closing(PgBouncer(postgres)) as pooler:
        yield pooler


@pytest.fixture
def open_at(tmp_path):
    with ExitStack() as stack:

        def open_at(url):
            settings = Settings(home=tmp_path, database_url=url, lease_seconds=1)
            return stack.enter_context(closing(open_database(settings)))

        yield open_at


@contextmanager
def impatient():
    """Databases that are opened meanwhile allow a transaction 2 s of silence, and a reply 4 s."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections, "_LEAST_SILENCE_SECONDS", 2)
        patch.setattr(connections, "_SILENCES_FOR_A_REPLY", 2)
        yield


def ask(database, statement):
    with database.read() as connection:
        return connection.exec_driver_sql(statement).scalar()


def take_a_row(database):
    with database.write() as connection:
        return connection.exec_driver_sql(TAKE_A_ROW).rowcount


def numbered_pages(before_each=lambda: None):
    def numbered(request):
        before_each()
        return page(f"Page {request.path}", text=f"Größe and 水車 are on the page marked leaf{request.path[1:]}.")

    links = [f"/{number}" for number in range(1, PAGES)]
    return {"/": page("Home", *links), **dict.fromkeys(links, numbered)}


def test_all_work_goes_through_pgbouncer_and_leaves_nothing_in_its_sessions(pgbouncer, tmp_path, make_site):
    url, site = pgbouncer.new_database(), make_site(numbered_pages())
    with Deployment(tmp_path, FETCHYARD_DATABASE_URL=url, **SMALL) as deployment:
        upgrade = deployment.run("db", "upgrade")
        assert (upgrade.returncode, upgrade.stderr) == (0, "")
        deployment.start()
        client = deployment.client
        crawl = client.wait(client.submit({"kind": "crawl", "url": site.url}).id, 100).result
        assert (crawl.done, crawl.failed) == (PAGES, 0), deployment.log
        assert client.search("leaf17", job_id=crawl.job_id).results[0].url == f"{site.url}/17"
        assert "Traceback" not in deployment.log
        deployment.kill()
    with ExitStack() as stack:
        # Each open transaction holds one of the pooler's sessions.
        others = [stack.enter_context(psycopg.connect(url)) for _ in range(PgBouncer.SESSIONS)]
        assert [other.execute(SESSION_STATE).fetchall() for other in others] == [[]] * PgBouncer.SESSIONS


def test_a_direct_connection_keeps_its_settings_and_its_prepared_statements(postgres, open_at, monkeypatch):
    monkeypatch.setattr(connections, "_PLAN_SECONDS", 0)
    database = open_at(postgres.new_database())
    for _ in range(10):
        ask(database, "SELECT 42")
    assert ask(database, "SELECT count(*) FROM pg_prepared_statements WHERE statement = 'SELECT 42'") == 1
    assert [ask(database, f"SHOW {name}") for name in ("jit", "application_name")] == ["off", "fetchyard"]


def test_options_in_the_url_win(postgres, open_at):
    database = open_at(f"{postgres.new_database()}?application_name=mine&connect_timeout=42&options=-c%20jit%3Don")
    assert [ask(database, f"SHOW {name}") for name in ("jit", "application_name")] == ["on", "mine"]
    with database.read() as connection:
        assert connection.connection.driver_connection.info.get_parameters()["connect_timeout"] == "42"


def test_the_first_of_several_hosts_that_takes_writes_is_used(postgres, open_at):
    name, down = postgres.new_database().rpartition("/")[2], f"127.0.0.1:{free_port()}"
    url = f"postgresql://fetchyard@/{name}?target_session_attrs=read-write&host={down}"
    assert take_a_row(open_at(f"{url}&host=127.0.0.1:{postgres.port}")) == 1
    with pytest.raises(FetchyardError, match=f"Cannot use Postgres at {down}/{name}: "):
        open_at(url)


@pytest.mark.parametrize("option", ["connect_timeout=soon", "pgbouncer=true", "port=many"])
def test_a_bad_option_in_the_url_is_a_clear_error(option, postgres, open_at):
    with pytest.raises(FetchyardError, match="Bad value for FETCHYARD_DATABASE_URL"):
        open_at(f"{postgres.new_database()}?{option}")


def test_a_database_that_turns_read_only_is_waited_for(postgres, tmp_path, make_site):
    url, reached, go_on = postgres.new_database(), threading.Event(), threading.Event()
    site = make_site(numbered_pages(lambda: (reached.set(), go_on.wait(100))))
    with Deployment(tmp_path, FETCHYARD_DATABASE_URL=url, **SMALL) as deployment, psycopg.connect(url) as admin:
        deployment.start()
        client, admin.autocommit = deployment.client, True
        job = client.submit({"kind": "crawl", "url": site.url})
        assert reached.wait(100)

        # Sessions that begin now stay read-only, like those on a former primary.
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only = on")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        go_on.set()
        until(lambda: "it is read-only" in deployment.log, what="the workers to say so")
        with pytest.raises(FetchyardError, match=r"it is read-only\. Wait for its failover") as refused:
            client.submit({"kind": "fetch", "url": site.url})
        assert refused.value.code == "database_unavailable"
        assert client.job(job.id).state == "running"

        admin.execute(f"ALTER DATABASE {admin.info.dbname} RESET default_transaction_read_only")
        job = client.wait(job.id, 100)
        assert (job.state, job.progress.done) == ("succeeded", PAGES), deployment.log
        assert "Traceback" not in deployment.log


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_new_database_that_cannot_hold_all_text_is_refused(encoding, postgres, open_at):
    with pytest.raises(FetchyardError, match=rf"has the encoding {encoding}, and Fetchyard needs UTF8\. Make one"):
        open_at(postgres.new_database(f"ENCODING '{encoding}' TEMPLATE template0"))


def test_an_old_sqlite_is_named_by_the_client_and_by_doctor(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    said = "has SQLite 3.34.1, and Fetchyard needs 3.35 or later"
    with pytest.raises(FetchyardError, match=said):
        Client(Settings(home=tmp_path))
    doctor = CliRunner().invoke(app, ["doctor"], env=Deployment(tmp_path, **SMALL).variables)
    assert doctor.exit_code == 1
    (line,) = (line for line in doctor.stdout.splitlines() if said in line)
    assert line.split()[:2] == ["database", "FAILS"]


def test_a_silent_line_frees_its_rows_times_out_and_is_replaced(pgbouncer, postgres, open_at):
    """A stopped pooler is a proxy that forwards nothing and closes nothing."""
    url = pgbouncer.new_database()
    other = open_at(url.replace(f":{pgbouncer.port}/", f":{postgres.port}/"))
    with impatient():
        cut_off = open_at(url)
    with pytest.raises(FetchyardError, match="it did not answer in 4 s") as lost, cut_off.write() as connection:
        connection.exec_driver_sql(TAKE_A_ROW)
        pgbouncer.process.send_signal(signal.SIGSTOP)
        assert take_a_row(other) == 1
    assert (lost.value.code, lost.value.transient) == ("database_unavailable", True)
    pgbouncer.process.send_signal(signal.SIGCONT)
    assert take_a_row(cut_off) == 1


def test_a_transaction_that_was_silent_too_long_is_an_outage_when_it_speaks_again(postgres, open_at):
    url = postgres.new_database()
    other = open_at(url)
    with impatient():
        silent = open_at(url)
    with pytest.raises(FetchyardError) as lost, silent.write() as connection:
        connection.exec_driver_sql(TAKE_A_ROW)
        assert take_a_row(other) == 1
    assert (lost.value.code, lost.value.transient) == ("database_unavailable", True)
    assert take_a_row(silent) == 1


def send_half_a_statement(driver):
    """The server gets its text, and then waits for its values."""
    driver.pgconn.enter_pipeline_mode()
    driver.pgconn.send_prepare(b"", b"SELECT $1::text")
    driver.pgconn.send_flush_request()
    driver.pgconn.flush()


def test_a_transaction_cut_off_within_a_statement_is_ended_and_other_programs_are_left_alone(postgres, open_at):
    url = postgres.new_database()
    cut_off = open_at(url)
    with impatient():
        other = open_at(url)
    with closing(psycopg.connect(url)) as stranger, cut_off.read() as connection:
        stranger.execute("SELECT FROM jobs")
        send_half_a_statement(stranger)
        connections.begin(connection, durable=False, alone=False)
        connection.exec_driver_sql(TAKE_A_ROW)
        send_half_a_statement(connection.connection.driver_connection)
        until(lambda: ask(other, "SELECT 1 FROM alembic_version FOR UPDATE SKIP LOCKED"), what="the row to be freed")
        assert ask(other, f"SELECT state FROM pg_stat_activity WHERE pid = {stranger.info.backend_pid}") == "active"
        connection.invalidate()


def test_a_migration_may_take_longer_than_any_other_statement(postgres, open_at):
    with impatient():
        database = open_at(postgres.new_database())

    def sleep(transaction, seconds):
        with transaction as connection:
            connection.execute(sa.select(sa.func.pg_sleep(seconds)))

    with ThreadPoolExecutor() as threads:
        migration = threads.submit(sleep, migration_transaction(database), 4.5)
        usual = threads.submit(sleep, database.write(), 60)
    assert migration.exception() is None
    assert "did not answer" in usual.exception().message
