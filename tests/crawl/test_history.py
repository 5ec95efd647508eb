"""Deleting, pruning or retrying one job does not change what another means, and no job hides what it left undone."""

import time
from datetime import timedelta

import pytest
import sqlalchemy as sa

from fetchyard import Client, FetchyardError
from fetchyard.kinds.search import SearchSpec
from fetchyard.store import housekeeping
from fetchyard.store.db.tables import jobs, library, snapshots
from fetchyard.store.pages.library import searched_by
from tests.support.site import page

BROKEN = (403, {}, "")


def edited(title):
    return page(title, text=f"This page about {title} was written anew, and still says enough to count as content.")


def by_path(client, site, job_id):
    return {item.url.removeprefix(site.url): item for item in client.items(job_id).items}


def verdicts(client, site, job_id):
    return {path: item.change for path, item in by_path(client, site, job_id).items() if item.change != "unchanged"}


def retried(client, job_id):
    return client.wait(client.retry(job_id).id, 60).result


def test_a_crawl_is_compared_with_what_was_last_seen(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a", "/b"), "/a": page("A"), "/b": BROKEN})
    first = client.crawl(site.url)
    site.routes |= {"/a": edited("A"), "/b": page("B")}
    second = client.crawl(site.url)
    site.routes["/b"] = edited("B")
    retried(client, first.job_id)
    third = client.crawl(site.url)
    assert (verdicts(client, site, third.job_id), third.changes.previous_job_id) == ({}, second.job_id)


def test_a_later_retry_of_an_earlier_crawl_leaves_a_diff_alone(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    client.crawl(site.url)
    site.routes["/a"] = BROKEN
    second = client.crawl(site.url)
    site.routes["/a"] = edited("A")
    third = client.crawl(site.url)
    changed = by_path(client, site, third.job_id)["/a"].snapshot_id
    diff = client.diff(third.job_id, changed)
    retried(client, second.job_id)
    assert "written anew" in diff and client.diff(third.job_id, changed) == diff


def test_diffs_and_verdicts_outlast_the_earlier_crawl(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a", "/b"), "/a": page("A"), "/b": page("B", "/c"), "/c": page("C")})
    first = client.crawl(site.url)
    site.routes |= {"/a": edited("A"), "/b": BROKEN, "/c": BROKEN}
    second = client.crawl(site.url)
    changed = by_path(client, site, second.job_id)["/a"].snapshot_id
    diff = client.diff(second.job_id, changed)
    assert client.delete(first.job_id).jobs == 1
    for use in (client.job, client.delete):
        with pytest.raises(FetchyardError, match="There is no job"):
            use(first.job_id)
    site.routes |= {"/b": page("B", "/c"), "/c": edited("C")}
    retried(client, second.job_id)
    assert verdicts(client, site, second.job_id) == {"/a": "changed", "/c": "changed"}
    assert client.diff(second.job_id, changed) == diff
    assert client.delete(second.job_id).jobs == 1
    with client._database.read() as connection:
        assert not connection.execute(sa.select(snapshots.c.id).where(snapshots.c.url.startswith(site.url + "/"))).all()
        assert not connection.execute(sa.select(jobs.c.id).where(jobs.c.id == first.job_id)).all()


def test_a_pruned_crawl_keeps_only_what_a_later_one_was_compared_with(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    first = client.crawl(site.url)
    site.routes["/"] = page("New home", "/a")
    second = client.crawl(site.url, max_pages=1)
    with client._database.write() as connection:
        connection.execute(jobs.update().where(jobs.c.id == first.job_id).values(finished_at=1))
    pruned = client.prune(timedelta(days=3650))
    assert (pruned.jobs, pruned.snapshots) == (1, 1)
    assert "-# Home\n" in client.diff(second.job_id, by_path(client, site, second.job_id)["/"].snapshot_id)
    assert client.prune(timedelta(days=3650)).jobs == 0


def test_a_removed_page_is_not_current(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    stored = by_path(client, site, client.crawl(site.url).job_id)["/a"].snapshot_id

    def is_in_library(snapshot_id):
        with client._database.read() as connection:
            return bool(connection.execute(sa.select(library).where(library.c.snapshot_id == snapshot_id)).all())

    assert is_in_library(stored)
    client.fetch(f"{site.url}/a", target_selector="p")
    del site.routes["/a"]
    assert client.crawl(site.url).changes.removed == 1
    assert not is_in_library(stored) and client.snapshot(stored).title == "A"
    for options in ({"target_selector": "p"}, {}):
        with pytest.raises(FetchyardError, match="404"):
            client.fetch(f"{site.url}/a", **options)
    site.routes["/a"] = page("A")
    assert is_in_library(client.fetch(f"{site.url}/a").snapshot_id)


@pytest.mark.parametrize(
    "naming",
    [
        lambda id: {"kind": "search", "query": "why", "job_id": id},
        lambda id: {"kind": "summarize", "query": "why", "draft": {"job_id": id, "answer": "So."}},
        lambda id: {"kind": "batch", "items": ["why"], "defaults": {"job_id": id}},
        lambda id: {"kind": "batch", "items": [{"query": "why", "job_id": id}, {"query": "how", "job_id": "none"}]},
    ],
)
def test_a_job_that_is_being_read_is_neither_deleted_nor_pruned(database, naming):
    with Client(database.settings) as client:
        crawl = client.cancel(client.submit({"kind": "crawl", "url": "http://127.0.0.1/"}).id)
        reader = client.submit(naming(crawl.id))
        with pytest.raises(FetchyardError, match=f"Job {reader.id} is searching"):
            client.delete(crawl.id)
        assert client.prune(timedelta(0)).jobs == 0
        client.cancel(reader.id)
        assert client.prune(timedelta(0)).jobs == 2
    with database.read() as connection, pytest.raises(FetchyardError, match="There is no job"):
        # As a search does that is retried after its crawl was deleted.
        searched_by(connection, SearchSpec(query="why", job_id=crawl.id))


def test_pruning_takes_many_jobs_at_once_and_reports_progress(database, monkeypatch):
    monkeypatch.setattr(housekeeping, "_AT_ONCE", 10)
    with Client(database.settings) as client:
        for _ in range(25):
            client.cancel(client.submit({"kind": "fetch", "url": "http://127.0.0.1/"}).id)
        time.sleep(0.01)
        reported = []
        assert client.prune(timedelta(0), on_progress=lambda so_far: reported.append(so_far.jobs)).jobs == 25
        assert (reported, client.jobs().items) == ([10, 20, 25], [])


def test_a_job_that_mostly_failed_says_so(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", "/a", "/b", "/c"), "/a": BROKEN, "/b": (404, {}, ""), "/c": (404, {}, "")})
    result = client.crawl(site.url)
    assert result.partial
    assert result.warnings == ["Most of the work failed: 3 of 4 pages. The commonest cause is not_found (2)."]
    assert [(job.state, job.partial) for job in client.jobs(limit=1).items] == [("succeeded", True)]
    shown = running.run("jobs", "wait", result.job_id)
    assert (shown.returncode, "succeeded in part" in shown.stdout, result.warnings[0] in shown.stderr) == (
        0,
        True,
        True,
    )
    site.routes |= {path: page(path) for path in ("/b", "/c")}
    assert retried(client, result.job_id).warnings[0].startswith("The result is partial: 1 of 4 pages failed.")
    site.routes["/a"] = page("A")
    result = retried(client, result.job_id)
    assert (result.partial, result.warnings) == (False, [])


def test_a_crawl_that_was_cut_off_is_partial_and_so_is_its_batch(running, make_site):
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    batch = running.client.batch([{"kind": "crawl", "url": site.url, "max_pages": 1}])
    (row,) = running.client.export(batch.job_id)
    assert (batch.partial, batch.failed, row.result.partial) == (True, 0, True)
    assert "crawls missed pages in 1 of 1 items" in batch.warnings[0]
