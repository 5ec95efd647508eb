"""Turns a request into a job's first steps, and holds it to the operator's limits."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fetchyard import urls
from fetchyard.failures import FetchyardError, invalid
from fetchyard.kinds import JobSpec, parse_spec
from fetchyard.kinds.batch import BatchSpec
from fetchyard.kinds.crawl import CrawlSpec, crawl_step
from fetchyard.kinds.fetch import FetchSpec, fetch_step
from fetchyard.kinds.search import SearchSpec
from fetchyard.kinds.summarize import SummarizeSpec
from fetchyard.settings import Settings
from fetchyard.store.engine.jobs import NewJob
from fetchyard.work import Lane, NewStep

ROW_KINDS: dict[str, type[JobSpec]] = {
    "fetch": FetchSpec,
    "crawl": CrawlSpec,
    "search": SearchSpec,
    "summarize": SummarizeSpec,
}
_ROW_FIELDS = {name for kind in ROW_KINDS.values() for name in kind.model_fields} - {"url", "query", "webhook_url"}
_LOOKS_LIKE_A_URL = re.compile(
    r"[a-z][a-z0-9+.-]*://|www\.\S+$|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?/\S*$", re.IGNORECASE
)
_RUNS_AFTER_PAGES = 1
_DEEPEST_COLUMN = 20
_ROWS_WARNED_OF = 3


def plan(spec: JobSpec, settings: Settings, *, allow_private: bool = False) -> NewJob:
    _check_limits(spec, settings)
    stored = spec.model_dump(exclude_defaults=True, exclude={"items"})
    job = NewJob(spec.kind, _label(spec)[:300], stored, settings._pool, private_hosts=[])
    if isinstance(spec, BatchSpec):
        job.steps = [_row(number, item, spec.defaults, settings) for number, item in enumerate(spec.items)]
    elif isinstance(spec, CrawlSpec):
        job.steps = [(crawl_step(urls.normalize(spec.url), depth=0, start=True), None)]
        job.context = {"max_pages": spec.max_pages}
    else:
        job.steps = [(_item_step("row:0", spec, bulk=False), None)]
    if warnings := _warnings(spec, job):
        job.context["warnings"] = warnings
    if allow_private:
        requests = [stored, *(step.payload.get("spec", {}) for step, _ in job.steps)]
        named = {url for request in requests for url in (request.get("url"), *request.get("urls", ())) if url}
        job.private_hosts = sorted(set(map(urls.hostname, named)))
    return job


def looks_like_a_url(text: str) -> bool:
    """A bare `name.tld` does not: Node.js and setup.py are things that people ask about."""
    return bool(_LOOKS_LIKE_A_URL.match(text))


def request_digest(spec: JobSpec) -> str:
    return urls.digest(spec.kind, json.dumps(spec.model_dump(exclude_defaults=True), sort_keys=True, default=str))


def searched_job(spec: JobSpec) -> str | None:
    """The job whose pages the request searches."""
    job_id = spec.defaults.get("job_id") if isinstance(spec, BatchSpec) else getattr(spec, "job_id", None)
    return job_id if isinstance(job_id, str) else None


def _check_limits(spec: JobSpec, settings: Settings) -> None:
    def at_most(what: str, size: int, limit: int, setting: str) -> None:
        if size > limit:
            raise invalid(f"{what} is {size:,}, over the limit of {limit:,}. Ask for less, or raise {setting}.")

    for url in filter(None, (getattr(spec, "url", None), *getattr(spec, "urls", ()), spec.webhook_url)):
        at_most("The URL's length", len(url), settings.max_url_length, "FETCHYARD_MAX_URL_LENGTH")
    for query in getattr(spec, "query", ()):
        at_most("The query's length", len(query), settings.max_query_length, "FETCHYARD_MAX_QUERY_LENGTH")
    if isinstance(spec, CrawlSpec):
        at_most("max_pages", spec.max_pages, settings.max_crawl_pages, "FETCHYARD_MAX_CRAWL_PAGES")
    if isinstance(spec, BatchSpec):
        at_most("The number of items", len(spec.items), settings.max_batch_items, "FETCHYARD_MAX_BATCH_ITEMS")
        if unknown := sorted(spec.defaults.keys() - _ROW_FIELDS):
            raise invalid(
                f"defaults: {unknown[0][:80]!r} is not a field that items can share. Remove it or check its spelling."
            )


def _warnings(spec: JobSpec, job: NewJob) -> list[str]:
    """A batch repeats those of its first rows, since few callers read each row's."""
    if not isinstance(spec, BatchSpec):
        return list(spec._warnings)
    rows = [step.payload["warnings"] for step, _ in job.steps if "warnings" in step.payload]
    first = [warnings[0] for warnings in rows[:_ROWS_WARNED_OF]]
    return [*first, f"{len(rows):,} items have such a warning."] if len(rows) > len(first) else first


def _label(spec: JobSpec) -> str:
    if isinstance(spec, BatchSpec):
        return "1 item" if len(spec.items) == 1 else f"{len(spec.items):,} items"
    if isinstance(spec, FetchSpec | CrawlSpec):
        return spec.url
    return spec.query[0] if spec.query else spec.urls[0]


def _item_step(key: str, spec: JobSpec, *, bulk: bool, **shown: Any) -> NewStep:
    payload = {"kind": spec.kind, "input": _label(spec), **shown, "spec": spec.model_dump(exclude_defaults=True)}
    if spec._warnings:
        payload["warnings"] = list(spec._warnings)
    if isinstance(spec, FetchSpec):
        return replace(fetch_step(spec, bulk=bulk), key=key, payload=payload, is_item=True, priority=_RUNS_AFTER_PAGES)
    if isinstance(spec, CrawlSpec):
        return NewStep(key, "child_crawl", Lane.FETCH_BULK, payload, is_item=True)
    return NewStep(key, spec.kind, Lane.RESEARCH_BULK if bulk else Lane.RESEARCH, payload, is_item=True)


def _row(
    number: int, item: str | dict[str, Any], defaults: Mapping[str, Any], settings: Settings
) -> tuple[NewStep, FetchyardError | None]:
    key = f"row:{number}"
    request = {"input": item} if isinstance(item, str) else dict(item)
    shown = _take_shown_fields(request)
    kind = request.get("kind") or ("fetch" if "url" in request else _question_kind(defaults))
    known = isinstance(kind, str) and kind in ROW_KINDS
    try:
        if isinstance(request.get("error"), str):  # The reader of a file could not make this row out.
            raise invalid(request["error"])
        if not known:
            raise invalid("kind: give one of fetch, crawl, search or summarize.")
        if "webhook_url" in request:
            raise invalid("webhook_url: give it once, for the whole batch.")
        if not any(request.get(name) for name in ("url", "urls", "query")):
            raise invalid("It has no question or URL. Fill it in, or remove it.")
        shared = {name: value for name, value in defaults.items() if name in ROW_KINDS[kind].model_fields}
        spec = parse_spec({**shared, **request, "kind": kind})
        _check_limits(spec, settings)
    except FetchyardError as error:
        place = f"Line {shown['line']}" if "line" in shown else f"Item {number + 1}"
        given = str(request.get("url") or request.get("query") or "")
        payload = {"kind": kind if known else "summarize", **shown, "input": _fit_to_show(given)}
        return NewStep(key, "invalid", Lane.FETCH_BULK, payload, is_item=True), invalid(f"{place}: {error.message}")
    return _item_step(key, spec, bulk=True, **shown), None


def _question_kind(defaults: Mapping[str, Any]) -> str:
    return "search" if defaults.get("kind") == "search" else "summarize"


def _take_shown_fields(request: dict[str, Any]) -> dict[str, Any]:
    """Take out what only comes back with the row. `input` becomes its URL or its query, by its looks."""
    kinds = {"input": str, "line": int, "columns": dict}
    shown = {name: request.pop(name) for name, kind in kinds.items() if type(request.get(name)) is kind}
    if "input" in shown:
        text = shown["input"].strip()
        wants_url = request["kind"] in ("fetch", "crawl") if request.get("kind") else looks_like_a_url(text)
        request.setdefault("url" if wants_url else "query", text)
    return {name: _fit_to_show(value) for name, value in shown.items()}


def _fit_to_show(value: Any, depth: int = 0) -> Any:
    """Without passwords in URLs, and without what JSON cannot carry: half a surrogate pair, NaN, endless nesting."""
    if isinstance(value, str):
        return urls.without_credentials(value).encode(errors="replace").decode()
    if isinstance(value, dict) and depth < _DEEPEST_COLUMN:
        return {_fit_to_show(str(name)): _fit_to_show(each, depth + 1) for name, each in value.items()}
    if isinstance(value, list) and depth < _DEEPEST_COLUMN:
        return [_fit_to_show(each, depth + 1) for each in value]
    is_plain = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else _fit_to_show(str(value))
