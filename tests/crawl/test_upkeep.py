"""Crawls whose sources fail for a while, and the space that deleting one frees."""

import secrets

import pytest

from tests.fetching.helpers import as_json
from tests.support.deployment import Deployment
from tests.support.site import Site, page


@pytest.fixture(scope="module")
def mapping(tmp_path_factory):
    """An embedded deployment with a stand-in for Firecrawl, which is `mapping.firecrawl`."""
    with Site({"/v2/map": as_json({"links": []})}) as firecrawl:
        variables = {"FIRECRAWL_URL": firecrawl.url, "FIRECRAWL_API_VERSION": "v2", "FETCHYARD_TIERS": "http,firecrawl"}
        with Deployment(tmp_path_factory.mktemp("home"), FETCHYARD_WORKER_PROCESSES=1, **variables) as deployment:
            deployment.firecrawl = firecrawl
            deployment.start()
            yield deployment


def test_deleting_a_job_shrinks_sqlite(mapping, make_site):
    def size():
        return sum(file.stat().st_size for file in mapping.home.glob("fetchyard.db*"))

    def noise():
        return " ".join(secrets.token_hex(4) for _ in range(5000))

    site = make_site({"/": page("Home", *range(20)), **{f"/{n}": page(n, text=noise()) for n in range(20)}})
    result = mapping.client.crawl(site.url)
    with mapping.client._database.read() as connection:  # Or emptying the log would pass for shrinking.
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    before = size()
    assert "and 21 snapshots" in mapping.run("jobs", "delete", result.job_id).stdout
    assert size() < before - 400_000


def test_firecrawls_map_adds_pages(mapping, make_site):
    site = make_site({"/docs/": page("Docs"), "/docs/unlinked": page("Unlinked"), "/shop": page("Shop")})
    links = [{"url": site.url + path} for path in ("/docs/", "/docs/unlinked", "/shop")]
    mapping.firecrawl.routes["/v2/map"] = as_json({"success": True, "links": links})
    result = mapping.client.crawl(f"{site.url}/docs/")
    assert [item.title for item in mapping.client.export(result.job_id)] == ["Docs", "Unlinked"]
    assert (result.not_followed, result.warnings) == ({"out_of_scope": 1}, [])


@pytest.mark.parametrize("status", [402, 503])
def test_a_failed_map_warns(mapping, make_site, status):
    site = make_site({"/": page("Home", "/a"), "/a": page("A")})
    mapping.firecrawl.routes["/v2/map"] = as_json({"success": False, "error": "no"}, status)
    result = mapping.client.crawl(site.url)
    (warning,) = result.warnings
    assert warning.startswith("Pages may be missing: Firecrawl's map of")
    assert f"Firecrawl answered {status}" in warning
    assert (result.done, result.failed) == (2, 0)


@pytest.mark.parametrize("failures", [2, 3])
def test_a_crawl_goes_on_once_robots_txt_recovers(running, make_site, failures):
    """A job has three tries. After those it is for `retry`, and the failure must not be remembered."""
    answers = iter([(503, {}, "")] * failures + [(200, {}, "User-agent: *\nDisallow: /barred")])
    site = make_site({"/robots.txt": lambda _: next(answers), "/": page("Home", "/a", "/barred"), "/a": page("A")})
    job = running.client.wait(running.client.submit({"kind": "crawl", "url": site.url}).id, 60)
    if failures == 3:
        assert "robots.txt answered 503" in job.error.message
        job = running.client.wait(running.client.retry(job.id).id, 60)
    assert (job.state, job.result.done, job.result.failed, job.result.skipped) == ("succeeded", 2, 0, 1)
    assert site.requests[: failures + 2] == ["/robots.txt"] * (failures + 1) + ["/"]
    assert "/barred" not in site.requests
