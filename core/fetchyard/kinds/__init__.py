"""The kinds of job."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from fetchyard.failures import invalid
from fetchyard.kinds.batch import BatchResult, BatchSpec
from fetchyard.kinds.crawl import CrawlResult, CrawlSpec
from fetchyard.kinds.fetch import FetchResult, FetchSpec
from fetchyard.kinds.search import SearchResult, SearchSpec
from fetchyard.kinds.summarize import SummarizeSpec, SummaryResult

JobKind = Literal["fetch", "crawl", "search", "summarize", "batch"]


Result = FetchResult | CrawlResult | SearchResult | SummaryResult | BatchResult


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
