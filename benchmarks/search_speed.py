"""A search's time beside the first release's, on git's manual: `python -m benchmarks.search_speed`.

Both run as `fetchyard serve` with their default models, and take turns. Needs Debian's git-doc.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import requests

from benchmarks import sites
from benchmarks.questions import questions_of
from fetchyard.settings.models import DEFAULT_EMBEDDER
from tests.support.deployment import Deployment
from tests.support.servers import free_port, until

RELEASE, MOST_TIMES = "5427d85", 2
MANUAL = Path("/usr/share/doc/git-doc")
PACKAGES = ("core", "worker", "api", "mcp_bridge", "cli", "migrations")


class Server:
    def __init__(self, deployment, pages):
        port = free_port()
        self.url, self.seconds = f"http://127.0.0.1:{port}", []
        deployment.spawn(sys.executable, "-c", "from fetchyard_cli.main import main; main()", "serve", f"--port={port}")
        until(lambda: self.health().get("workers"), what="the server")
        self.job_id = self.run(kind="batch", items=pages)["id"]
        until(lambda: not self.health().get("indexing"), seconds=1800, what="indexing")
        self.search("a first search loads the models")

    def health(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/health", timeout=30).json()
        return {}

    def run(self, **request):
        job = requests.post(f"{self.url}/v1/jobs?wait=600", json=request, timeout=610).json()
        assert job["state"] == "succeeded", job
        return job

    def search(self, question):
        started = time.perf_counter()
        self.run(kind="search", query=question, job_id=self.job_id, content="highlights")
        return time.perf_counter() - started


def main():
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.run(["git", "archive", RELEASE, *PACKAGES], stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        origin = stack.enter_context(sites.serve(folder=MANUAL))[0].removesuffix("/index.html")
        pages = [f"{origin}/{file.name}" for file in sorted(MANUAL.glob("git*.html"))]
        variables = {
            RELEASE: {"PYTHONPATH": ":".join(str(scratch / package) for package in PACKAGES)},
            "now": {"FETCHYARD_EMBEDDER_MODEL": DEFAULT_EMBEDDER},
        }
        servers = {
            name: Server(stack.enter_context(Deployment(scratch / f"home-{name}", **own)), pages)
            for name, own in variables.items()
        }
        for question in questions_of("git"):
            for server in servers.values():
                server.seconds.append(server.search(question))
    released, now = (median(server.seconds) for server in servers.values())
    print(f"A search: {1000 * now:.0f} ms, against {1000 * released:.0f} ms at {RELEASE}: {now / released:.2f} times")
    return now > MOST_TIMES * released


if __name__ == "__main__":
    sys.exit(main())
