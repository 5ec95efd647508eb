"""Requests. Every door validates with these, so they all accept and refuse the same things."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from fetchyard import urls
from fetchyard.failures import FetchyardError, invalid

# A bare "#/" is the app's first page. What follows a "?" may be a secret.
_ROUTE = re.compile(r"[^#]*(#(?:!/?|/)(?:[^/?\s][^?\s]{0,79}|(?=\?.)))")


def _web_address(url: str) -> str:
    try:
        return urls.clean(url)
    except FetchyardError as error:
        raise ValueError(error.message) from None


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _rooted(path: str) -> str:
    return "/" + path.removeprefix("/")


Url = Annotated[str, AfterValidator(_web_address)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])]
_Path = Annotated[str, Field(min_length=1), AfterValidator(_rooted)]


class _Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True)

    webhook_url: Url | None = Field(None, description="Gets a POST of the job when it ends.")
    _warnings: tuple[str, ...] = ()
    """What validation dropped from the request, for its result to say."""

    @model_validator(mode="wrap")
    @classmethod
    def _note_dropped_routes(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        spec = validate(given)
        if isinstance(given, Mapping):
            named = given.get("url") or given.get("urls")
            spec._warnings = tuple(
                f"The route {route[1]} was dropped, since a URL's fragment is never requested. What was read is"
                f" {urls.clean(url)}, not that view of its app. Give an address of the view that has no #."
                for url in (named if isinstance(named, list | tuple) else [named])
                if isinstance(url, str) and (route := _ROUTE.match(url))
            )
        return spec


class FetchSpec(_Spec):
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


class CrawlSpec(_Spec):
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


class _ResearchSpec(_Spec):
    source: Literal["web", "library"] | None = Field(None, description="The web, unless job_id is given.")
    job_id: Text | None = Field(None, description="Search only this job's pages.")
    urls: Annotated[list[Url], BeforeValidator(_one_or_many)] = Field([], max_length=20)
    content: Literal["snippets", "highlights", "full"] = "snippets"
    max_results: int = Field(5, ge=1, le=100)
    expand: bool | None = None
    category: Text | None = None
    time_range: Literal["day", "week", "month", "year"] | None = None
    language: Text | None = None
    engines: Texts = []
    pageno: int = Field(1, ge=1, le=100)
    include_domains: Texts = []
    exclude_domains: Texts = []
    min_score: float | None = Field(None, ge=0, le=1)
    domain_profile: Text | None = None
    fresh: bool = False

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.job_id and (self.source == "web" or self.urls):
            raise ValueError("job_id searches stored pages, so it cannot go with source 'web' or with urls")
        self.source = self.source or ("library" if self.job_id else "web")
        return self


class SearchSpec(_ResearchSpec):
    """Rank the web, the library or given pages for a query."""

    kind: Literal["search"] = "search"
    query: Texts = Field(min_length=1, max_length=6, description="One query, or several phrasings of it.")
    max_passages: int = Field(3, ge=1, le=20, description="For each page.")


class Draft(BaseModel):
    """An answer that the caller wrote from the `sources` of an earlier summarize job."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    job_id: Text
    answer: str = Field(max_length=50_000)


class SummarizeSpec(_ResearchSpec):
    """Answer a question, or sum up given pages, with citations."""

    kind: Literal["summarize"] = "summarize"
    query: Texts = Field([], max_length=6)
    fetch_count: int = Field(3, ge=1, le=10)
    extractive: bool = Field(False, description="Quote the sources even where a language model is set up.")
    draft: Draft | None = Field(None, description="Check this answer's citations instead of writing one.")

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.query or self.urls):
            raise ValueError("give a query, or urls to summarize")
        return self


class BatchSpec(_Spec):
    """Run many requests as one job. An item that is not valid fails alone."""

    kind: Literal["batch"] = "batch"
    items: list[str | dict[str, Any]] = Field(
        min_length=1,
        description="URLs, questions or requests. An object may carry `line` and `columns`, which come back with it.",
    )
    defaults: dict[str, Any] = Field({}, description="Request fields for every item whose kind has them.")


JobSpec = Annotated[FetchSpec | CrawlSpec | SearchSpec | SummarizeSpec | BatchSpec, Field(discriminator="kind")]
_ANY_SPEC: TypeAdapter[JobSpec] = TypeAdapter(JobSpec, config=ConfigDict(defer_build=True))


def parse_spec(request: Mapping[str, Any]) -> JobSpec:
    """The validated request, or an `invalid_request` error that names the field."""
    try:
        return _ANY_SPEC.validate_python(request)
    except ValidationError as error:
        raise invalid(" ".join(_describe(dict(problem)) for problem in error.errors()[:3])) from None


def _describe(problem: dict[str, Any]) -> str:
    if problem["type"].startswith("union_tag"):
        return "kind: give one of fetch, crawl, search, summarize or batch."
    field = ".".join(str(part) for part in problem["loc"][1:])
    if problem["type"] == "extra_forbidden":
        return f"{field}: a {problem['loc'][0]} request has no such field; remove it or check its spelling."
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{field}: {reason}." if field else f"{reason[:1].upper()}{reason[1:]}."
