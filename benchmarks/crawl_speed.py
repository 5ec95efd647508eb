"""Pages a second, beside Scrapy with trafilatura and crawl4ai: `python -m benchmarks.crawl_speed`.

Needs Debian's postgresql-doc-15, and the `benchmarks` dependency group.
"""

import argparse
import json
import os
import subprocess
import sys
from statistics import median

from benchmarks import sites
from benchmarks.deployments import KINDS, deployed
from fetchyard.settings.models import DEFAULT_EMBEDDER
from tests.support.deployment import LOOPBACK_ONLY

TARGET = 3.5


def ours(kind, url, slots):
    with deployed(kind, FETCHYARD_HOST_CONCURRENCY=slots, FETCHYARD_EMBEDDER_MODEL=DEFAULT_EMBEDDER) as deployment:
        deployment.start()
        deployment.client.health()  # The client's own start-up is not timed either.
        request = {"kind": "crawl", "url": url, "max_pages": 100_000, "include_path": "/"}
        job = deployment.client.submit({**request, "same_domain_only": "/p/" not in url})
        job = deployment.client.wait(job.id, 600)
        assert job.state == "succeeded" and not job.progress.failed, job
        return job.progress.done, (job.finished_at - job.created_at).total_seconds()


def peer(name, url, slots):
    command = [sys.executable, "-m", "benchmarks.crawl_peers", name, url, str(slots)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def compare(title, url, slots, names, rounds):
    """Prints a table, and gives each crawler's ratio to Scrapy. They take turns, so noise falls on all alike."""
    runs = {name: [] for name in names}
    for _ in range(rounds):
        for name in names:
            runs[name].append((ours if name in KINDS else peer)(name, url, slots))
    assert len({pages for results in runs.values() for pages, _ in results}) == 1, f"unequal crawls: {runs}"
    rates = {name: median(pages / seconds for pages, seconds in runs[name]) for name in names}
    print(f"{title}, {slots} requests at once for a host, median of {rounds}")
    for name, rate in rates.items():
        each = ", ".join(f"{pages / seconds:.0f}" for pages, seconds in runs[name])
        ratio = f"{rate / rates['scrapy']:5.2f} times Scrapy"
        print(f"  {name:9} {runs[name][0][0]:6} pages {rate:7.1f} a second {ratio} (rounds: {each})", flush=True)
    return {name: rate / rates["scrapy"] for name, rate in rates.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    os.environ.update(LOOPBACK_ONLY)
    with sites.serve(folder=sites.manual_folder()) as (url, _):
        ratios = compare("The PostgreSQL manual", url, 16, ("scrapy", "crawl4ai", *KINDS), rounds)
    with sites.serve(pages=3000, hosts=50, latency=0.2) as (url, _):
        compare("50 hosts with 200 ms of latency", url, 4, ("scrapy", *KINDS), rounds)
    sys.exit(min(ratios[kind] for kind in KINDS) < TARGET)


if __name__ == "__main__":
    main()
