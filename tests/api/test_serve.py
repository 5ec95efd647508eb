"""Starting and stopping the server."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fetchyard import FetchyardError, Settings
from fetchyard_api.server import listen
from tests.support.deployment import Deployment
from tests.support.programs import require
from tests.support.servers import Postgres, postgres_programs, until


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_only_loopback_is_served_without_a_token(host):
    with pytest.raises(FetchyardError, match="Set FETCHYARD_API_TOKEN"):
        listen(host, 0, Settings())


def test_a_port_in_use_gets_one_line(locked):
    run = locked.deployment.run("serve", "--port", locked.base_url.port)
    assert run.returncode == 2
    [line] = run.stderr.splitlines()
    assert "in use" in line


@pytest.mark.parametrize("values", [{"server_names": "https://a.test"}, {"server_names": "*"}, {"api_token": "a b"}])
def test_unusable_settings_are_refused(values):
    with pytest.raises(ValueError, match="expected"):
        Settings(**values)


def test_sigterm_answers_the_waiters_and_ends_the_workers(make_door, make_site, tmp_path):
    site = make_site({"/": lambda _: site.closed.wait(60) and None})
    deployment = Deployment(tmp_path, FETCHYARD_AUTOSTART="true", FETCHYARD_WORKER_PROCESSES=1)
    with make_door(deployment) as door, ThreadPoolExecutor() as threads:
        waiter = threads.submit(door.post, "/v1/jobs?wait=80", json={"kind": "fetch", "url": site.url})
        until(lambda: "/" in site.requests)
        children = psutil.Process(door.process.pid).children(recursive=True)
        assert len(children) >= 2
        door.process.terminate()
        assert waiter.result().status_code == 202
        assert door.process.wait(30) == 0
        assert psutil.wait_procs(children, timeout=5)[1] == []
        assert "Traceback" not in door.log.read_text()
    assert not (tmp_path / "run").exists(), "on-demand workers were started"


def test_the_server_outlives_its_database(make_door, tmp_path):
    require(postgres_programs(), "postgresql")
    with (
        contextlib.closing(Postgres()) as postgres,
        make_door(Deployment(tmp_path, FETCHYARD_DATABASE_URL=postgres.new_database()), "--no-workers") as door,
    ):
        path = f"/v1/jobs/{door.start('fetch', url='http://127.0.0.1:9/')}"
        with door.stream("GET", f"{path}/events") as stream:
            lines = stream.iter_lines()
            next(line for line in lines if "No worker is running" in line)
            postgres.stop()
            next(line for line in lines if "Cannot use Postgres" in line)
            health, listing = door.get("/health"), door.get("/v1/jobs")
            assert (health.status_code, health.json()["database"]) == (503, "unreachable")
            assert (listing.status_code, listing.json()["error"]["code"]) == (503, "database_unavailable")
            assert "Retry-After" in listing.headers
            assert "database is unreachable" in door.get("/status").text
            postgres.start()
            door.post(f"{path}/cancel").raise_for_status()
            assert "event: finished" in list(lines)
