"""The clock is set back an hour. To the store that is the same as all its times being an hour ahead."""

import time

import sqlalchemy as sa

from fetchyard import Client
from fetchyard.store.db.tables import clock_mark, hosts, jobs, pages, queues, steps, workers
from fetchyard.store.engine import claims, clocks, commits, leases
from fetchyard.store.engine.workers import announce
from fetchyard.work import Done, Effects, Lane
from tests.support.claiming import claim_any
from tests.support.site import page

HOUR = 3600
ME = claims.Claimant("one", None)


def set_back(database):
    times = (hosts.c.next_at, hosts.c.paused_until, queues.c.due_at, steps.c.run_at, steps.c.lease_until)
    with database.write() as connection:
        clocks.mark(connection)
        for column in (*times, workers.c.alive_until, clock_mark.c.seen_at):
            connection.execute(column.table.update().where(column > 0).values({column: column + HOUR}))
        unfinished = jobs.update().where(jobs.c.finished_at.is_(None))
        connection.execute(unfinished.values(created_at=jobs.c.created_at + HOUR))


def test_queued_work_goes_on_and_leases_and_heartbeats_still_end(database):
    with Client(database.settings) as client:
        client.submit({"kind": "batch", "items": ["http://127.0.0.1/a", "http://127.0.0.1/b"]})
    claim_any(database, ME, Lane.FETCH_BULK, 1)
    with database.write() as connection:
        announce(connection, "one", ["fetch"], None, [], 6)
    set_back(database)
    assert not claim_any(database, ME, Lane.FETCH_BULK, 1)
    database.transact(clocks.follow)
    with database.write() as connection:
        assert not leases.any_expired(connection)
        for column in (steps.c.lease_until, workers.c.alive_until):
            assert connection.scalar(sa.select(sa.func.max(column))) <= time.time() + database.settings.lease_seconds
    assert claim_any(database, ME, Lane.FETCH_BULK, 1)


def test_a_pause_keeps_its_length(database):
    with Client(database.settings) as client:
        for host, pause in (("127.0.0.1", 0.001), ("127.0.0.2", 600)):
            client.submit({"kind": "fetch", "url": f"http://{host}/"})
            (step,) = claim_any(database, ME, Lane.FETCH, 1)
            commits.commit(database, [(step, Done(effects=Effects(host_pause=pause)))])
        set_back(database)
        for host, wait in (("127.0.0.1", 0), ("127.0.0.2", 10)):
            client.submit({"kind": "fetch", "url": f"http://{host}/"})
            (step,) = claim_any(database, ME, Lane.FETCH, 1)
            assert round(step.host_wait / 60) == wait


def test_workers_notice_it_and_a_page_from_the_future_is_read_again(running, make_site):
    client, site = (
        running.client,
        make_site({"/": page("Home"), "/slow": lambda _: set_back(client._database) or page("Slow", "/")}),
    )
    assert (
        client.wait(
            client.submit({"kind": "crawl", "url": f"{site.url}/slow", "include_path": "/"}).id, 60
        ).progress.done
        == 2
    )
    for fresh in (True, False):
        stored = client.fetch(site.url).snapshot_id
        with client._database.write() as connection:
            connection.execute(
                pages.update().where(pages.c.snapshot_id == stored).values(checked_at=time.time() + HOUR)
            )
        assert not client.fetch(site.url, fresh=fresh).cached
