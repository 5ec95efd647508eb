"""Jobs through real workers, on both deployments."""

import math
import threading
import time
from datetime import timedelta
from itertools import pairwise

import pytest

from fetchyard import FetchyardError
from fetchyard.export_lines import export_line
from tests.support.servers import until
from tests.support.site import page


class Gauge:
    """A route that takes its time, and knows how many requests it had at once."""

    def __init__(self, seconds):
        self.seconds, self.now, self.most, self.lock = seconds, 0, 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(self.seconds)
        with self.lock:
            self.now -= 1
        return page(request.path)


def numbered(site, count):
    return [f"{site.url}/{number}" for number in range(count)]


def test_a_stored_page_answers_at_once_until_it_is_stale(running, make_site):
    client, site = running.client, make_site({"/": page("First")})
    first = client.fetch(site.url)
    site.routes["/"] = page("Second")
    again = client.submit({"kind": "fetch", "url": site.url + "/?utm_source=mail#top"})
    assert (again.state, again.result.cached, again.result.snapshot_id) == ("succeeded", True, first.snapshot_id)
    assert [item.result.title for item in client.export(again.id)] == ["First"]
    assert client.fetch(site.url, fresh=True).title == "Second"
    assert client.snapshot(first.snapshot_id).title == "First"
    site.routes["/"] = page("Third")
    client.clear_cache("fetch")
    assert client.fetch(site.url).title == "Third"
    assert client.domain(site.url.removeprefix("http://")).tiers["http"].ok == 3


def test_a_selector_makes_a_snapshot_of_its_own(running, make_site):
    site = make_site({"/": page("Heading", text="The paragraph.")})
    whole, part = running.client.fetch(site.url), running.client.fetch(site.url, target_selector="main p")
    assert ("Heading" in whole.markdown, part.markdown) == (True, "The paragraph.")
    assert running.client.fetch(site.url).snapshot_id == whole.snapshot_id != part.snapshot_id


def test_simultaneous_requests_cause_one_fetch(running, make_site):
    site = make_site({"/": Gauge(1.5)})
    jobs = [running.client.submit({"kind": "fetch", "url": site.url}) for _ in range(5)]
    jobs.append(running.client.submit({"kind": "batch", "items": [site.url] * 3}))
    assert {running.client.wait(job.id).state for job in jobs} == {"succeeded"}
    assert site.requests.count("/") == 1


def test_the_host_limit_holds_across_workers_and_jobs(running, make_site):
    gauge = Gauge(0.2)
    site = make_site({"*": gauge})
    jobs = [running.client.submit({"kind": "batch", "items": numbered(site, 20)[half::2]}) for half in (0, 1)]
    assert [running.client.wait(job.id).progress.done for job in jobs] == [10, 10]
    assert 2 <= gauge.most <= 4


def test_crawl_delay_slows_its_host_and_no_other(running, make_site):
    robots = 200, {"Content-Type": "text/plain"}, "User-agent: *\nCrawl-delay: 1\n"
    slow, quick = make_site({"/robots.txt": robots, "*": page("Slow")}), make_site({"*": page("Quick")})
    assert running.client.batch(numbered(slow, 4) + numbered(quick, 4)).done == 8
    times = [at for at, path in zip(slow.times, slow.requests, strict=True) if path != "/robots.txt"]
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.6
    assert quick.times[-1] < times[-1]


def test_retry_after_pauses_the_host_for_all_workers(running, make_site):
    limited_at = []

    def limited(request):
        limited_at.append(time.monotonic())
        if time.monotonic() < limited_at[0] + 2:
            return 429, {"Retry-After": "2"}, "slow down"
        return page(request.path)

    site = make_site({"*": limited})
    assert running.client.batch(numbered(site, 20)).done == 20
    # Only requests that were on their way when the first refusal came may have been refused.
    assert len(limited_at) <= 20 + 8


def test_a_host_that_always_refuses_is_given_up(running, make_site):
    site = make_site(
        {"/": page("Home", *(f"/{number}" for number in range(200))), "*": (429, {"Retry-After": "0"}, "")}
    )
    crawl = running.client.crawl(site.url, max_pages=201)
    assert {item.error.code for item in running.client.items(crawl.job_id, state="failed").items} == {"rate_limited"}
    assert crawl.failed == 200 > len(site.requests)


def test_a_single_fetch_does_not_wait_out_a_long_crawl_delay(running, make_site):
    site = make_site({"/robots.txt": (200, {}, "User-agent: *\nCrawl-delay: 3600"), "*": page("Any")})
    running.client.fetch(site.url + "/first")
    with pytest.raises(FetchyardError, match=r"not asked for another 3\d\d\d s"):
        running.client.fetch(site.url + "/second")
    assert "/second" not in site.requests


def test_a_row_comes_back_without_passwords_or_broken_text(running, make_site):
    site, secret = make_site({"/": page("Home")}), "http://bob:hunter2@127.0.0.1/"
    rows = [
        {"input": secret, "columns": {"url": secret}},
        {"url": site.url, "columns": {"cut": "\ud83d", "n": math.nan}},
    ]
    first, second = map(export_line, running.client.export(running.client.batch(rows).job_id, state=None))
    assert "hunter2" not in first and '"columns":{"cut":"?","n":"nan"}' in second


def test_endless_pages_free_their_slots_at_the_deadline(running, make_site):
    def endless(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        while not site.closed.wait(0.2):
            request.wfile.write(b"x")

    site = make_site({"/normal": page("Normal"), "*": endless})
    items = [{"url": url, "timeout_seconds": 1} for url in numbered(site, 4)] + [site.url + "/normal"]
    outcomes = running.client.items(running.client.batch(items).job_id).items
    assert [item.error and item.error.code for item in outcomes] == ["timeout"] * 4 + [None]


def test_a_batch_ties_outcomes_to_inputs_and_retries_only_what_failed(running, make_site):
    client = running.client
    site = make_site({"/a": page("A"), "/b": page("B"), "/c": page("C"), "/slow": Gauge(2)})
    inputs = [f"{site.url}/{name}" for name in ("a", "missing", "b", "slow", "c")] + ["http://[oops"]
    batch = client.batch(inputs, defaults={"timeout_seconds": 1})
    outcomes = client.items(batch.job_id).items
    assert [item.input for item in outcomes] == inputs
    codes = [None, "not_found", None, "timeout", None, "invalid_request"]
    assert [item.error and item.error.code for item in outcomes] == codes
    assert outcomes[-1].error.message.startswith("Item 6: ")

    site.routes |= {"/missing": page("Found"), "/slow": page("Quick")}
    site.requests.clear()
    job = client.wait(client.retry(batch.job_id).id)
    assert sorted(site.requests) == ["/missing", "/slow"]
    assert (job.state, job.progress.done, job.progress.failed) == ("succeeded", 5, 1)


def test_a_batch_with_nothing_done_fails_and_says_why(running, make_site):
    with pytest.raises(FetchyardError, match="None of the 2 items succeeded") as raised:
        running.client.batch(numbered(make_site(), 2))
    assert raised.value.code == "not_found"


def test_a_batch_may_hold_a_crawl(running, make_site):
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    (row,) = running.client.export(running.client.batch([{"kind": "crawl", "url": site.url}]).job_id)
    assert row.result.done == 2
    assert [item.title for item in running.client.items(row.result.job_id).items] == ["Home", "A"]


def test_a_fetch_does_not_wait_behind_a_crawl_and_cancel_stops_requests(running, make_site):
    client = running.client
    site = make_site({"/": page("Home", *(f"/{number}" for number in range(300))), "*": Gauge(0.1)})
    crawl = client.submit({"kind": "crawl", "url": site.url, "max_pages": 500})
    until(lambda: client.job(crawl.id).progress.done > 5)
    assert client.fetch(site.url + "/urgent").title == "/urgent"

    cancelled = client.cancel(crawl.id)
    assert (cancelled.state, cancelled.result.stopped_by) == ("cancelled", "cancelled")
    assert cancelled.progress.done + cancelled.progress.cancelled == cancelled.progress.total == 301
    time.sleep(1)
    asked = len(site.requests)
    time.sleep(0.5)
    assert len(site.requests) == asked < 200
    assert len(list(client.export(crawl.id))) == cancelled.progress.done == client.job(crawl.id).progress.done

    site.routes["*"] = page("Quick")
    assert client.wait(client.retry(crawl.id).id).progress.done == 301
    assert len(site.requests) - asked <= 301 - cancelled.progress.done + 6


def test_an_idempotency_key_names_one_request(running, make_site):
    site = make_site({"*": page("Any")})
    request = {"kind": "fetch", "url": site.url}
    first = running.client.submit(request, idempotency_key=site.url)
    assert running.client.submit(request, idempotency_key=site.url).id == first.id
    with pytest.raises(FetchyardError, match="different request"):
        running.client.submit({**request, "fresh": True}, idempotency_key=site.url)


def test_deleting_keeps_what_a_kept_job_cites(running, make_site):
    client = running.client
    cited = page("Otters", text="Sea otters sleep holding hands so that they do not drift apart.")
    site = make_site({"/": page("Home", "/otters", text="Welcome."), "/otters": cited})
    crawl = client.crawl(site.url)
    home, _ = client.items(crawl.job_id).items
    summary = client.summarize("Why do sea otters hold hands?", job_id=crawl.job_id)
    citation = summary.citations[0]

    client.delete(crawl.job_id)
    assert client.prune(timedelta(days=1)).jobs == 0
    assert client.snapshot(citation.snapshot_id).markdown[citation.start : citation.end] == citation.quote
    for gone in (lambda: client.job(crawl.job_id), lambda: client.snapshot(home.snapshot_id)):
        with pytest.raises(FetchyardError, match="There is no"):
            gone()
    assert client.delete(summary.job_id).snapshots == 1
    assert client.fetch(site.url + "/otters").cached is False
