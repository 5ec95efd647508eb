"""What is reported as on, unverified or off, and the commands `doctor` and `domains`."""

import json
import time

import pytest
import typer
from typer.testing import CliRunner

from fetchyard.settings import Settings
from fetchyard.status import Capability
from fetchyard.store.stats import domains
from fetchyard.work import Sighting, Tally
from fetchyard_cli.doctor import doctor
from fetchyard_cli.domains import show_domains
from fetchyard_worker.fetching.capabilities import capabilities, diagnose
from fetchyard_worker.fetching.tiers.chromium.locate import find_chromium
from fetchyard_worker.fetching.tiers.lineup import chosen_tiers
from fetchyard_worker.research import status as research
from tests.fetching.helpers import as_json
from tests.support.servers import free_port

SERVICES = {"firecrawl": "FIRECRAWL_URL", "browser": "CRAWL4AI_URL", "solver": "SOLVER_URL", "kiwix": "KIWIX_URL",
            "hister": "HISTER_URL"}  # fmt: skip


def by_name(parts):
    return {part.name: part for part in parts}


def services_at(url, **settings):
    addresses = {name.lower(): url for name in SERVICES.values()}
    return Settings(**addresses, solver_enabled=True, github_token=None, **settings)


@pytest.fixture
def run(fetcher, monkeypatch):
    monkeypatch.setenv("FETCHYARD_HOME", str(fetcher.settings.home))
    monkeypatch.setenv("FETCHYARD_TIERS", "http")
    app = typer.Typer()
    app.command("doctor")(doctor)
    app.command("domains")(show_domains)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_capabilities_follow_the_settings():
    parts = by_name(
        capabilities(Settings(tiers="http,firecrawl,solver", firecrawl_url="http://a", solver_url="http://b"))
    )
    states = {name: parts[name].state for name in ("http", "firecrawl", "solver", "browser", "kiwix")}
    assert states == {"http": "on", "firecrawl": "unverified", "solver": "off", "browser": "off", "kiwix": "off"}
    assert "SOLVER_ENABLED" in parts["solver"].detail
    assert "FETCHYARD_TIERS" in parts["browser"].detail
    assert [tier.name for tier in chosen_tiers(Settings(tiers="browser,github,http"))] == ["browser", "github", "http"]


def test_playwrights_own_chromium_is_found(tmp_path, monkeypatch):
    program = tmp_path / "chromium-1200/chrome-linux64/chrome"
    program.parent.mkdir(parents=True)
    program.touch()
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert find_chromium(Settings()) == str(program)
    assert by_name(diagnose(Settings(browser_path=tmp_path / "none")))["browser"].state == "failing"


def test_each_service_is_tried(make_site):
    def keyed(status):
        return lambda request: as_json({}, status if request.headers["Authorization"] == "Bearer key" else 401)

    catalog = '<feed xmlns="x"><entry><name>a</name><link type="text/html" href="/a_2024"/></entry></feed>'
    routes = {
        "/v1/scrape": keyed(400),
        "/crawl/stream": keyed(422),
        "/": as_json({}),
        "/catalog/v2/entries": (200, {}, catalog),
    }
    url = make_site(routes).url
    working = by_name(diagnose(services_at(url, firecrawl_api_key="key", crawl4ai_api_token="key")))
    assert {working[name].state for name in SERVICES} == {"on"}
    refused = by_name(diagnose(services_at(url)))
    assert "FIRECRAWL_API_KEY" in refused["firecrawl"].detail
    assert "CRAWL4AI_API_TOKEN" in refused["browser"].detail
    down = by_name(diagnose(services_at(f"http://127.0.0.1:{free_port()}")))
    for name in SERVICES:
        assert down[name].state == "failing"
        assert SERVICES[name] in down[name].detail


def test_doctor_names_the_cure_and_fails(run, monkeypatch):
    monkeypatch.setattr(research, "diagnose", lambda _: [Capability(name="reranker", state="on")])
    healthy = run("doctor", "--json")
    assert healthy.exit_code == 0
    assert {"database", "broker", "workers", "http", "reranker"} < {
        part["name"] for part in json.loads(healthy.stdout)["items"]
    }
    monkeypatch.setenv("KIWIX_URL", f"http://me:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setenv("FETCHYARD_AUTOSTART", "false")
    ailing = run("doctor")
    assert ailing.exit_code == 1
    assert "To mend: workers, kiwix." in ailing.stderr
    assert "KIWIX_URL" in ailing.stdout and "hunter2" not in ailing.output


def test_domains(run, fetcher):
    assert "no statistics yet" in run("domains").stderr
    tallies = [Tally("a.org", "http", outcome, 0.02) for outcome in ("ok", "ok", "ok", "failed")]
    tallies += [Sighting("a.org", "robots.txt", True), Sighting("b.org", "search", True)]
    fetcher.database.transact(lambda connection: domains.record(connection, tallies, time.time()))
    assert run("domains").stdout.splitlines()[1].split() == ["a.org", "http", "4", "3", "1", "75%", "20", "ms", "0"]
    assert "robots.txt: found" in run("domains", "a.org").stdout
    assert json.loads(run("domains", "b.org", "--json").stdout)["search_appearances"] == 1
    assert json.loads(run("domains", "--json", "--limit", "1").stdout)["next"] == "a.org"
    assert run("domains", "c.org").exit_code == 1
