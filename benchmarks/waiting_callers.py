"""Many HTTP callers wait for their jobs at once. Does one get an error, and does anyone else notice them?

    python -m benchmarks.waiting_callers [--callers 200] [--servers]

Each caller submits its own fetch of a page that a local site holds back. Meanwhile another caller reads a stored page.
Its times, and the server's CPU, are compared with the same run's figures before the crowd came.
"""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.deployment import COMMAND, Deployment
from tests.support.servers import Postgres, Redis, free_port, until
from tests.support.site import Site, page

_SAMPLE_SECONDS = 5


def call(url, body=None):
    with urllib.request.urlopen(url, body and json.dumps(body).encode(), timeout=300) as reply:
        return json.load(reply)


def answers(url):
    with contextlib.suppress(OSError):
        return call(url)


def sample(server, fetch):
    """The server's share of a core while nobody calls, and then the median milliseconds of `fetch`."""
    before = sum(server.cpu_times()[:2])
    time.sleep(_SAMPLE_SECONDS)
    share = (sum(server.cpu_times()[:2]) - before) / _SAMPLE_SECONDS
    times = []
    for _ in range(100):
        started = time.perf_counter()
        assert fetch()["state"] == "succeeded"
        times.append(1000 * (time.perf_counter() - started))
    return share, statistics.median(times)


def measure(deployment, callers):
    gate, port = threading.Event(), free_port()
    api, server = (
        f"http://127.0.0.1:{port}",
        psutil.Process(deployment.spawn(COMMAND, "serve", "--port", str(port)).pid),
    )
    until(lambda: answers(f"{api}/health"), 180, what="the server")
    with Site({"/": page("Stored"), "*": lambda request: gate.wait() and page(request.path)}) as site:

        def fetch(path="/"):
            return call(f"{api}/v1/jobs?wait=280", {"kind": "fetch", "url": site.url + path, "timeout_seconds": 300})

        def unfinished():
            time.sleep(1)  # Looking often would slow the callers, who share this process.
            return sum(job["finished_at"] is None for job in call(f"{api}/v1/jobs?limit=1000")["items"])

        fetch()
        idle_share, alone = sample(server, fetch)
        with ThreadPoolExecutor(callers) as threads:
            try:
                waits = [threads.submit(fetch, f"/{number}") for number in range(callers)]
                until(lambda: unfinished() == callers or any(wait.done() for wait in waits), 200, what="the callers")
                share, crowded = sample(server, fetch)
                waiting = sum(not wait.done() for wait in waits)
            finally:
                gate.set()
    right = sum(
        not wait.exception() and (wait.result()["result"] or {}).get("title") == f"/{number}"
        for number, wait in enumerate(waits)
    )
    print(f"{waiting} callers waited at once; {right} got their own page and {callers - right} an error")
    print(f"server CPU: {idle_share:.1%} of a core idle, {share:.1%} with them waiting")
    print(f"a stored page: {alone:.1f} ms alone, {crowded:.1f} ms beside them, {crowded / alone:.2f} times")
    return waiting == right == callers


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--callers", type=int, default=200, choices=range(1, 901), metavar="1..900")
    parser.add_argument("--servers", action="store_true", help="on Postgres and Redis")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        variables, home = {}, stack.enter_context(tempfile.TemporaryDirectory())
        if options.servers:
            postgres, redis = (stack.enter_context(contextlib.closing(kind())) for kind in (Postgres, Redis))
            variables = {"FETCHYARD_DATABASE_URL": postgres.new_database(), "FETCHYARD_BROKER_URL": redis.url}
        return measure(stack.enter_context(Deployment(home, **variables)), options.callers)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
