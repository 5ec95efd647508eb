"""The statements under the engine, on both databases."""

import contextlib
import time
from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
import sqlalchemy as sa

from fetchyard import Client, FetchyardError
from fetchyard.kinds.crawl import Discovery, PagePayload, ScopeRules, crawl_step
from fetchyard.settings import Settings
from fetchyard.store import housekeeping
from fetchyard.store.crawl import report
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Clock, clock
from fetchyard.store.db.schema import open_database
from fetchyard.store.db.tables import jobs, steps, texts
from fetchyard.store.engine import claims, commits
from fetchyard.work import Done, Effects, Lane
from fetchyard_worker.handlers import tally
from tests.support.claiming import claim_any

AWKWARD = ["", "'); DROP TABLE jobs; --", '%(rows)s ? %s \\ "', "\0", "\ud83d", "日本語\n🦉"]


def test_any_text_and_any_bytes_survive_a_statement_of_many_rows(database):
    bodies = {text: text.encode(errors="surrogatepass") + bytes(range(256)) for text in AWKWARD}
    stored_as = [{"\0": "\ufffd", "\ud83d": "?"}.get(text, text) for text in AWKWARD]
    with Client(database.settings) as client:
        client.submit({"kind": "batch", "items": [f"http://127.0.0.1/{number}" for number in range(len(AWKWARD))]})
    with database.write() as connection:
        rows = [{"digest": text, "body": body} for text, body in bodies.items()]
        assert len(bulk.insert(connection, texts, rows[:2], returning=("id",))) == 2
        assert [row.digest for row in bulk.insert(connection, texts, rows, "skip", ("digest",))] == stored_as[2:]
        found = sa.select(texts.c.body).where(bulk.among(texts.c.digest, AWKWARD)).order_by(texts.c.id)
        assert connection.scalars(found).all() == list(bodies.values())

        ids = connection.scalars(sa.select(steps.c.id).order_by(steps.c.id)).all()
        changes = [{"id": id, "title": text, "result": {text: [text]}} for id, text in zip(ids, AWKWARD, strict=True)]
        changes[0]["result"] = None
        bulk.update(connection, steps, changes)
        updated = connection.execute(sa.select(steps.c.title, steps.c.result).order_by(steps.c.id)).all()
        assert updated == [(text, change["result"]) for text, change in zip(stored_as, changes, strict=True)]
        assert connection.scalars(sa.select(steps.c.id).where(steps.c.result.is_(None))).all() == ids[:1]


def test_the_clock_moves_inside_a_statement_that_is_compiled_once(database):
    statement = sa.select(Clock())
    assert statement._generate_cache_key()
    with database.read() as connection:
        for _ in range(2):
            assert clock(connection) <= connection.scalar(statement) <= clock(connection)
            time.sleep(0.01)


def pages_at(*addresses):
    return {url: crawl_step(PagePayload(url=url, depth=1)) for url in addresses}


def crawl_without_a_site(database, client, pages):
    """Each page links to eight new ones, to the start page, and out of the scope."""
    job = client.submit({"kind": "crawl", "url": "http://127.0.0.1/0", "max_pages": pages})

    def outcome(step):
        number = int(step.payload["url"].rpartition("/")[2])
        links = [0, *range(number * 8 + 1, min(number * 8 + 9, pages))]
        found = Discovery(pages_at(*(f"http://127.0.0.1/{to}" for to in links)))
        found.skipped_links = {f"http://127.0.0.2/{number}": "other_host"}
        return Done(effects=Effects(discovery=found))

    while claimed := claim_any(database, claims.Claimant("one", None), Lane.FETCH_BULK, 20):
        commits.commit(database, [(step, outcome(step)) for step in claimed])
    with database.read() as connection:
        assert connection.scalar(sa.select(jobs.c.done).where(jobs.c.id == job.id)) == pages
    return job


def test_a_deletion_that_is_cut_short_leaves_no_half_job(database, monkeypatch):
    with Client(database.settings) as client:
        job = crawl_without_a_site(database, client, 9)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(housekeeping, "_delete_unused", press_ctrl_c)
            client.delete(job.id)
        assert client.jobs().items == []
        for use in (client.job, client.items, client.retry):
            with pytest.raises(FetchyardError, match="There is no job"):
                use(job.id)
        assert client.prune(timedelta(days=1)).jobs == 1
    with database.read() as connection:
        assert not connection.execute(sa.select(steps)).all()


def press_ctrl_c(*_):
    raise KeyboardInterrupt


def test_a_claim_knows_the_scope_that_was_fixed_after_it_looked(database, monkeypatch):
    me, transact = claims.Claimant("one", None), database.transact
    with Client(database.settings) as client:
        client.submit({"kind": "crawl", "url": "http://127.0.0.1/"})

    def after_another_worker_did_the_start_page(*arguments, **options):
        monkeypatch.undo()
        found = Discovery(pages_at("http://127.0.0.1/a"), scope=ScopeRules(url="here"), scope_key="key")
        (start,) = claim_any(database, me, Lane.FETCH_BULK, 1)
        commits.commit(database, [(start, Done(effects=Effects(discovery=found)))])
        return transact(*arguments, **options)

    monkeypatch.setattr(database, "transact", after_another_worker_did_the_start_page)
    (link,) = claim_any(database, me, Lane.FETCH_BULK, 1)
    assert (link.payload["url"], link.job.context["scope"]) == ("http://127.0.0.1/a", {"url": "here"})


def test_postgres_reads_few_rows_for_a_crawl_that_its_statistics_do_not_know(postgres, tmp_path):
    pages, url = 2000, postgres.new_database()
    settings = Settings(
        home=tmp_path, database_url=url, allow_private="127.0.0.0/8", autostart=False, host_concurrency=20
    )
    open_database(settings).close()
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("ALTER TABLE steps SET (autovacuum_enabled = false)")
        for _ in ("with no statistics", "with those of the first crawl"):
            with contextlib.closing(open_database(settings)) as database, Client(settings) as client:
                crawl_without_a_site(database, client, pages)
            admin.execute("ANALYZE")
        # A connection reports its counts when it ends.
        others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'fetchyard'"
        while admin.execute(others).rowcount:
            time.sleep(0.02)
        counts = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'steps'"
        rows_a_page = admin.execute(counts).fetchone()[0] / (2 * pages)
    # Reading a job's steps once for each commit would make it over 100.
    assert 1 < rows_a_page < 30


def test_a_job_given_in_place_of_its_id_is_a_clear_error(database):
    with Client(database.settings) as client:
        job = client.submit({"kind": "fetch", "url": "http://127.0.0.1/"})
        for method in ("job", "wait", "cancel", "retry", "delete", "items", "skipped_links", "snapshot", "screenshot"):
            with pytest.raises(FetchyardError, match=r"such as job\.id .* not a value of type Job"):
                getattr(client, method)(job)
        with pytest.raises(FetchyardError, match="give a timedelta"):
            client.prune(30)


def test_a_large_crawl_ends_in_bounded_transactions(database, monkeypatch):
    monkeypatch.setattr(report, "_AT_ONCE", 4)
    addresses = [f"http://127.0.0.1/{number}" for number in range(12)]
    with Client(database.settings) as client:
        job, skipped = client.submit({"kind": "crawl", "url": addresses[0]}), []
        while claimed := claim_any(database, claims.Claimant("one", None), Lane.FETCH_BULK, 1):
            (step,) = claimed
            if step.handler == "tally":
                monkeypatch.setattr(report, "_tally_at_once", None)
                commits.commit(database, [(step, tally.run(step, SimpleNamespace(database=database)))])
                skipped.append(client.job(job.id).progress.skipped)
                continue
            found = Discovery(pages_at(*addresses), landed_url=step.payload["url"], identity="all the same")
            found.skipped_links = dict.fromkeys((addresses[1], "http://127.0.0.1/never"), "nofollow")
            commits.commit(database, [(step, Done(effects=Effects(discovery=found)))])
        result = client.job(job.id).result
    assert (skipped, result.done, result.not_followed) == ([4, 8, 11, 11], 1, {"nofollow": 1})
