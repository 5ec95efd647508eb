"""No Docker engine is needed: Compose resolves the files, and their commands then run as plain processes."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from fetchyard.settings import Settings, variable_name
from tests.operations.outside import Nats, connect, listening, scrape
from tests.support.deployment import COMMAND, Deployment
from tests.support.programs import require
from tests.support.servers import free_port, until
from tests.support.site import page

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "compose/Dockerfile").read_text()
RUNGS = re.findall(r"^#?COMPOSE_FILE=(.*)", (ROOT / "compose/.env.example").read_text(), re.MULTILINE)
WITH_FLOWER = f"{RUNGS[-1]}:compose.flower.yaml"
WORKERS = ("fetch-worker", "research-worker")
OURS = ("migrate", "api", *WORKERS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout") / "compose"
    shutil.copytree(ROOT / "compose", copy, ignore=shutil.ignore_patterns(".env", "zim", "*.dump"))
    subprocess.run([copy / "new-env"], check=True, capture_output=True)
    return copy


@pytest.fixture(scope="module")
def rungs(folder):
    """The three rungs, and then the top one with Flower."""
    with ThreadPoolExecutor() as pool:
        resolved = list(pool.map(lambda rung: config(folder, rung), [*RUNGS, WITH_FLOWER]))
    assert [each.stderr for each in resolved] == [""] * 4
    return [yaml.safe_load(each.stdout) for each in resolved]


def config(folder, rung, **variables):
    program = require(shutil.which("docker-compose"), "docker-compose")
    environment = {"PATH": "/usr/bin:/bin", "COMPOSE_FILE": rung, **variables}
    return subprocess.run([program, "config"], cwd=folder, env=environment, capture_output=True, text=True)


def test_each_rung_adds_to_the_last(rungs):
    first, second, third, with_flower = (set(rung["services"]) for rung in rungs)
    assert first == second == {*OURS, "postgres", "redis", "searxng"}
    assert third - second == {"ollama", "ollama-pull", "kiwix", "nats", "solver"}
    assert with_flower - third == {"flower"}
    for name in WORKERS:
        assert [rung["services"][name]["build"]["target"] for rung in rungs[:3]] == ["core", "full", "full"]
    assert "json" in yaml.safe_load((ROOT / "compose/searxng.yml").read_text())["search"]["formats"]


def test_every_rung_is_safe_to_start_and_to_scale(rungs):
    for rung in rungs:
        services = rung["services"]
        flower = {"flower"} & services.keys()
        published = {name: service["ports"] for name, service in services.items() if "ports" in service}
        assert published.keys() == {"api", *flower}
        for [port] in published.values():
            # Compose 1 keeps the short form.
            assert (port["host_ip"] if isinstance(port, dict) else port.split(":")[0]) == "127.0.0.1"
        for name in ("api", *WORKERS):
            assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        assert not any("container_name" in service for service in services.values())
        assert "postgres" in rung["volumes"]
        assert "/var/lib/postgresql/data" in str(services["postgres"]["volumes"])
        assert {name for name in services if "store" in services[name].get("networks", ())} == {
            *OURS,
            *flower,
            "postgres",
            "redis",
        }


def test_the_files_set_only_settings_that_exist(rungs, folder):
    known = set(map(variable_name, Settings.model_fields))
    for_compose = {"COMPOSE_FILE", "COMPOSE_PROJECT_NAME", "API_PORT", "FLOWER_PORT", "KIWIX_ZIM_DIR"}
    for_others = {"POSTGRES_PASSWORD", "REDIS_PASSWORD", "SEARXNG_SECRET", "FLOWER_PASSWORD"}
    named = {name for service in OURS for name in rungs[-1]["services"][service]["environment"]}
    named |= set(re.findall(r"^#?(\w+)=", (folder / ".env").read_text(), re.MULTILINE))
    assert named - known == for_compose | for_others


def test_secrets_have_no_default(folder):
    secrets = re.findall(r"^(\w+)=$", (folder / ".env.example").read_text(), re.MULTILINE)
    files = "".join(file.read_text() for file in folder.glob("compose*.yaml"))
    assert len(secrets) == 6
    assert all(set(re.findall(rf"\$\{{{name}(..)", files)) == {":?"} for name in secrets)
    refused = config(folder, RUNGS[0], POSTGRES_PASSWORD="")
    assert refused.returncode
    assert "new-env" in refused.stderr
    written = (folder / ".env").read_text()
    assert len(set(re.findall(r"=([0-9a-f]{48})$", written, re.MULTILINE))) == 6
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    assert subprocess.run([folder / "new-env"], capture_output=True).returncode == 1
    assert (folder / ".env").read_text() == written


def test_flower_needs_its_password_and_nothing_else_does(folder):
    refused = config(folder, WITH_FLOWER, FLOWER_PASSWORD="")
    assert refused.returncode
    assert "set FLOWER_PASSWORD" in refused.stderr
    assert config(folder, RUNGS[-1], FLOWER_PASSWORD="").returncode == 0


def test_no_image_runs_as_root():
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE, re.MULTILINE | re.DOTALL))
    assert [stages[name].split()[-2:] for name in ("core", "full")] == [["USER", "10001"]] * 2


def test_the_top_rung_runs_as_plain_processes(rungs, postgres, make_site, tmp_path):
    services = rungs[-1]["services"]
    site = make_site({"/": page("Home", *(f"/{n}" for n in range(9))), "*": lambda request: page(request.path)})
    found = {"results": [{"url": f"{site.url}/1", "title": "One", "content": "The first page."}]}
    searxng = make_site({"/search": (200, {"Content-Type": "application/json"}, json.dumps(found))})
    redis_port, api_port, flower_port, database = free_port(), free_port(), free_port(), postgres.new_database()
    with contextlib.ExitStack() as stack:
        nats = stack.enter_context(contextlib.closing(Nats(*services["nats"]["command"][1:])))
        settings = services["api"]["environment"]
        nats.subscribe(user=settings["NATS_USER"], password=settings["NATS_PASSWORD"])
        # What Docker's network and image would supply. Ollama, Kiwix and the solver are down.
        places = {
            "postgres:5432/fetchyard": database.partition("@")[2],
            "redis:6379": f"127.0.0.1:{redis_port}",
            "searxng:8080": searxng.url.removeprefix("http://"),
            "nats:4222": f"127.0.0.1:{nats.port}",
            **{place: f"127.0.0.1:{free_port()}" for place in ("ollama:11434", "kiwix:8080", "solver:8191")},
            "0.0.0.0": "127.0.0.1",
            "8000": str(api_port),
            "5555": str(flower_port),
            "celery": str(Path(sys.executable).with_name("celery")),
            "python": sys.executable,
            "/opt/fetchyard/healthcheck.py": str(ROOT / "compose/healthcheck.py"),
        }

        def here(text):
            return re.sub(
                rf"(?:^|(?<=[@/=]))(?:{'|'.join(map(re.escape, places))})(?!\w)", lambda m: places[m[0]], text
            )

        def container(name):
            variables = {key: here(value) for key, value in services[name]["environment"].items()}
            sparing = {"FETCHYARD_WORKER_PROCESSES": 1, "FETCHYARD_RERANKER_MODEL": "off"}
            return stack.enter_context(Deployment(tmp_path / name, **variables | sparing))

        def is_healthy(deployment, test):
            return not subprocess.run(list(map(here, test)), env=deployment.environment, capture_output=True).returncode

        migrate, api, fetch, research, flower = map(container, (*OURS, "flower"))
        command = {name: list(map(here, services[name]["command"])) for name in OURS}
        api_check = json.loads(re.search(r"^HEALTHCHECK.*?CMD (.*?)$", DOCKERFILE, re.MULTILINE | re.DOTALL)[1])
        fetch_check, research_check, flower_check = (
            services[name]["healthcheck"]["test"][1:] for name in (*WORKERS, "flower")
        )

        migrate.spawn(*services["redis"]["command"], "--bind", "127.0.0.1", "--port", str(redis_port))
        until(lambda: listening(redis_port))
        assert migrate.run(*command["migrate"]).returncode == 0
        with psycopg.connect(database) as connection:
            assert connection.execute("SELECT count(*) FROM jobs").fetchone() == (0,)
        assert not is_healthy(api, api_check)
        api.spawn(COMMAND, *command["api"])
        flower.spawn(*map(here, services["flower"]["entrypoint"] + services["flower"]["command"]))
        for _ in range(2):
            fetch.spawn(COMMAND, *command["fetch-worker"])
        until(lambda: len(api.client.workers()) == 2, 150)
        assert is_healthy(fetch, fetch_check)
        assert not is_healthy(research, research_check)
        research.spawn(COMMAND, *command["research-worker"])
        until(lambda: listening(api_port) and listening(flower_port), 150)
        http = stack.enter_context(connect(api_port, settings["FETCHYARD_API_TOKEN"]))
        until(lambda: http.get("/health").json()["workers"] == 3, 150)
        assert http.get("/health").json()["status"] == "ok"
        assert is_healthy(api, api_check)
        assert is_healthy(research, research_check)
        assert is_healthy(flower, flower_check)
        assert http.get("/v1/jobs", headers={"Host": "api:8000"}).status_code == 200
        assert http.get("/v1/jobs", headers={"Authorization": ""}).status_code == 401

        def run(**request):
            job = http.post("/v1/jobs?wait=100", json=request).json()
            assert job["state"] == "succeeded", job
            return job

        crawl = run(kind="crawl", url=site.url, max_pages=20)
        assert crawl["progress"]["done"] == 10
        for cached in (False, True):
            result = run(kind="search", query="first page")["result"]
            assert (result["results"][0]["title"], result["cached"]) == ("One", cached)
        until(lambda: "fetchyard.job.succeeded" in dict(nats.about(crawl["id"])))
        counted = {"tier_attempts_total ok http": 10, "workers fetch": 2}
        counted |= {"cache_requests_total search hit": 1, "cache_requests_total search miss": 1}
        until(lambda: counted.items() <= scrape(http).items(), 20)

        tasks, login = f"http://127.0.0.1:{flower_port}/api/tasks", flower.variables["FLOWER_BASIC_AUTH"].split(":")
        assert httpx.get(tasks, trust_env=False).status_code == 401

        def flower_shows_the_crawl():
            shown = httpx.get(tasks, auth=tuple(login), trust_env=False).json().values()
            return any(task["name"] == "fetchyard.crawl" and crawl["id"] in task["args"] for task in shown)

        until(flower_shows_the_crawl)
        assert "FETCHYARD_DATABASE_URL" not in flower.variables

        migrate.kill()
        until(lambda: "redis" in fetch.log.lower(), what="Celery to miss Redis")
        passwords = re.findall(r"[0-9a-f]{48}", str(settings))
        assert [word for word in passwords if word in api.log + fetch.log + research.log + flower.log] == []
        assert all(json.loads(line)["level"] for line in fetch.log.splitlines())
