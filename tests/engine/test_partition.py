"""A network partition: one worker's connections carry nothing for a while, and nothing closes them."""

import contextlib
import shutil
import threading
from collections import Counter

import psycopg
import pytest

from tests.support.deployment import COMMAND, Deployment
from tests.support.programs import require
from tests.support.proxy import SilentProxy
from tests.support.servers import Redis, until
from tests.support.site import page

PAGES = 80
ONE_WORKER = (COMMAND, "worker", "--role", "fetch", "--processes", "1")


@pytest.fixture(params=["redis", "rabbitmq"])
def broker_url(request):
    if request.param == "rabbitmq":
        yield request.getfixturevalue("rabbitmq").new_url()
        return
    require(shutil.which("redis-server"), "redis-server")
    with contextlib.closing(Redis()) as redis:
        yield redis.url


def test_the_others_finish_the_crawl_of_a_worker_that_is_cut_off(postgres, broker_url, tmp_path, make_site):
    database_url, go_on = postgres.new_database(), threading.Event()

    def numbered(request):
        """Past the first few pages, the site keeps each request waiting. Each reading has a text of its own."""
        reading = site.requests.count(request.path)
        if len(site.requests) > 20 and not go_on.is_set():
            held.append(request.path)
            go_on.wait(120)
        return page(f"Page {request.path} reading {reading}")

    links, held = [f"/{number}" for number in range(1, PAGES)], []
    site = make_site({"/": page("Home", *links), **dict.fromkeys(links, numbered)})

    with contextlib.ExitStack() as stack:
        proxies = [stack.enter_context(contextlib.closing(SilentProxy(url))) for url in (database_url, broker_url)]

        def machine(name, database, broker):
            servers = {"FETCHYARD_DATABASE_URL": database, "FETCHYARD_BROKER_URL": broker}
            patient = {"FETCHYARD_LEASE_SECONDS": 2, "FETCHYARD_FETCH_TIMEOUT_SECONDS": 120}
            return stack.enter_context(Deployment(tmp_path / name, **servers, **patient))

        cut_off = machine("cut-off", *(proxy.url for proxy in proxies))
        others = machine("others", database_url, broker_url)
        client = others.client
        cut_off.spawn(*ONE_WORKER)
        job = client.submit({"kind": "crawl", "url": site.url})
        # It is the only worker so far, so the pages in flight are certainly its own.
        until(lambda: held, 120, "the middle of the crawl")
        [worker] = client.workers()
        for proxy in proxies:
            proxy.silence()
        go_on.set()

        for _ in range(2):
            others.spawn(*ONE_WORKER)
        job = client.wait(job.id, 150)
        assert (job.state, job.progress.done, job.progress.total) == ("succeeded", PAGES, PAGES), others.log
        assert [site.requests.count(path) > 1 for path in held] == [True] * len(held)
        stored = {item.url: item.result.title for item in client.export(job.id)}
        assert not any(stored[site.url + path].endswith("reading 1") for path in held)
        until(lambda: worker.id not in [each.id for each in client.workers()], what="the worker to be missed")

        others.kill()
        for proxy in proxies:
            proxy.restore()
        second_site = make_site({"/": page("Again", "/1", "/2"), "*": lambda request: page(request.path)})
        again = client.wait(client.submit({"kind": "crawl", "url": second_site.url}).id, 150)
        assert (again.state, again.progress.done) == ("succeeded", 3), cut_off.log
        until(lambda: worker.id in [each.id for each in client.workers()], what="the same worker to be back")
        # A stop lets it try to commit whatever it still holds from before the silence.
        cut_off.processes[0].terminate()
        assert cut_off.processes[0].wait(60) == 0

        items = list(client.export(job.id))
        assert Counter(item.url for item in items) == Counter(site.url + path for path in ("/", *links))
        assert {item.url: item.result.title for item in items} == stored
        assert client.domain(site.url.split("/")[2]).tiers["http"].ok == PAGES
        with psycopg.connect(database_url) as connection:
            assert connection.execute("SELECT count(*) FROM snapshots").fetchone() == (PAGES + 3,)
