"""A job outlives the call and the client that started it, in both deployments."""

import threading

from tests.mcp.clients import connect, stdio
from tests.support.site import page


def test_a_second_client_collects_the_crawl_that_the_first_left(running, make_site):
    released = threading.Event()
    tides = page("Tides", text="Spring tides follow the new moon and the full moon by about two days.")
    site = make_site({"/": page("Home", "/tides"), "/tides": lambda _: released.wait(60) and tides})

    with connect(stdio(running, FETCHYARD_MCP_WAIT_SECONDS=0.5), mode="legacy") as first:
        started = first.once("crawl_site", url=site.url)
    job_id = started.data["job_id"]
    assert started.data["state"] in ("queued", "running")
    assert started.next == f'get_job(job_id="{job_id}")'
    released.set()

    with connect(stdio(running)) as second:
        collected = second.ok("get_job", job_id=job_id)
        assert [item["title"] for item in collected.data["items"]] == ["Home", "Tides"]
        assert f"{site.url}/tides Tides" in collected.untrusted

        best = second.ok("search", query="When are spring tides?", job_id=job_id).data["results"][0]
        assert "two days" in second.ok("fetch_url", url=f"ref:{best['ref']}").untrusted
        assert "had already succeeded" in second.ok("cancel_job", job_id=job_id).text
    assert site.requests.count("/tides") == 1
