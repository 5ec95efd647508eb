"""A crawl and a batch under seeded faults: `python -m benchmarks.soak`. It fails unless nothing is lost or doubled."""

import argparse
import contextlib
import random
import sys
import time
from collections import Counter

import psutil

from benchmarks import sites
from benchmarks.deployments import BROKERS, KINDS, deployed, worker_processes
from fetchyard import FetchyardError

LEASE_SECONDS = 2
MOST_STOP_SECONDS = 10
# The crawl goes on during a fault, and must not end before the last one.
_LEAST_PAGES_LEFT, _LEAST_SHARE_LEFT = 2000, 0.1


class Faults:
    """Each fault is a method. All of them strike only processes that this run started."""

    def __init__(self, deployment, chance):
        self.deployment, self.chance = deployment, chance
        names = ["kill_a_worker", "freeze_a_worker", "kill_a_worker", "stop_everything", "kill_everything"]
        self.names = names + (["restart_broker", "flush_broker", "restart_postgres"] if deployment.postgres else [])
        self.deck, self.struck, self.stop_seconds = [], Counter(), []

    def strike(self):
        self.deck = self.deck or self.chance.sample(self.names, len(self.names))
        name = self.deck.pop()
        with contextlib.suppress(psutil.NoSuchProcess):
            getattr(self, name)()
            self.struck[name] += 1

    def kill_a_worker(self):
        self._fetch_worker().kill()

    def freeze_a_worker(self):
        worker = self._fetch_worker()
        worker.suspend()
        time.sleep(LEASE_SECONDS * self.chance.uniform(0.5, 2))
        worker.resume()

    def kill_everything(self):
        self.deployment.kill()
        self.deployment.start()

    def stop_everything(self):
        """SIGTERM to the supervisor alone, timed until it and its workers are gone."""
        supervisor, workers = self.deployment.processes[-1], worker_processes(self.deployment)
        started = time.monotonic()
        supervisor.terminate()
        supervisor.wait(120)
        assert not psutil.wait_procs(workers, 120)[1], "workers outlived their supervisor"
        self.stop_seconds.append(time.monotonic() - started)
        self.deployment.start()

    def restart_broker(self):
        self.deployment.broker.stop()
        time.sleep(self.chance.random())
        self.deployment.broker.start()

    def flush_broker(self):
        self.deployment.broker.flush()

    def restart_postgres(self):
        self.deployment.postgres.stop(self.chance.choice(["immediate", "fast"]))
        self.deployment.postgres.start()

    def _fetch_worker(self):
        while not (workers := [each for each in worker_processes(self.deployment) if "fetch" in each.cmdline()]):
            time.sleep(0.05)
        return self.chance.choice(workers)


def soak(kind, *, pages, rows, faults, seed, broker="redis"):
    """Gives the `Faults` that struck while the crawl ran, and how many pages were fetched again."""
    settings = {
        "FETCHYARD_LEASE_SECONDS": LEASE_SECONDS,
        "FETCHYARD_WORKER_PROCESSES": 2,
        "FETCHYARD_HOST_CONCURRENCY": 8,
    }
    with (
        sites.serve(pages=pages, latency=0.02) as (url, requests),
        sites.serve(pages=rows, latency=0.02 * pages / rows) as (other_url, _),
        deployed(kind, broker, **settings) as deployment,
    ):
        deployment.start()
        client, trouble = deployment.client, Faults(deployment, random.Random(seed))
        crawl = client.submit({"kind": "crawl", "url": url, "include_path": "/", "max_pages": pages})
        inputs = [f"{other_url.removesuffix('0')}{row if row % 50 else 'missing'}" for row in range(rows)]
        batch = client.submit({"kind": "batch", "items": inputs})
        # Paced by progress, so that on any machine the faults fall evenly over all but the crawl's end.
        span = max(pages / 2, pages - max(_LEAST_PAGES_LEFT, _LEAST_SHARE_LEFT * pages))
        while trouble.struck.total() < faults:
            with contextlib.suppress(FetchyardError):
                job = client.wait(crawl.id, 0.02)
                assert not job.finished, f"the crawl ended after only {trouble.struck.total()} faults"
                if job.progress.done >= span * (trouble.struck.total() + 1) / faults:
                    trouble.strike()
        crawl, batch = client.wait(crawl.id, 900), client.wait(batch.id, 900)

        assert (crawl.state, crawl.progress.done, crawl.progress.total) == ("succeeded", pages, pages), crawl
        titles = Counter(item.result.title for item in client.export(crawl.id))
        assert titles == Counter(f"Page {number}" for number in range(pages))
        missing = sum(row.endswith("missing") for row in inputs)
        assert (batch.state, batch.progress.done, batch.progress.failed) == ("succeeded", rows - missing, missing), (
            batch
        )
        outcomes = [(item.input, item.state) for item in client.export(batch.id, state=None)]
        assert outcomes == [(row, "failed" if row.endswith("missing") else "done") for row in inputs]
        counted = client.domain(url.split("/")[2]).tiers["http"].ok
        with client._database.read() as connection:
            snapshots = connection.exec_driver_sql("SELECT count(*) FROM snapshots").scalar()
        assert (counted, snapshots) == (pages, pages + rows - missing), (counted, snapshots)
        return trouble, requests.value - pages


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployment", choices=KINDS, default="servers")
    parser.add_argument("--broker", choices=BROKERS, default="redis", help="for --deployment servers")
    for name, default in (("pages", 20_000), ("rows", 1000), ("faults", 50), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    started = time.monotonic()
    trouble, again = soak(options.pop("deployment"), **options)
    struck = trouble.struck
    print(f"{struck.total()} faults in {time.monotonic() - started:.0f} s: {dict(struck)}")
    print(f"All {options['pages']} pages and {options['rows']} rows are stored once; {again} pages were fetched again.")
    if trouble.stop_seconds:
        print(f"The slowest stop on SIGTERM took {max(trouble.stop_seconds):.1f} s (at most {MOST_STOP_SECONDS})")
        sys.exit(max(trouble.stop_seconds) > MOST_STOP_SECONDS)


if __name__ == "__main__":
    main()
