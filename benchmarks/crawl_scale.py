"""Time for a page, memory and fairness as a crawl grows: `python -m benchmarks.crawl_scale`."""

import argparse
import itertools
import sys
import time
from statistics import quantiles

from benchmarks import sites
from benchmarks.deployments import KINDS, deployed, worker_processes

MOST_GROWTH, MOST_MEGABYTES, MOST_EXTRA_SECONDS = 1.25, 400, 0.1
_unread_pages = itertools.count()


def fetch_p95(client, url):
    """Single fetches from the very host that is being crawled, which is the harder case."""
    seconds = []
    for _ in range(100):
        started = time.perf_counter()
        client.fetch(f"{url}?single={next(_unread_pages)}")
        seconds.append(time.perf_counter() - started)
        time.sleep(0.02)
    return quantiles(seconds, n=20)[-1]


def small_crawl_seconds(client):
    with sites.serve(pages=50) as (url, _):
        started = time.perf_counter()
        assert client.crawl(url, include_path="/").done == 50
        return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--deployment", choices=KINDS, default="embedded")
    options = parser.parse_args()
    pages, tenth = options.pages, options.pages // 10
    with (
        sites.serve(pages=pages) as (url, _),
        deployed(options.deployment, FETCHYARD_HOST_CONCURRENCY=16) as deployment,
    ):
        deployment.start()
        client = deployment.client
        idle = fetch_p95(client, url), small_crawl_seconds(client)
        job = client.submit({"kind": "crawl", "url": url, "include_path": "/", "max_pages": pages})
        busy, costs, megabytes, done_before, started = None, [], 0, 0, time.perf_counter()
        while not job.finished:
            time.sleep(0.25)
            job = client.job(job.id)
            megabytes = max(megabytes, *(worker.memory_info().rss / 1e6 for worker in worker_processes(deployment)))
            if job.progress.done >= tenth * (len(costs) + 1):
                costs.append((time.perf_counter() - started) / (job.progress.done - done_before))
                print(f"{job.progress.done:8} pages {costs[-1] * 1000:6.2f} ms a page {megabytes:5.0f} MB", flush=True)
                if len(costs) == 5:
                    busy = fetch_p95(client, url), small_crawl_seconds(client)
                done_before, started = client.job(job.id).progress.done, time.perf_counter()
        assert (job.state, job.progress.done) == ("succeeded", pages), job
        if options.deployment == "embedded":
            print(f"Database: {(deployment.home / 'fetchyard.db').stat().st_size / pages:,.0f} bytes a page")
    growth = costs[-1] / costs[0]
    print(f"A page of the last tenth takes {growth:.2f} times as long as one of the first (at most {MOST_GROWTH})")
    print(f"Largest worker: {megabytes:.0f} MB (under {MOST_MEGABYTES})")
    print(f"A single fetch at p95: {idle[0] * 1000:.0f} ms idle, {busy[0] * 1000:.0f} ms busy (at most 100 more)")
    print(f"A 50-page crawl: {idle[1]:.2f} s idle, {busy[1]:.2f} s busy")
    sys.exit(growth > MOST_GROWTH or megabytes >= MOST_MEGABYTES or busy[0] - idle[0] > MOST_EXTRA_SECONDS)


if __name__ == "__main__":
    main()
