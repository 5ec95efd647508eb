"""Seeded random walks over the job state machine, straight on the store."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from fetchyard import Client, FetchyardError
from fetchyard.kinds import KINDS, parse_spec
from fetchyard.kinds.fetch import FetchSpec, fetch_step
from fetchyard.settings import of_jobs
from fetchyard.store.db.tables import jobs, queues, steps
from fetchyard.store.engine import claims, commits, leases
from fetchyard.work import Done, Effects, Fail, Lane, Retry, Skip, Snooze
from tests.support.claiming import claim_any

ERROR = FetchyardError("http_error", "It answered 500.")
WORKERS = [claims.Claimant("one", None), claims.Claimant("two", None)]


@pytest.fixture
def client(database):
    database.settings = database.settings.model_copy(update={"retry_seconds": 0, "host_concurrency": 2})
    with Client(database.settings) as opened:
        yield opened


def url(chance):
    return f"http://127.0.0.{chance.randint(1, 3)}/{chance.randint(1, 6)}"


def any_outcome(chance, step, settings):
    outcomes = [Done(), Done(), Fail(ERROR), Skip(ERROR), Retry(ERROR), Snooze()]
    pages = [fetch_step(FetchSpec(url=url(chance)), bulk=True) for _ in range(2)]
    pages = [replace(page, is_item=chance.random() < 0.5, held=chance.random() < 0.3) for page in pages]
    if step.key.startswith("row:"):
        outcomes += [Snooze(after=tuple(pages)), Done(effects=Effects(steps=pages))]
        if "defaults" not in step.job.spec:
            child = parse_spec({"kind": "batch", "items": [url(chance)], "defaults": {"whole_page": True}})
            outcomes += [Snooze(jobs={f"{step.key}:{at}": KINDS["batch"].plan(child, settings) for at in "ab"})] * 3
    return chance.choice(outcomes)


def assert_sound(database):
    with database.read() as connection:
        all_jobs, all_steps = connection.execute(sa.select(jobs)).all(), connection.execute(sa.select(steps)).all()
        open_queues = {(row.job_id, row.lane, row.host) for row in connection.execute(sa.select(queues))}
    for job in all_jobs:
        own = [step for step in all_steps if step.job_id == job.id]
        items = Counter(step.state for step in own if step.is_item)
        counted = (items.total(), items["done"], items["failed"], items["skipped"], items["cancelled"])
        assert (job.total, job.done, job.failed, job.skipped, job.cancelled) == counted
        assert job.pending == sum(step.state in ("queued", "running", "waiting") for step in own)
        assert (job.finished_at is None) == (job.pending > 0)
        assert job.state != "succeeded" or job.done
    assert {(step.job_id, step.lane, step.host) for step in all_steps if step.state == "queued"} <= open_queues
    running = [step for step in all_steps if step.state == "running"]
    assert max(Counter(step.host for step in running).values(), default=0) <= 2
    assert len({step.resource for step in running}) == len(running)


@pytest.mark.parametrize("seed", range(3))
def test_counts_add_up_and_every_job_ends(database, client, seed):
    chance, held, ids, ended = random.Random(seed), [], [], Counter()

    def submit():
        ids.append(client.submit({"kind": "batch", "items": [url(chance) for _ in range(chance.randint(1, 5))]}).id)

    def claim():
        held.extend(claim_any(database, chance.choice(WORKERS), Lane.FETCH_BULK, chance.randint(1, 5)))

    def commit(outcome=None):
        chance.shuffle(held)
        finished = [(held.pop(), None) for _ in range(min(len(held), 3))]
        finished = [(step, outcome or any_outcome(chance, step, database.settings)) for step, _ in finished]
        accepted = commits.commit(database, finished).accepted
        ended.update(step.id for step, outcome in accepted if isinstance(outcome, Done))
        assert not commits.commit(database, finished).accepted

    def lose_worker():
        with database.write() as connection:
            leases.free_worker(connection, chance.choice(WORKERS).id, lost=True)

    def retry():
        job = client.job(chance.choice(ids))
        if job.state in ("failed", "cancelled") or (job.finished and job.progress.failed):
            client.retry(job.id)

    submit()
    moves = [submit, lose_worker, retry, lambda: client.cancel(chance.choice(ids)), *[claim, commit] * 4]
    for _ in range(120):
        chance.choice(moves)()
        assert_sound(database)
    for _ in range(2000):
        if all(client.job(id).finished for id in ids):
            break
        claim()
        commit(Done())
    assert_sound(database)
    assert all(client.job(id).finished for id in ids)
    assert set(ended.values()) == {1}
    with_children = len(client.jobs(limit=1000).items)
    assert client.prune(timedelta(0)).jobs == with_children > len(ids)


def test_on_demand_workers_claim_only_their_own_pool(database, client):
    client.submit({"kind": "fetch", "url": "http://127.0.0.1/"})
    assert not claim_any(database, claims.Claimant("stranger", "another-pool"), Lane.FETCH, 1)
    assert claim_any(database, claims.Claimant("ours", of_jobs.pool_of(client.settings)), Lane.FETCH, 1)


def test_a_small_job_gets_its_share_beside_a_large_one(database, client):
    client.submit({"kind": "batch", "items": [f"http://127.0.1.{number}/" for number in range(200)]})
    small = client.submit({"kind": "batch", "items": ["http://127.0.2.1/"]})
    assert small.id in {step.job.id for step in claim_any(database, WORKERS[0], Lane.FETCH_BULK, 2)}
