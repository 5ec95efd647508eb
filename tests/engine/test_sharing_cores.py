"""How bulk work shares a worker's cores: with other workers, and with callers who wait."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from fetchyard import Client
from fetchyard.broker import Broker
from fetchyard.settings import Settings
from fetchyard.store.engine.claims import Claimant
from fetchyard.work import Done, Lane
from fetchyard_worker import cores
from fetchyard_worker.runtime import lanes, supervisor
from fetchyard_worker.runtime.worker import RunningWorker
from tests.support.site import page


@pytest.fixture
def worker(database):
    """It takes no tasks, so the test drives its lanes."""
    core = max(cores.allowed_cores(), default=None)
    made = RunningWorker(database, Broker(database.settings), Claimant("one", None), ["fetch"], 4, core)
    with closing(made._context):
        yield made


def test_a_bulk_page_gives_way_before_it_is_converted_and_before_it_is_indexed(database, worker, make_site):
    site, looks = make_site({"*": page("Otters")}), []
    worker._lanes[Lane.FETCH].is_hurrying = lambda: looks.append(1)
    with Client(database.settings) as client:
        batch = client.submit({"kind": "batch", "items": [f"{site.url}/bulk"]})
        fetch = client.submit({"kind": "fetch", "url": f"{site.url}/single"})
    for lane, job, expected in ((Lane.FETCH, fetch, 0), (Lane.FETCH_BULK, batch, 2)):
        (step,) = worker._lanes[lane].claim(job.id)
        looks.clear()
        assert isinstance(worker._lanes[lane].run(step), Done)
        assert len(looks) == expected


def test_a_stream_of_callers_leaves_bulk_work_a_third_of_the_time(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(lanes, "time", clock)
    slots = lanes.LaneSlots(Lane.FETCH_BULK, 1, None, None, None)
    slots.gives_way_to = SimpleNamespace(is_hurrying=lambda: True)
    slots.give_way()
    assert clock.now == pytest.approx(100.05, abs=0.004)
    for _ in range(2000):
        slots.give_way()
        clock.sleep(0.005)
    assert clock.now - 100 == pytest.approx(30, rel=0.03)


def test_only_the_threads_of_bulk_steps_are_pinned(worker):
    allowed = cores.allowed_cores()
    assert worker._lanes[Lane.FETCH_BULK].threads.submit(cores.allowed_cores).result() == allowed[-1:]
    assert cores.allowed_cores() == allowed


@pytest.mark.parametrize(
    ("allowed", "chosen", "expected"),
    [([2, 5], None, [2, 5]), ([2, 5], 2, [2, 5]), ([2, 5], 1, [None]), (list(range(17)), None, [None] * 16)],
)
def test_workers_are_pinned_only_if_every_core_gets_one(monkeypatch, allowed, chosen, expected):
    for module in (cores, supervisor):
        monkeypatch.setattr(module, "allowed_cores", lambda: allowed)
    assert supervisor._cores_of_fetch_workers(Settings(worker_processes=chosen)) == expected
