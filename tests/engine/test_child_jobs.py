"""A lane at work on batches and the crawls that their rows start, without workers."""

from contextlib import closing
from dataclasses import replace

import pytest

from fetchyard import Client
from fetchyard.failures import FetchyardError
from fetchyard.kinds import KINDS
from fetchyard.store.engine import claims, jobs
from fetchyard.work import Done, Fail, Lane, NewStep, Payload, Snooze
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


@pytest.mark.parametrize("hook", ["settle", "report"])
def test_a_bug_in_a_kind_fails_only_its_job_which_can_be_retried(client, slots, monkeypatch, hook):
    batch = client.submit({"kind": "batch", "items": [{"kind": "crawl", "url": URL}]})
    (row,) = slots.claim(batch.id)
    slots.commit([(row, slots.run(row))])
    (crawl,) = client.jobs(kind="crawl").items
    (page,) = slots.claim(crawl.id)
    other = client.submit({"kind": "batch", "items": [{"kind": "fetch", "url": "http://localhost/"}]})
    (neighbour,) = slots.claim(other.id)
    monkeypatch.setattr(type(KINDS["crawl"]), hook, lambda *_: 1 / 0)

    slots.commit([(page, Fail(FetchyardError("not_found", "It is gone."))), (neighbour, Done({}))])

    assert not slots.in_flight()
    assert client.job(other.id).state == "succeeded"
    ended = client.job(crawl.id)
    assert (ended.state, ended.error.code, ended.progress.cancelled) == ("failed", "internal_error", 1)
    assert "ZeroDivisionError" in ended.error.message
    (woken,) = slots.claim(batch.id)
    assert slots.run(woken).error.code == "internal_error"
    monkeypatch.undo()
    client.retry(crawl.id)
    assert [step.key for step in slots.claim(crawl.id)] == [page.key]


def test_a_job_that_a_bug_ends_takes_its_children_along_and_tries_its_webhook(client, slots, monkeypatch):
    rows = [{"kind": "crawl", "url": URL}, {"kind": "crawl", "url": URL + "other/"}]
    batch = client.submit({"kind": "batch", "items": rows, "webhook_url": URL})
    (first,), (second,) = slots.claim(batch.id), slots.claim(batch.id)
    slots.commit([(first, slots.run(first))])
    monkeypatch.setattr(type(KINDS["batch"]), "settle", lambda *_: 1 / 0)

    slots.commit([(second, slots.run(second))])

    assert [job.state for job in client.jobs(kind="crawl").items] == ["failed"]
    (webhook,) = slots.claim(batch.id)
    assert webhook.handler == "webhook"
    slots.commit([(webhook, Done({}))])
    assert client.job(batch.id).state == "failed"
    assert not slots.claim(batch.id)


def test_only_the_lanes_that_a_job_needs_expect_work(client, slots, database):
    def expecting():
        with database.read() as connection:
            return [lane for lane in Lane if claims.expects_work(connection, [lane], None, within=1)]

    assert expecting() == []
    batch = client.submit({"kind": "batch", "items": [{"kind": "crawl", "url": URL}]})
    assert expecting() == [Lane.FETCH_BULK]
    (row,) = slots.claim(batch.id)
    assert expecting() == [Lane.FETCH_BULK]
    slots.commit([(row, Snooze(seconds=3600))])
    assert expecting() == []

    other = client.submit({"kind": "batch", "items": [{"kind": "crawl", "url": URL}]})
    (row,) = slots.claim(other.id)
    page = NewStep("page", "fetch", Lane.FETCH, Payload())
    slots.commit([(row, Snooze(after=[page]))])
    assert expecting() == [Lane.FETCH, Lane.FETCH_BULK]
