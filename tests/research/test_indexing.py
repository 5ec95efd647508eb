"""Indexing by meaning, on both databases. A stand-in embeds, so that each text that is sent can be counted."""

import json
import threading

import pytest
import sqlalchemy as sa

from fetchyard.store.collections import filling
from fetchyard.store.db.tables import snapshots
from fetchyard.store.db.tables import workers as workers_table
from fetchyard.store.engine import leases, workers
from fetchyard.store.search import embedding_queue, index_progress, passage_search
from fetchyard_worker.research.embedding import background
from fetchyard_worker.research.embedding.background import BackgroundIndexer
from fetchyard_worker.research.ranking.reranker import Report
from fetchyard_worker.research.researcher import Researcher
from tests.research.bench import store
from tests.support.deployment import Deployment
from tests.support.embeddings import Embeddings
from tests.support.servers import until
from tests.support.site import page


@pytest.fixture
def server(serve):
    return serve(Embeddings())


@pytest.fixture
def configure(database, server):
    def change(**settings):
        database.settings = database.settings.model_copy(update=settings)

    values = {**database.settings.model_dump(), "embedder_url": server.url, "embedder_model": "tiny"}
    database.settings = type(database.settings)(**values)
    return change


def start(database, name="worker"):
    with database.write() as connection:
        workers.announce(connection, name, ["research"], None, [], 600)
    return BackgroundIndexer(database, name)


def drain(indexer):
    while indexer.step() == 0:
        pass


def progress(database):
    with database.read() as connection:
        found = index_progress.read(connection, database.settings)
    return found.indexed, found.total, found.waiting


def add_pages(database, *names):
    """Each has one passage. Gives the ids of their texts."""
    ids = []
    for name in names:
        store(database, (f"http://a.test/{name}", "Notes", f"All about **{name}**."))
        with database.read() as connection:
            ids.append(embedding_queue.newest_text(connection))
    return ids


def ask_for(database, text_ids):
    with database.read() as connection:
        scope = passage_search.scope_of(connection, text_ids)
    Researcher(database.settings, database).indexer.ask_for(scope)


def test_each_distinct_text_is_embedded_once_and_again_for_another_model(database, configure, server):
    add_pages(database, "otters", "herons")
    store(database, ("http://mirror.test/", "Notes", "All about **otters**."))
    assert progress(database) == (0, 2, 2), "They wait before any worker has begun."
    indexer = start(database)
    drain(indexer)
    add_pages(database, "eels")
    assert progress(database) == (2, 3, 1)
    drain(indexer)
    drain(start(database, "second"))
    assert progress(database) == (3, 3, 0)
    assert sorted(server.texts) == [f"Notes: All about {name}." for name in ("eels", "herons", "otters")]

    configure(embedder_model="another")
    assert progress(database) == (3, 3, 0), "What counts is the workers' model, not the client's."
    indexer = start(database)
    drain(indexer)
    assert len(server.texts) == 6 and server.calls[-1][1] == "another"


def test_a_collection_counts_only_its_own_passages(database, configure):
    def of_collection():
        with database.read() as connection:
            found = index_progress.of_collection(connection, database.settings, "birds")
        return found.indexed, found.total, found.waiting

    own = add_pages(database, "herons", "otters")[:1]
    drain(indexer := start(database))
    own += add_pages(database, "gulls", "eels")[:1]
    with database.write() as connection:
        ids = connection.scalars(sa.select(snapshots.c.id).where(snapshots.c.text_id.in_(own)))
        filling.add(connection, "birds", dict.fromkeys(ids))
    assert of_collection() == (1, 2, 1)
    drain(indexer)
    assert of_collection() == (2, 2, 0)


def test_the_bound_holds_but_for_what_is_searched_which_goes_first(database, configure, server, monkeypatch):
    monkeypatch.setattr(embedding_queue, "_CLAIMED_PASSAGES", 1)
    configure(index_max_passages=2)
    first, second, *_ = add_pages(database, "a", "b", "c", "d", "e")
    assert progress(database) == (0, 5, 2)
    indexer = start(database)
    indexer.step()
    ask_for(database, [first])
    drain(indexer)
    assert [text[-2] for text in server.texts] == ["e", "a", "d"] and progress(database) == (3, 5, 0)
    ask_for(database, [second])
    assert progress(database) == (3, 5, 1)
    drain(indexer)
    assert progress(database) == (4, 5, 0)


def test_a_claim_is_left_to_its_worker_until_that_dies(database, configure, server):
    [taken] = add_pages(database, "otters")
    start(database, "doomed")
    ask_for(database, [taken])
    model = index_progress.IndexPlan.under(database.settings).model
    assert database.transact(lambda connection: embedding_queue.claim(connection, model, "doomed")) == [taken]
    add_pages(database, "herons")
    survivor = start(database)
    drain(survivor)
    assert server.texts == ["Notes: All about herons."]
    with database.write() as connection:
        connection.execute(sa.update(workers_table).where(workers_table.c.id == "doomed").values(alive_until=0))
    drain(survivor)
    assert progress(database) == (2, 2, 0)


def test_a_broken_embedder_is_reported_and_one_bad_text_holds_up_no_other(database, configure, server):
    add_pages(database, "otters", "poison", "herons")
    server.fail(404, {"error": "model not found"})
    indexer = start(database)
    assert all(indexer.step() > 0 for _ in range(3))
    assert progress(database) == (0, 3, 0)
    with database.read() as connection:
        [[failing]] = [worker.capabilities for worker in workers.alive(connection)]
    assert failing.state == "failing" and "model not found" in failing.detail

    server.before = lambda texts: (400, {}, "bad input") if any("poison" in text for text in texts) else None
    for _ in range(3):
        indexer.step()
    assert progress(database) == (2, 3, 1)


def test_a_rate_limit_only_delays_and_an_embedder_that_is_off_leaves_nothing_waiting(database, configure, server):
    add_pages(database, "otters")
    server.fail(429, {}, **{"Retry-After": "20"})
    indexer = start(database)
    assert all(indexer.step() > 10 for _ in range(4)) and progress(database) == (0, 1, 1)
    configure(embedder_model="off")
    drain(start(database))
    assert progress(database) == (0, 0, 0) and len(server.calls) == 1


def test_a_moment_between_two_batches_of_a_crawl_starts_no_indexing(database, configure, server, monkeypatch):
    monkeypatch.setattr(background, "_LOOK_SECONDS", 0.005)
    indexer = start(database)
    add_pages(database, "otters")
    drain(indexer)
    add_pages(database, "badgers")
    at_work, calls_at_each_look = iter([False, True, False, False, True]), []

    def any_held(connection):
        calls_at_each_look.append(len(server.calls))
        return next(at_work, False)

    monkeypatch.setattr(leases, "any_held", any_held)
    indexer.step()
    assert calls_at_each_look[:6] == [1] * 6 and progress(database) == (2, 2, 0)


def test_it_stands_aside_for_jobs_but_not_for_ever(database, configure, server, monkeypatch):
    [text] = add_pages(database, "otters")
    looks = []
    monkeypatch.setattr(leases, "any_held", lambda connection: looks.append(1) or True)
    monkeypatch.setattr(background, "_LOOK_SECONDS", 0.005)
    monkeypatch.setattr(background, "_PATIENCE_SECONDS", 3600)
    monkeypatch.setattr(background, "_SEARCHED_PATIENCE_SECONDS", 0.05)
    working = threading.Thread(target=start(database).step, daemon=True)
    working.start()
    until(lambda: len(looks) > 20, what="the indexer to wait")
    assert server.calls == []
    ask_for(database, [text])
    working.join(60)
    assert progress(database) == (1, 1, 0)


def test_pages_that_were_just_read_are_indexed_within_a_budget_and_the_rest_next(database, configure, server):
    configure(index_max_passages=0)
    [short] = add_pages(database, "otters")
    store(database, ("http://a.test/long", "Long", "".join(f"## Part {n}\n\n{'Word. ' * 90}\n\n" for n in range(100))))
    indexer, report = Researcher(database.settings, database).indexer, Report()
    indexer.index_now([short, short + 1], report, seconds=0)
    indexed, total, waiting = progress(database)
    assert (indexed, waiting) == (1, total - 1) and total > 100 and report.warnings == []

    server.fail(500, {"error": "out of memory"})
    indexer.index_now([short, short + 1], report, seconds=600)
    assert "by words alone" in report.warnings[0] and "out of memory" in report.warnings[0]
    server.before = lambda texts: None
    indexer.index_now([short, short + 1], report, seconds=600)
    assert progress(database) == (total, total, 0)


def test_workers_on_demand_stay_to_index_stop_when_told_and_resume(tmp_path, make_site, server):
    site, may_answer = make_site({"/": page("Tides", "/ebb"), "/ebb": page("Ebb")}), threading.Event()
    server.before = lambda texts: may_answer.wait(200) and None
    variables = {"FETCHYARD_AUTOSTART": "true", "FETCHYARD_IDLE_EXIT_SECONDS": 0.5, "FETCHYARD_WORKER_PROCESSES": 1}
    embedder = {"FETCHYARD_EMBEDDER_URL": server.url, "FETCHYARD_EMBEDDER_MODEL": "tiny"}
    with Deployment(tmp_path / "home", **variables, **embedder) as deployment:
        assert "Still to be indexed by meaning: 2 passages" in deployment.run("crawl", site.url).stderr
        until(lambda: server.calls, what="indexing to begin")
        assert deployment.client.health().indexing == 2 and len(deployment.client.jobs().items) == 1
        assert not may_answer.wait(2) and deployment.run("stop").stdout == "Stopped the workers.\n"

        may_answer.set()
        finished = json.loads(deployment.run("index", "--wait", "--json").stdout)
        assert (finished["indexed"], finished["passages"], finished["waiting"]) == (2, 2, 0)
        until(lambda: not deployment.client.workers(), what="the workers to leave")
