"""Makes the stores in this folder. Run it with a checkout of release 5427d85, never with the current code:

PYTHONPATH=RELEASE RELEASE/.venv/bin/python tests/engine/released/make.py
"""

import json
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from scenario import LATE_PATHS, ODD_PATHS, SITE, read_back, routes, variables

from tests.support.deployment import Deployment
from tests.support.servers import Postgres, postgres_programs, until
from tests.support.site import Site

FOLDER = Path(__file__).parent


def run_jobs(client, site):
    def run(**request):
        return client.wait(client.submit(request).id).id

    ids = {"first_crawl": run(kind="crawl", url=f"{SITE}/docs/")}
    site.routes = routes(edited=True)
    ids["second_crawl"] = run(kind="crawl", url=f"{SITE}/docs/")
    ids["fetch"] = client.wait(client.submit({"kind": "fetch", "url": f"{SITE}/moved"}, idempotency_key="once").id).id
    ids["cached_fetch"] = run(kind="fetch", url=f"{SITE}/moved")
    ids["selector_fetch"] = run(kind="fetch", url=f"{SITE}/single", target_selector="main p")
    ids["failed_fetch"] = run(kind="fetch", url=f"{SITE}/missing")
    ids["search"] = run(kind="search", query="turbine governor", source="library", content="highlights")
    question = "How often must the bearings be greased?"
    ids["summary"] = run(kind="summarize", query=question, job_id=ids["second_crawl"])
    rows = [
        {"url": f"{SITE}/row", "line": 2, "columns": {"Name": "Zoë"}},
        {"query": question, "source": "library"},
        {"url": "ftp://manual.test/"},
        *(SITE + path for path in ODD_PATHS),
    ]
    ids["batch"] = run(kind="batch", items=rows)
    return ids


def start_jobs(client, site):
    """Each gets as far as a page that does not answer."""
    site.routes |= dict.fromkeys(LATE_PATHS, lambda _: site.closed.wait() and None)
    rows = [
        f"{SITE}/row",
        f"{SITE}/late/row",
        {"kind": "crawl", "url": f"{SITE}/news/"},
        {"query": "When is the penstock inspected?", "urls": [f"{SITE}/late/question"]},
    ]
    requests = {
        "unfinished_crawl": {"kind": "crawl", "url": f"{SITE}/blog/"},
        "unfinished_batch": {"kind": "batch", "items": rows},
        "unfinished_summary": {"kind": "summarize", "query": "What is the tailrace?", "urls": [f"{SITE}/late/summary"]},
    }
    ids = {name: client.submit(request).id for name, request in requests.items()}
    until(lambda: all(SITE + path in site.requests for path in LATE_PATHS))
    until(lambda: client.job(ids["unfinished_crawl"]).progress.done == 2)
    time.sleep(3)  # For the other pages, and the statistics, to be committed.
    return ids


def make(name, dump, **database):
    with (
        tempfile.TemporaryDirectory() as home,
        Site(routes(edited=False)) as site,
        Deployment(home, **variables(site.url), **database) as deployment,
    ):
        deployment.start()
        client = deployment.client
        ids = run_jobs(client, site) | start_jobs(client, site)
        deployment.kill()
        ids["queued_search"] = client.submit({"kind": "search", "query": "sluice gate", "source": "library"}).id
        ids["cancelled_crawl"] = client.cancel(client.submit({"kind": "crawl", "url": f"{SITE}/row"}).id).id
        seen = {"made_at": int(time.time()), "ids": ids, "read_back": read_back(client)}
        lines = subprocess.check_output(dump, cwd=home, encoding="utf-8").splitlines()
    # Comments and psql's own commands are left out, so that a driver can load it.
    statements = "".join(f"{line}\n" for line in lines if line and not line.startswith(("--", "\\")))
    (FOLDER / f"{name}.sql").write_text(statements, "utf-8")
    (FOLDER / f"{name}.json").write_text(json.dumps(seen, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    make("sqlite", ["sqlite3", "fetchyard.db", ".dump"])
    with closing(Postgres()) as server:
        url = server.new_database()
        make("postgres", [postgres_programs() / "pg_dump", "--inserts", "--no-owner", url], FETCHYARD_DATABASE_URL=url)
