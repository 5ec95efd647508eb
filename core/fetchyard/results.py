"""What jobs give back."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

JobKind = Literal["fetch", "crawl", "search", "summarize", "batch"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ItemState = Literal["queued", "running", "done", "failed", "skipped", "cancelled"]
Change = Literal["new", "changed", "unchanged", "removed"]


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class Error(Model):
    code: str
    message: str


class Progress(Model):
    total: int = 0
    done: int = 0
    failed: int = 0
    skipped: int = 0
    cancelled: int = 0


class Attempt(Model):
    """One tier's try at a page, or why it was passed over."""

    tier: str
    outcome: Literal["ok", "not_modified", "failed", "miss", "skipped"]
    reason: str | None = None
    seconds: float = 0


class Snapshot(Model):
    """A page as it was at one time. It never changes, so citations into it stay true."""

    id: str
    url: str
    final_url: str
    title: str
    byline: str | None = None
    published: str | None = None
    language: str | None = None
    markdown: str
    tier: str
    fetched_at: datetime
    archived_at: datetime | None = None
    has_screenshot: bool = False
    attempts: list[Attempt] = []
    warnings: list[str] = []


class _Result(Model):
    job_id: str = ""
    warnings: list[str] = []


class FetchResult(_Result):
    url: str
    final_url: str
    title: str
    byline: str | None = None
    published: str | None = None
    language: str | None = None
    markdown: str
    tier: str
    cached: bool
    fetched_at: datetime
    archived_at: datetime | None = None
    has_screenshot: bool = False
    snapshot_id: str
    attempts: list[Attempt]


class Changes(Model):
    """Against earlier crawls of the same scope, the latest of which is `previous_job_id`. Without, all are new."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    previous_job_id: str | None = None


class CrawlResult(_Result, Progress):
    scope: str
    stopped_by: Literal["complete", "max_pages", "max_depth", "cancelled"]
    not_followed: dict[str, int]
    changes: Changes


class BatchResult(_Result, Progress):
    pass


class Passage(Model):
    """`text` is exactly `markdown[start:end]` of the snapshot."""

    text: str
    snapshot_id: str
    start: int
    end: int
    heading: str = ""
    fenced: str | None = None
    """Where the passage cuts a block of code, `text` with the fences put back, for showing."""


class SearchHit(Model):
    url: str
    title: str
    score: float
    relevance: float | None = None
    """The reranker's own score, from 0 to 1, which `min_score` bounds."""
    snippet: str
    ref: int
    published: str | None = None
    engines: list[str] = []
    snapshot_id: str | None = None
    passages: list[Passage] = []
    markdown: str | None = None
    error: Error | None = None


class DirectAnswer(Model):
    answer: str
    url: str | None = None


class Infobox(Model):
    title: str
    content: str = ""
    url: str | None = None
    attributes: dict[str, str] = {}


class SearchResult(_Result):
    results: list[SearchHit]
    ranker: str
    queries: list[str] = []
    cached: bool = False
    answers: list[DirectAnswer] = []
    infoboxes: list[Infobox] = []
    corrections: list[str] = []
    suggestions: list[str] = []


class Citation(Model):
    """`quote` is exactly `markdown[start:end]` of the snapshot."""

    n: int
    url: str
    title: str
    snapshot_id: str
    start: int
    end: int
    quote: str
    heading: str = ""


class SummaryResult(_Result):
    answer: str
    mode: Literal["llm", "extractive", "none"]
    citations: list[Citation] = []
    unsupported: list[str] = []
    sources: list[Citation] = []
    ranker: str = "bm25"
    model: str | None = None


Result = FetchResult | CrawlResult | SearchResult | SummaryResult | BatchResult


class Job(Model):
    id: str
    kind: JobKind
    state: JobState
    label: str
    progress: Progress
    result: Result | None = None
    error: Error | None = None
    warnings: list[str] = []
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Item(Model):
    """A page of a crawl, or a row of a batch."""

    kind: JobKind
    url: str | None = None
    input: str | None = None
    state: ItemState
    error: Error | None = None
    title: str | None = None
    snippet: str | None = None
    snapshot_id: str | None = None
    change: Change | None = None
    line: int | None = None
    columns: dict[str, Any] | None = None
    result: Result | None = None


class SkippedLink(Model):
    """A URL that a crawl saw and did not request."""

    url: str
    reason: str


_Entry = TypeVar("_Entry")


class Listing(Model, Generic[_Entry]):
    """One page of a list. `next` is the cursor of the following page."""

    items: list[_Entry]
    next: str | None = None


class Capability(Model):
    name: str
    state: Literal["on", "unverified", "off"]
    detail: str = ""


class Worker(Model):
    id: str
    role: str
    on_demand: bool
    started_at: datetime
    seen_at: datetime
    capabilities: list[Capability]


class Health(Model):
    status: Literal["ok", "degraded", "down"]
    database: Literal["ok", "unreachable"]
    broker: Literal["ok", "unreachable"]
    workers: int


class Pruned(Model):
    """How many were deleted."""

    jobs: int = 0
    snapshots: int = 0
