"""A fetch: one page as markdown."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from fetchyard import urls
from fetchyard.kinds.base import Kind, ReadSnapshots
from fetchyard.results import Attempt, BaseResult
from fetchyard.specs import Spec, Text, Url
from fetchyard.work import ItemPayload, Lane, NewStep

_AFTER_AWAITED_PAGES = 1


class FetchSpec(Spec):
    """Read one page as markdown."""

    kind: Literal["fetch"] = "fetch"
    url: Url
    fresh: bool = Field(False, description="Ignore the stored page.")
    target_selector: Text | None = Field(None, description="Keep only what this CSS selector matches.")
    wait_for_selector: Text | None = Field(None, description="Render in the browser until this CSS selector matches.")
    whole_page: bool = Field(False, description="Keep navigation and all else.")
    archive: bool = Field(False, description="Read the Wayback Machine's copy.")
    screenshot: bool = False
    timeout_seconds: float | None = Field(None, gt=0, le=300)
    domain_profile: Text | None = None


class FetchResult(BaseResult):
    url: str
    final_url: str
    title: str
    byline: str | None = None
    published: str | None = None
    language: str | None = None
    markdown: str
    tier: str
    cached: bool
    no_store: bool = False
    """The site forbade reusing this copy, so the next fetch reads the page again."""
    fetched_at: datetime
    archived_at: datetime | None = None
    has_screenshot: bool = False
    snapshot_id: str
    attempts: list[Attempt]


def page_key(spec: FetchSpec) -> str:
    """Names a stored page. Whatever changes its text is part of the key."""
    options = (spec.target_selector, spec.wait_for_selector, spec.whole_page, spec.archive)
    return urls.digest(urls.normalize(spec.url), *(options if any(options) else ()))


def fetch_step(spec: FetchSpec, *, bulk: bool) -> NewStep:
    """A step that reads one page. Its key is the page's, so a job reads each page once."""
    key = page_key(spec)
    lane = Lane.FETCH_BULK if bulk else Lane.FETCH
    payload = ItemPayload(spec=spec.model_dump(exclude_defaults=True))
    return NewStep(key, "fetch", lane, payload, host=urls.host_and_port(spec.url), resource=key)


class Fetch(Kind[FetchSpec]):
    name, spec, result = "fetch", FetchSpec, FetchResult

    def label(self, spec: FetchSpec) -> str:
        return spec.url

    def step(self, key: str, spec: FetchSpec, payload: ItemPayload, *, bulk: bool) -> NewStep:
        page = fetch_step(spec, bulk=bulk)
        return replace(page, key=key, payload=payload, is_item=True, priority=_AFTER_AWAITED_PAGES)

    def read_result(self, stored: dict[str, Any], request: Mapping[str, Any], snapshots: ReadSnapshots) -> FetchResult:
        [snapshot] = snapshots([stored["snapshot_id"]]).values()
        return FetchResult.model_validate({**vars(snapshot), "cached": False, **stored})


KIND = Fetch()
