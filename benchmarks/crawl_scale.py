"""Time for a page, memory and fairness as a crawl grows: `python -m benchmarks.crawl_scale`."""

import argparse
import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from benchmarks import sites
from benchmarks.deployments import KINDS, deployed, worker_processes
from tests.support.deployment import COMMAND

MOST_GROWTH, MOST_MEGABYTES, MOST_EXTRA_SECONDS = 1.25, 400, 0.1
_LAST_PAGES = 300
_unread_pages = itertools.count()
# A child's peak starts at its parent's size, so a small process stands between this one and the command.
_PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def fetch_seconds(client, url):
    """A single fetch from the very host that is being crawled, which is the harder case."""
    started = time.perf_counter()
    client.fetch(f"{url}?single={next(_unread_pages)}")
    return time.perf_counter() - started


def some_fetches(client, url, count):
    seconds = []
    for _ in range(count):
        seconds.append(fetch_seconds(client, url))
        time.sleep(0.02)
    return seconds


def small_crawl_seconds(client):
    with sites.serve(pages=50) as (url, _):
        started = time.perf_counter()
        assert client.crawl(url, include_path="/").done == 50
        return time.perf_counter() - started


def slowest_fetch_at_the_end(client, url, job_id, pages):
    while not (job := client.job(job_id)).finished and job.progress.done < pages - _LAST_PAGES:
        time.sleep(0.25)
    seconds = [fetch_seconds(client, url)]
    while not client.job(job_id).finished:
        time.sleep(0.02)
        seconds.append(fetch_seconds(client, url))
    return max(seconds)


def readers_megabytes(deployment, job_id, pages):
    """The peak memory of each command that reads the whole crawl."""
    peaks = {}
    for verb, *options in (["show"], ["show", "--items"], ["export", "--out", "all.jsonl"], ["export", "--out", "all"]):
        command = [sys.executable, "-c", _PRINT_PEAK, COMMAND, "jobs", verb, job_id, *options]
        ran = subprocess.run(command, env=deployment.environment, cwd=deployment.home, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        peaks[" ".join(["jobs", verb, *options])] = int(ran.stdout) / 1e6
    with (deployment.home / "all.jsonl").open("rb") as lines:
        assert sum(1 for _ in lines) == pages
    assert sum(1 for _ in (deployment.home / "all").rglob("*.md")) >= pages
    return peaks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--deployment", choices=KINDS, default="embedded")
    options = parser.parse_args()
    pages, tenth = options.pages, options.pages // 10
    with (
        ThreadPoolExecutor(1) as caller,
        sites.serve(pages=pages) as (url, _),
        deployed(options.deployment, FETCHYARD_HOST_CONCURRENCY=16) as deployment,
    ):
        deployment.start()
        client = deployment.client
        idle, small_idle = some_fetches(client, url, 180), small_crawl_seconds(client)
        job = client.submit({"kind": "crawl", "url": url, "include_path": "/", "max_pages": pages})
        busy, costs, megabytes, done_before, started = [], [], 0, 0, time.perf_counter()
        ending = caller.submit(slowest_fetch_at_the_end, client, url, job.id, pages)
        while not job.finished:
            time.sleep(0.25)
            job = client.job(job.id)
            megabytes = max(megabytes, *(worker.memory_info().rss / 1e6 for worker in worker_processes(deployment)))
            if job.progress.done >= max(tenth * (len(costs) + 1), done_before + 1):
                costs.append((time.perf_counter() - started) / (job.progress.done - done_before))
                print(f"{job.progress.done:8} pages {costs[-1] * 1000:6.2f} ms a page {megabytes:5.0f} MB", flush=True)
                if len(costs) < 10:
                    busy += some_fetches(client, url, 20)
                if len(costs) == 5:
                    small_busy = small_crawl_seconds(client)
                done_before, started = client.job(job.id).progress.done, time.perf_counter()
        assert (job.state, job.progress.done) == ("succeeded", pages), job
        if options.deployment == "embedded":
            print(f"Database: {(deployment.home / 'fetchyard.db').stat().st_size / pages:,.0f} bytes a page")
        slowest_at_the_end, readers = ending.result(), readers_megabytes(deployment, job.id, pages)
    growth = costs[-1] / costs[0]
    idle, busy = (quantiles(seconds, n=20)[-1] for seconds in (idle, busy))
    print(f"A page of the last tenth takes {growth:.2f} times as long as one of the first (at most {MOST_GROWTH})")
    print(f"Largest worker: {megabytes:.0f} MB (under {MOST_MEGABYTES})")
    print(f"A single fetch at p95: {idle * 1000:.0f} ms idle, {busy * 1000:.0f} ms busy (at most 100 more)")
    print(f"The slowest single fetch while the crawl ends: {slowest_at_the_end * 1000:.0f} ms")
    print(f"A 50-page crawl: {small_idle:.2f} s idle, {small_busy:.2f} s busy")
    for command, peak in readers.items():
        print(f"{command}: {peak:.0f} MB (under {MOST_MEGABYTES})")
    largest = max(megabytes, *readers.values())
    sys.exit(growth > MOST_GROWTH or largest >= MOST_MEGABYTES or busy - idle > MOST_EXTRA_SECONDS)


if __name__ == "__main__":
    main()
