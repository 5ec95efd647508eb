"""The site behind the released stores, and how they are read. Both the release and the current code run this."""

from tests.support.site import page, redirect

HOST = "manual.test"
SITE = f"http://{HOST}"
# Their stored keys depend on every rule of URL normalization.
ODD_PATHS = ["/odd/café menu?b=2&a=1", "/odd/%7euser/./x/../a%2fb?q=a+b%20c&utm_source=x#part", "/odd/a//b;v=1?"]
LATE_PATHS = ["/blog/late", "/news/late", "/late/row", "/late/question", "/late/summary"]
"""These had not answered yet when the release was killed."""


def variables(proxy_url):
    """The site is its own proxy, so stored addresses do not name the port that it happens to have."""
    return {
        "FETCHYARD_HTTP_PROXY": proxy_url,
        "FETCHYARD_NO_PROXY": "localhost",
        "FETCHYARD_PROXY_RESOLVES": "true",
        "FETCHYARD_ONLY_HOSTS": HOST,
        "FETCHYARD_HOST_DELAY_SECONDS": 0,
        "FETCHYARD_HOST_CONCURRENCY": 16,
        "FETCHYARD_WORKER_PROCESSES": 1,
        "FETCHYARD_RERANKER_MODEL": "off",
        "FETCHYARD_FETCH_CACHE_TTL_SECONDS": 7 * 86_400,
    }


def routes(*, edited):
    def with_etag(request):
        if request.headers.get("If-None-Match") == '"v1"':
            return 304, {"ETag": '"v1"'}, b""
        text = "A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written."
        return 200, {"ETag": '"v1"', "Content-Type": "text/html; charset=utf-8"}, page("Governor", text=text)

    last, hours = ("valves", 300) if edited else ("belts", 500)
    return {
        "/robots.txt": (200, {"Content-Type": "text/plain"}, "User-agent: *\nDisallow: /docs/private\n"),
        "/docs/": page("Manual", "governor", "bearings", last, "private", "/outside"),
        "/docs/governor": with_etag,
        "/docs/bearings": page("Bearings", text=f"The bearings must be greased every {hours} hours of running."),
        f"/docs/{last}": page(last.title()),
        "/moved": redirect("/single"),
        "/single": page("Single", text="The sluice gate is opened by a hand wheel beside the weir."),
        "/row": page("Row"),
        "/blog/": page("Blog", "early", "late"),
        "/blog/early": page("Early post"),
        "/blog/late": page("Late post", "early", "last"),
        "/blog/last": page("Last post", "/blog/"),
        "/news/": page("News", "late"),
        "/news/late": page("Late news", "last"),
        "/news/last": page("Last news"),
        "/late/row": page("Late row"),
        "/late/question": page("Penstock", text="The penstock is inspected every spring, after the thaw."),
        "/late/summary": page("Tailrace", text="The tailrace returns the water to the river below the mill."),
        "*": lambda request: page("Odd") if "/odd/" in request.path else (404, {}, "no such page"),
    }


def read_back(client):
    """All that the public client shows of a store, as JSON values."""
    jobs, snapshot_ids = {}, set()
    for listed in client.jobs().items:
        job, items = client.job(listed.id), list(client.export(listed.id, state=None))
        snapshot_ids |= {item.snapshot_id for item in items if item.snapshot_id}
        changed = [item for item in items if item.change == "changed"]
        jobs[job.id] = {
            # The warnings of an unfinished job are about its workers, not about what is stored.
            "job": job.model_dump(mode="json", exclude=set() if job.finished else {"warnings"}),
            "items": _plain(items),
            "skipped_links": _plain(client.skipped_links(job.id).items),
            "diffs": {item.url: client.diff(job.id, item.snapshot_id) for item in changed},
        }
    return {
        "order": list(jobs),
        "jobs": jobs,
        "snapshots": _plain(map(client.snapshot, sorted(snapshot_ids))),
        "domains": _plain(client.domains().items),
        "domain_totals": client.domain_totals().model_dump(mode="json"),
    }


def _plain(models):
    return [model.model_dump(mode="json") for model in models]
