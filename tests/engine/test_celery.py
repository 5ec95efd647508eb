"""Workers that Celery's own command starts, seen through Celery's own monitors."""

import contextlib
import json
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest
import sqlalchemy as sa
from celery.events.state import State

from fetchyard import Client
from fetchyard.broker import Broker
from fetchyard.store.db.tables import jobs
from fetchyard.store.engine import claims, workers
from fetchyard.work import Lane, Ready
from fetchyard_cli.doctor import _diagnose_engine
from tests.support.deployment import CELERY, Deployment
from tests.support.programs import require
from tests.support.servers import Redis, until
from tests.support.site import page


class Monitor:
    """Gathers task events as Flower does."""

    def __init__(self, app):
        self._state, listening = State(), threading.Event()
        self._receiver = app.events.Receiver(app.connection_for_read(), handlers={"*": self._state.event})
        self._receiver.on_consume_ready = lambda *_, **__: listening.set()
        self._thread = threading.Thread(target=self._receiver.capture, kwargs={"wakeup": False}, daemon=True)
        self._thread.start()
        assert listening.wait(60)

    def close(self):
        self._receiver.should_stop = True
        self._thread.join()

    def tasks(self, job_id):
        """The job's tasks, once all that were seen have ended."""

        def ended():
            tasks = self._state.freeze_while(lambda: list(self._state.tasks.values()))
            ours = [task for task in tasks if job_id in (task.args or "")]
            return all(task.ready for task in ours) and ours

        return until(ended, what="the job's tasks")

    def steps(self, job_id):
        """How many steps each of the job's tasks that succeeded has committed."""
        return [json.loads(task.result.replace("'", '"'))["steps"] for task in self.tasks(job_id) if task.result]


@pytest.fixture(scope="module")
def fleet(postgres, tmp_path_factory):
    """Two fetch workers and no research worker."""
    require(shutil.which("redis-server"), "redis-server")
    with contextlib.ExitStack() as stack:
        redis = stack.enter_context(contextlib.closing(Redis()))
        servers = {"FETCHYARD_DATABASE_URL": postgres.new_database(), "FETCHYARD_BROKER_URL": redis.url}
        home = tmp_path_factory.mktemp("home")
        deployment = stack.enter_context(Deployment(home, FETCHYARD_RERANKER_MODEL="off", **servers))
        deployment.broker = stack.enter_context(contextlib.closing(Broker(deployment.settings)))
        deployment.monitor = stack.enter_context(contextlib.closing(Monitor(deployment.broker.app)))
        for _ in range(2):
            deployment.start_celery("fetch")
        until(lambda: len(deployment.broker.app.control.ping(limit=2)) == 2, what="two nodes")
        yield deployment


def chain_of_pages(make_site, count, seconds, **routes):
    """Each page links to the next, and takes a while."""

    def numbered(request):
        time.sleep(seconds)
        return page(request.path, f"/{min(int(request.path[1:]) + 1, count - 1)}")

    return make_site({"/": page("Home", "/1", *routes), **routes, **{f"/{n}": numbered for n in range(1, count)}})


def test_a_fetch_is_one_task_that_inspect_shows_at_work(fleet, make_site):
    released = threading.Event()
    site = make_site({"/": lambda _: released.wait(60) and page("At last")})
    job = fleet.client.submit({"kind": "fetch", "url": site.url})
    until(lambda: "/" in site.requests)
    nodes = fleet.broker.app.control.inspect(timeout=30, limit=2).active()
    released.set()
    assert len(nodes) == 2
    assert ("fetchyard.fetch", job.id) in [(task["name"], task["args"][0]) for node in nodes.values() for task in node]
    assert fleet.client.wait(job.id, 60).result.title == "At last"
    until(lambda: sum(fleet.monitor.steps(job.id)) == 1)
    # On a slow machine the first task can be so late that each sweeper sends another.
    assert len(fleet.monitor.tasks(job.id)) <= 3
    assert all(task.runtime > 0 for task in fleet.monitor.tasks(job.id))


def test_a_job_that_fails_is_a_failed_task(fleet, make_site):
    job = fleet.client.submit({"kind": "fetch", "url": make_site().url + "/gone"})
    (failed,) = until(lambda: [task for task in fleet.monitor.tasks(job.id) if task.state == "FAILURE"])
    assert (failed.name, "not_found" in failed.exception) == ("fetchyard.fetch", True)
    assert "Traceback" not in fleet.log


def test_a_crawl_is_a_chain_of_slices_that_a_slow_page_does_not_stall(fleet, make_site):
    released = threading.Event()
    site = chain_of_pages(make_site, 30, 0.1, **{"/slow": lambda _: released.wait(90) and page("Slow")})
    job = fleet.client.submit({"kind": "crawl", "url": site.url})
    until(lambda: fleet.client.job(job.id).progress.done == 30, what="the other pages")
    released.set()
    assert fleet.client.wait(job.id, 60).progress.done == 31
    until(lambda: sum(fleet.monitor.steps(job.id)) >= 31)
    assert {task.name for task in fleet.monitor.tasks(job.id)} == {"fetchyard.crawl"}
    assert sum(map(bool, fleet.monitor.steps(job.id))) > 1


def test_a_small_job_gets_its_turns_at_a_host_that_a_large_one_keeps_busy(fleet, make_site):
    site = make_site({"*": lambda request: time.sleep(0.05) or page(request.path)})
    large = fleet.client.submit({"kind": "batch", "items": [f"{site.url}/{number}" for number in range(3000)]})
    until(lambda: len(site.requests) > 8)
    fleet.client.batch([f"{site.url}/small/{number}" for number in range(5)])
    assert fleet.client.cancel(large.id).progress.done < 1000


def test_repeated_and_outdated_messages_are_harmless(fleet, make_site):
    site = make_site({"/": page("Once")})
    fleet.broker.app.send_task("fetchyard.work_lane", ("fetch",), queue="fetchyard.fetch")
    job = fleet.client.submit({"kind": "fetch", "url": site.url})
    for job_id in (job.id, job.id, "no-such-job"):
        assert fleet.broker.send(Ready(job_id, "fetch", Lane.FETCH))
    until(lambda: len(steps := fleet.monitor.steps(job.id)) >= 3 and sum(steps) == 1)
    assert fleet.monitor.steps("no-such-job") == [0]
    assert site.requests.count("/") == 1
    assert "Traceback" not in fleet.log


def test_a_job_whose_message_was_lost_still_runs(fleet, make_site, monkeypatch):
    monkeypatch.setattr(Broker, "send", lambda *_: True)
    assert fleet.client.fetch(make_site({"/": page("Found")}).url).title == "Found"


def test_a_job_that_waits_for_a_missing_role_says_so_until_it_comes(fleet, make_site):
    site = make_site({"/": page("Otters", text="Sea otters hold hands while they sleep, so as not to drift apart.")})
    assert fleet.client.health().status == "ok"
    job = fleet.client.submit({"kind": "search", "query": "otters", "urls": [site.url]})
    listed = next(each for each in fleet.client.jobs().items if each.id == job.id)
    for seen in (job, listed, fleet.client.job(job.id), fleet.client.wait(job.id, 0)):
        assert ["fetchyard worker --role research" in warning for warning in seen.warnings] == [True]
    assert (fleet.client.health().status, fleet.client.health().missing_roles) == ("degraded", ["research"])
    assert "--role research" in {part.name: part.detail for part in _diagnose_engine(fleet.settings)}["workers"]

    fleet.start("worker", "--role", "research")
    assert Counter(worker.role for worker in fleet.client.workers()) == {"fetch": 2, "research": 1}
    job = fleet.client.wait(job.id, 120)
    assert (job.result.results[0].title, fleet.client.health().missing_roles) == ("Otters", [])
    until(lambda: sum(fleet.monitor.steps(job.id)) == 3, what="the search's two steps and its fetch")
    assert {task.name for task in fleet.monitor.tasks(job.id)} == {"fetchyard.search"}


def test_with_no_flag_and_no_broker_it_has_both_roles_and_stops_cleanly(tmp_path, make_site):
    site = make_site({"/": page("Plain")})
    with Deployment(tmp_path) as deployment:
        process = deployment.start_celery()
        assert [worker.roles for worker in deployment.client.workers()] == [["fetch", "research"]]
        assert deployment.client.fetch(site.url).title == "Plain"
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
        assert not deployment.client.workers()
        assert "Traceback" not in deployment.log


def test_an_unknown_role_or_queue_gets_one_line(tmp_path):
    with Deployment(tmp_path) as deployment:
        refused = deployment.run("worker", "--role", "cook")
        assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
        assert "--role fetch or --role research" in refused.stderr
        command = [*CELERY, "worker", "-Q", "cook"]
        refused = subprocess.run(command, env=deployment.environment, capture_output=True, text=True, timeout=120)
        assert refused.returncode == 1
        assert refused.stderr.splitlines()[-1].startswith("Give --queues only some of these: fetchyard.fetch,")


def test_a_job_of_an_unknown_kind_is_left_alone_and_holds_up_no_other(database):
    me = claims.Claimant("one", None)
    with Client(database.settings) as client:
        strange = client.submit({"kind": "fetch", "url": "http://127.0.0.1/a"})
        batch = client.submit({"kind": "batch", "items": ["http://127.0.0.1/b"]})
    with database.write() as connection:
        connection.execute(sa.update(jobs).where(jobs.c.id == strange.id).values(kind="from_the_future"))
        workers.announce(connection, me.id, ["fetch"], None, [], 600)
        assert claims.lanes_with_due_steps(connection, list(Lane), None) == [Lane.FETCH_BULK]
    assert not claims.ready_jobs(database, me, Lane.FETCH, 1)
    assert not claims.claim(database, me, Lane.FETCH, strange.id, 1)
    assert claims.claim(database, me, Lane.FETCH_BULK, batch.id, 1)
