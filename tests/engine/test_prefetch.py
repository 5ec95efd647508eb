"""A slot of a quick host takes several steps at once. The host's limits hold, and no step waits behind a slow one."""

import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from fetchyard import Client, FetchyardError
from fetchyard.store.db.tables import hosts, steps
from fetchyard.store.engine import claims, commits
from fetchyard.work import Done, Lane, Retry, Snooze
from fetchyard_worker.runtime.tasks import Slice
from tests.support.servers import until
from tests.support.site import page


@pytest.fixture
def claim(database):
    """From a batch of 60 pages on one host, which has four slots."""
    with Client(database.settings) as client:
        job = client.submit({"kind": "batch", "items": [f"http://127.0.0.1/{number}" for number in range(60)]})
    return lambda name: claims.claim(database, claims.Claimant(name, None), Lane.FETCH_BULK, job.id, 64, prefetch=3)


def test_a_slot_stays_taken_until_its_last_step_is_committed(database, claim):
    taken = claim("one")
    assert list(Counter(step.token for step in taken).values()) == [3] * 4
    *early, last = (step for step in taken if step.token == taken[0].token)
    commits.commit(database, [(step, Done()) for step in early])
    assert claim("two") == []
    commits.commit(database, [(last, Done())])
    assert list(Counter(step.token for step in claim("two")).values()) == [3]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (hosts.update().values(crawl_delay=1), 1),
        (hosts.update().values(strikes=1), 4),
        (steps.update().values(losses=1), 4),
    ],
    ids=["a delay", "a failing host", "suspect steps"],
)
def test_nothing_is_prefetched_where_care_is_due(database, claim, change, expected):
    with database.write() as connection:
        connection.execute(change)
    assert len(claim("one")) == expected


def test_a_refusal_keeps_the_rest_of_a_slot_from_running():
    slots = SimpleNamespace(
        last_prefetch={"job": 4},
        claim=lambda *_: [SimpleNamespace(id=number, token="a") for number in range(4)],
        run=lambda step: Retry(FetchyardError("rate_limited", "Slow down.")) if step.id else Done(),
        close_slice=lambda job_id: None,
        pass_over=lambda step: Snooze(),
        threads=SimpleNamespace(submit=lambda run, step: run(step)),
    )
    task = Slice("job", slots, None)
    assert task._prefetch == 4 and Slice("another", slots, None)._prefetch == 1
    task._start_steps()
    assert [type(outcome) for _, outcome in task._wait_for_news()] == [Done, Retry, Snooze, Snooze]
    assert task._prefetch == 1
    task._close()
    assert slots.last_prefetch == {"job": 1}


def test_the_pace_of_a_batch_is_judged_by_what_a_slot_got_and_not_by_what_was_asked():
    slots = SimpleNamespace(
        last_prefetch={"job": 4},
        claim=lambda *_: [SimpleNamespace(id=1, token="a")],
        run=lambda step: Done(),
        threads=SimpleNamespace(submit=lambda run, step: run(step)),
    )
    task = Slice("job", slots, None)
    task._start_steps()
    task._claimed_at -= 0.4
    task._wait_for_news()
    assert task._prefetch == 1


def test_slow_pages_hold_up_no_other(running, make_site):
    go_on = threading.Event()

    def reply(request):
        if request.path in ("/100", "/150"):
            go_on.wait(60)
        return page(request.path)

    site, client = make_site({"*": reply}), running.client
    job = client.submit({"kind": "batch", "items": [f"{site.url}/{number}" for number in range(300)]})
    try:
        until(lambda: client.job(job.id).progress.done == 298, 20)
    finally:
        go_on.set()
    assert client.wait(job.id, 60).progress.done == 300
    assert max(Counter(path for path in site.requests if path != "/robots.txt").values()) == 1
