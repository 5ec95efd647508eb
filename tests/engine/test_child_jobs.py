"""A batch's row and the crawl that it starts, without workers."""

from contextlib import closing
from dataclasses import replace

import pytest

from fetchyard import Client
from fetchyard.store.engine import claims, jobs
from fetchyard.work import Fail, Lane
from fetchyard_worker.context import Context
from fetchyard_worker.runtime import lanes

URL = "http://127.0.0.1/"


@pytest.fixture
def client(database):
    with Client(database.settings) as opened:
        yield opened


@pytest.fixture
def slots(database, monkeypatch):
    monkeypatch.setattr(lanes.LaneSlots, "_report", lambda _, error: pytest.fail(f"The lane waits: {error}"))
    with closing(Context(database.settings, database)) as context:
        yield lanes.LaneSlots(Lane.FETCH_BULK, 2, context, claims.Claimant("one", None), lambda ready: False)


def test_a_row_whose_crawl_cannot_be_started_fails_and_does_not_block_the_lane(client, slots):
    batch = client.submit({"kind": "batch", "items": [{"kind": "crawl", "url": URL}]})
    (step,) = slots.claim(batch.id)
    client.submit({"kind": "fetch", "url": URL}, idempotency_key=jobs.child_key(batch.id, step.key))

    slots.commit([(step, slots.run(step))])

    ended = client.job(batch.id)
    assert (ended.state, ended.error.code) == ("failed", "conflict")
    assert not slots.in_flight()


def test_a_row_that_an_earlier_release_saved_does_not_start_its_cancelled_crawl_again(client, slots):
    batch = client.submit({"kind": "batch", "items": [{"kind": "crawl", "url": URL}]})
    (step,) = slots.claim(batch.id)
    slots.commit([(step, slots.run(step))])
    (child,) = client.jobs(kind="crawl").items
    client.cancel(child.id)
    (woken,) = slots.claim(batch.id)

    outcome = slots.run(replace(woken, payload={**step.payload, "child": child.id}))

    assert isinstance(outcome, Fail)
    assert outcome.error.code == "cancelled"
