"""A crawl's frontier: which discovered URLs become steps, and why the others do not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.store.crawl import changes
from fetchyard.store.db import bulk
from fetchyard.store.db.tables import skipped_links
from fetchyard.store.engine.open_job import OpenJob
from fetchyard.work import Lane, NewStep, Step

COLUMNS = ("landed_key", "identity", "is_canonical", "change")
_MOST_CAPPED_LINKS_AT_ONCE = 5000


@dataclass
class Discovery:
    """What one step of a crawl found."""

    pages: list[NewStep] = field(default_factory=list)
    """Admitted while the cap has room."""
    sources: list[NewStep] = field(default_factory=list)
    """Steps that find more pages, such as sitemaps."""
    refused: list[tuple[NewStep, FetchyardError]] = field(default_factory=list)
    """Pages in scope that may not be requested. They are skipped items, and do not count against the cap."""
    skipped_links: dict[str, str] = field(default_factory=dict)
    """URL and reason."""
    only_counted: Counter[str] = field(default_factory=Counter)
    """The reasons of further skipped links, too many to keep."""
    list_cost: int = 0
    scope: dict[str, Any] | None = None
    scope_key: str | None = None
    """Set by the start page, once its redirects are known. Crawls with one key are compared with each other."""
    landed_url: str | None = None
    identity: str | None = None
    is_canonical: bool | None = None


def land(job: OpenJob, step: Step, found: Discovery, row: dict[str, Any]) -> dict[str, Any]:
    """Settle where a page's redirects ended, and give the columns that this changes."""
    if found.scope:
        job.row.scope_key = found.scope_key
        job.row.context = {**job.row.context, "scope": found.scope, "earlier": changes.earlier_crawls(job)}
    if not found.landed_url:
        return {}
    key = urls.digest(found.landed_url)
    if key != step.key:
        if job.states([key]):
            message = f"It redirects to {found.landed_url}, which this crawl has under that address."
            return {"state": "skipped", "result": None, "error_code": "duplicate", "error_message": message}
        # This stands in for the target, so that a link to it is not fetched again.
        marker = NewStep(key, "crawl", Lane.FETCH_BULK, {"url": found.landed_url})
        job.add_ended(marker, "done", snapshot_id=row["snapshot_id"])
    return {"landed_key": key, "identity": found.identity, "is_canonical": found.is_canonical}


def extend(job: OpenJob, discoveries: Sequence[Discovery]) -> None:
    if not discoveries:
        return
    pages: dict[str, NewStep] = {}
    for found in discoveries:
        for page in found.pages:
            pages.setdefault(page.key, page)
    sources = {source.key: source for found in discoveries for source in found.sources}
    refused = {step.key: (step, error) for found in discoveries for step, error in found.refused}
    skipped = {url: reason for found in discoveries for url, reason in found.skipped_links.items()}
    known = job.states([*pages, *sources, *refused])

    new_pages = [page for key, page in pages.items() if key not in known and key not in refused]
    room = max(0, job.row.context["max_pages"] - job.row.admitted)
    admitted, over = new_pages[:room], new_pages[room:]
    job.row.admitted += len(admitted)
    if over:
        job.row.context = {**job.row.context, "capped": True}
        skipped |= {page.payload["url"]: "max_pages" for page in over[:_MOST_CAPPED_LINKS_AT_ONCE]}
    _count(job, discoveries, len(over[_MOST_CAPPED_LINKS_AT_ONCE:]))
    for key, source in sources.items():
        if key not in known and not job.row.context.get("capped"):
            job.add(source)
    for page in admitted:
        job.add(page)
    for key, (step, error) in refused.items():
        if key not in known:
            job.add_ended(step, "skipped", error=error)
    rows = [{"job_id": job.row.id, "key": urls.digest(url), "url": url, "reason": why} for url, why in skipped.items()]
    bulk.insert(job.connection, skipped_links, rows, "skip")


def _count(job: OpenJob, discoveries: Sequence[Discovery], over_the_cap: int) -> None:
    """Add up what the lists cost, and the skipped links that are too many to keep."""
    cost = sum(found.list_cost for found in discoveries)
    if cost or over_the_cap:
        context = job.row.context
        counted = Counter(context.get("only_counted")) + Counter(max_pages=over_the_cap)
        counted = sum((found.only_counted for found in discoveries), counted)
        job.row.context = {**context, "list_cost": context.get("list_cost", 0) + cost, "only_counted": counted}
