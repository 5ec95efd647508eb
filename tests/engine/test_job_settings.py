"""Whose settings a job runs under, and what becomes of it when its workers are gone."""

import contextlib
import json
import stat
import threading
from datetime import timedelta

import psutil
import pytest

from fetchyard import Client, FetchyardError, Settings
from fetchyard.domain_rules import rules_for
from fetchyard.settings import dump_for_child, load_from_parent, of_jobs
from fetchyard.store.db.tables import jobs
from fetchyard.store.engine import job_settings
from fetchyard.store.engine.jobs import runs_under
from tests.mcp.clients import connect, stdio
from tests.research.stand_ins import Searxng, results
from tests.support.deployment import Deployment
from tests.support.servers import until
from tests.support.site import page

BARE = {"FETCHYARD_ALLOW_PRIVATE": "", "FETCHYARD_RERANKER_MODEL": "off", "FETCHYARD_WORKER_PROCESSES": 1}


def client_of(deployment, **own):
    return Client(Settings(**deployment.settings.model_dump(exclude_unset=True) | own))


def blocking(file, *patterns):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"block": patterns}))
    return file


def code_of(client, url):
    job = client.wait(client.submit({"kind": "fetch", "url": url, "fresh": True}).id)
    return job.error and job.error.code


def in_force(worker, submitter):
    return of_jobs.for_job(Settings(**worker), of_jobs.set_for_jobs(Settings(**submitter)))


@pytest.mark.parametrize(
    ("name", "workers", "submitters", "expected"),
    [
        ("only_hosts", "10.0.0.0/8,*.a.test", "10.1.0.0/16,x.a.test,b.test", ("10.1.0.0/16", "x.a.test")),
        ("only_hosts", "a.test", "b.test,::1", ("none.invalid",)),
        ("tiers", "http,wayback", "browser,http", ("http",)),
        ("max_page_bytes", 5, 9, 5),
        ("host_delay_seconds", 2, 0, 2),
        ("wayback_enabled", False, True, False),
        ("allow_private", "10.0.0.0/8", "wiki.lan", ("wiki.lan",)),
        ("user_agent", "theirs", "mine", "mine"),
    ],
)
def test_where_both_sides_set_a_value(name, workers, submitters, expected):
    assert getattr(in_force({name: workers}, {name: submitters}), name) == expected


def test_a_key_never_goes_to_the_other_sides_address():
    server = {"llm_base_url": "http://server.test", "llm_api_key": "servers-key", "llm_model": "big"}
    elsewhere = in_force(server, {"ollama_url": "http://mine.test"})
    assert (elsewhere.llm_base_url, elsewhere.llm_api_key, elsewhere.llm_model) == (None, None, None)
    for submitter in ({"llm_api_key": "my-key"}, {"llm_base_url": "http://server.test"}):
        assert in_force(server, submitter).llm_api_key.get_secret_value() == "servers-key"
    both = server | {"ollama_url": "http://shared.test"}
    mine = {"ollama_url": "http://shared.test", "llm_api_key": "my-key"}
    assert in_force(both, mine).llm_api_key.get_secret_value() == "servers-key"


def test_a_shell_keeps_what_its_own_workers_need():
    assert in_force({}, {"adblock_proxy_url": "http://proxy.test", "no_proxy": "wiki.lan"}).no_proxy == "wiki.lan"
    assert len({of_jobs.pool_of(Settings(api_token=letter * 40)) for letter in "ab"}) == 2


def idle_client(home, **own):
    return Client(Settings(home=home, autostart=False, **own))


def cancelled_job(client):
    return client.cancel(client.submit({"kind": "fetch", "url": "http://127.0.0.1:9/"}).id).id


def on_a_bare_worker(client, job_id):
    with client._database.read() as connection:
        id = runs_under(connection, job_id).settings_id
        return job_settings.in_force(connection, Settings(home=client.settings.home), id, on_demand=True)


def blocked(settings):
    return [name for name in ("mine", "theirs") if rules_for(settings).blocks(f"http://{name}.test/")]


@pytest.mark.parametrize("then", [lambda file: None, lambda file: file.unlink(), lambda file: file.write_text("{")])
def test_the_submitters_block_list_reaches_the_browsers_process_whatever_became_of_its_file(tmp_path, then):
    with idle_client(tmp_path, domains_file=blocking(tmp_path / "mine.json", "mine.test")) as client:
        job_id = cancelled_job(client)
        then(client.settings.domains_file)
        assert blocked(load_from_parent(dump_for_child(on_a_bare_worker(client, job_id).settings))) == ["mine"]


@pytest.mark.parametrize("own", [[], ["mine"]])
def test_a_job_that_outlives_a_server_keeps_its_block_list(tmp_path, own):
    theirs = blocking(tmp_path / "theirs.json", "theirs.test")
    mine = blocking(tmp_path / "mine.json", "mine.test") if own else None
    with idle_client(tmp_path, domains_file=mine) as client:
        job_settings.leave_for_adopters(Settings(home=tmp_path, domains_file=theirs))
        theirs.unlink()
        job_id = cancelled_job(client)
        with client._database.write() as connection:
            adopted = client._dispatcher._for_our_workers(connection, runs_under(connection, job_id)._replace(pool=""))
            connection.execute(jobs.update().values(**adopted._asdict()))
        assert blocked(on_a_bare_worker(client, job_id).settings) == [*own, "theirs"]


def test_a_retry_through_a_server_keeps_the_submitters_restrictions(tmp_path):
    mine, theirs = (blocking(tmp_path / f"{name}.json", f"{name}.test") for name in ("mine", "theirs"))
    with (
        idle_client(tmp_path, domains_file=mine, tiers="http") as agent,
        idle_client(tmp_path, domains_file=theirs, tiers="http,wayback") as server,
    ):
        server._dispatcher.of_server = True
        settings = on_a_bare_worker(agent, server.retry(cancelled_job(agent)).id).settings
        assert (blocked(settings), settings.tiers) == (["mine"], ("http",))


def test_a_damaged_file_of_settings_is_warned_of_and_written_anew(tmp_path):
    with idle_client(tmp_path, github_token="my-token") as client:
        job_id = cancelled_job(client)
        [file] = (tmp_path / "settings").iterdir()
        file.write_text("")
        assert "without its submitter's GITHUB_TOKEN" in on_a_bare_worker(client, job_id).warning
        assert on_a_bare_worker(client, cancelled_job(client)).settings.github_token.get_secret_value() == "my-token"


def test_a_servers_workers_keep_what_the_submitter_set_and_both_block_lists(make_deployment, make_site, tmp_path):
    site = make_site({path: page(path) for path in ("/open", "/mine", "/theirs")})
    theirs = blocking(tmp_path / "theirs.json", f"{site.url}/theirs")
    with make_deployment(**BARE | {"FETCHYARD_DOMAINS_FILE": theirs}) as server, Searxng(results()) as searxng:
        server.variables["FETCHYARD_ALLOW_PRIVATE"] = "127.0.0.0/8"
        server.start()
        del server.variables["FETCHYARD_ALLOW_PRIVATE"], server.variables["FETCHYARD_DOMAINS_FILE"]
        mine, address = blocking(tmp_path / "mine.json", f"{site.url}/mine"), searxng.url.replace("//", "//u:hunter22@")
        with client_of(server, domains_file=mine, searxng_url=address) as client, client_of(server) as bare:
            codes = [code_of(client, site.url + path) for path in ("/open", "/mine", "/theirs")]
            assert codes == [None, "blocked_domain", "blocked_domain"]
            assert code_of(bare, f"{site.url}/mine") is None
            client.search("bread")
            assert [asked["q"] for asked in searxng.asked] == ["bread"]
            with pytest.raises(FetchyardError, match="SEARXNG_URL"):
                bare.search("boats")

            holders = [file for file in server.home.rglob("*") if file.is_file() and b"hunter22" in file.read_bytes()]
            assert [(file.parent.name, stat.S_IMODE(file.stat().st_mode)) for file in holders] == [("settings", 0o600)]
            client.prune(timedelta(0))
            assert not holders[0].exists()

        if server.redis:
            with client_of(server, home=tmp_path / "far", domains_file=mine, github_token="my-token") as far:
                assert code_of(far, f"{site.url}/mine") == "blocked_domain"
                assert "without its submitter's GITHUB_TOKEN" in far.fetch(f"{site.url}/open").warnings[0]


def test_shells_share_one_set_of_workers_but_no_permission(tmp_path, make_site, monkeypatch):
    site = make_site({"/a": page("A")})
    with Deployment(tmp_path / "home", **BARE, FETCHYARD_AUTOSTART="true") as folder:
        for name, blocked, code in (("one", "/a", "blocked_domain"), ("two", "/b", None)):
            monkeypatch.chdir(blocking(tmp_path / name / "domains.json", site.url + blocked).parent)
            own = {"allow_private": "127.0.0.1", "domains_file": "domains.json", "no_proxy": name, "log_level": "debug"}
            with client_of(folder, **own) as shell:
                assert code_of(shell, f"{site.url}/a") == code
        assert code_of(folder.client, f"{site.url}/a") == "blocked_address"
        with client_of(folder, allow_private="127.0.0.1", requests_ca_bundle=tmp_path / "missing.pem") as shell:
            assert code_of(shell, site.url.replace("http:", "https:")) == "bad_setting"
        assert len(list((folder.home / "run").glob("*.lock"))) == 1


@pytest.fixture
def halting_site(make_site):
    """A site whose pages, but for the first, answer only once `go` is set."""
    go = threading.Event()
    pages = {f"/{number}": lambda request: page(request.path) if go.wait(60) else None for number in range(12)}
    site = make_site({"/": page("Home", *pages), **pages})
    site.go = go
    yield site
    go.set()


def kill_on_demand_workers(folder):
    """The supervisor is the process that holds this data folder's lock file."""
    [lock] = (folder.home / "run").glob("*.lock")
    for process in psutil.process_iter(["cmdline", "open_files"]):
        if lock.stem in (process.info["cmdline"] or ()) and str(lock) in [f.path for f in process.info["open_files"]]:
            family = [process, *process.children(recursive=True)]
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            until(lambda family=family: not any(each.is_running() and each.status() != "zombie" for each in family))


def test_a_killed_crawl_says_so_and_the_next_bridge_resumes_it_under_its_own_settings(tmp_path, halting_site):
    with Deployment(tmp_path, **BARE, FETCHYARD_AUTOSTART="true", FETCHYARD_LEASE_SECONDS=2) as folder:
        with client_of(folder, allow_private="127.0.0.1") as agent:
            job_id = agent.submit({"kind": "crawl", "url": halting_site.url}).id
        until(lambda: "/0" in halting_site.requests or "/1" in halting_site.requests)
        kill_on_demand_workers(folder)
        for job in (folder.client.job(job_id), *folder.client.jobs().items):
            assert job.warnings == [f"No worker is running this job. `fetchyard jobs wait {job_id}` resumes it."]
        assert "no worker" in folder.run("jobs", "list").stdout.lower() + folder.run("jobs", "list").stderr.lower()

        halting_site.go.set()
        with connect(stdio(folder)):
            until(lambda: folder.client.job(job_id).finished)
        assert folder.client.job(job_id).progress.done == 13


def test_a_crawl_that_relied_on_a_server_outlives_it(tmp_path, halting_site):
    with Deployment(tmp_path, **BARE | {"FETCHYARD_ALLOW_PRIVATE": "127.0.0.1"}, FETCHYARD_LEASE_SECONDS=2) as folder:
        folder.start()
        folder.variables |= {"FETCHYARD_ALLOW_PRIVATE": "", "FETCHYARD_AUTOSTART": "true"}
        with client_of(folder) as bare:
            job_id = bare.submit({"kind": "crawl", "url": halting_site.url}).id
            until(lambda: "/0" in halting_site.requests or "/1" in halting_site.requests)
            folder.kill()
            halting_site.go.set()
            assert bare.wait(job_id).progress.done == 13
            assert code_of(bare, halting_site.url) == "blocked_address"


def test_a_job_that_kept_no_settings_is_not_resumed_under_ones_that_would_fail_it(tmp_path):
    with Client(Settings(home=tmp_path, autostart=False)) as client:
        job_id = client.submit({"kind": "crawl", "url": "http://127.0.0.1:9/"}).id
        with client._database.write() as connection:
            connection.execute(jobs.update().values(settings_id=None, pool="of-a-release"))
    with Client(Settings(home=tmp_path)) as client:
        job = client.wait(job_id, 0)
    assert job.state == "queued" and "FETCHYARD_ALLOW_PRIVATE" in job.warnings[-1]
