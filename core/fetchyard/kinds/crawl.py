"""A crawl: every page under a start URL."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from fetchyard import urls
from fetchyard.results import BaseResult, Model, Progress
from fetchyard.specs import Spec, Texts, Url
from fetchyard.work import Lane, NewStep


def _rooted(path: str) -> str:
    return "/" + path.removeprefix("/")


_Path = Annotated[str, Field(min_length=1), AfterValidator(_rooted)]


class CrawlSpec(Spec):
    """Store every page under a start URL."""

    kind: Literal["crawl"] = "crawl"
    url: Url
    max_pages: int = Field(100, ge=1)
    max_depth: int | None = Field(None, ge=0, le=10_000, description="Link hops; a sitemap's pages are two away.")
    include_path: _Path | None = Field(None, description='Stay under this path; "/" is the whole site.')
    exclude_path: _Path | None = None
    include: Texts = Field([], description="Globs over path and query; a page must match one.")
    exclude: Texts = []
    same_domain_only: bool = True
    fresh: bool = Field(False, description="Send no conditional requests.")


class Changes(Model):
    """Against earlier crawls of the same scope, the latest of which is `previous_job_id`. Without, all are new."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    previous_job_id: str | None = None


class CrawlResult(BaseResult, Progress):
    scope: str
    stopped_by: Literal["complete", "max_pages", "max_depth", "cancelled"]
    not_followed: dict[str, int]
    changes: Changes


def crawl_step(url: str, *, depth: int, held: bool = False, **payload: Any) -> NewStep:
    """A crawl's step for a normalized URL. Shallow pages run first, so no deep branch starves the rest."""
    key = urls.digest(url)
    payload = {"url": url, "depth": depth, **payload}
    host = urls.host_and_port(url)
    return NewStep(key, "crawl", Lane.FETCH_BULK, payload, host, key, is_item=True, priority=depth, held=held)
