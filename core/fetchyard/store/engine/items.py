"""Reading jobs and their items, a page at a time."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import to_json

from fetchyard.failures import invalid
from fetchyard.jobs import Item, Job
from fetchyard.kinds import Result
from fetchyard.kinds.batch import BatchResult
from fetchyard.kinds.crawl import CrawlResult
from fetchyard.kinds.fetch import FetchResult
from fetchyard.kinds.search import SearchResult
from fetchyard.kinds.summarize import SummaryResult
from fetchyard.results import Error, Listing, Progress, SkippedLink, Snapshot
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Connection, Row
from fetchyard.store.db.tables import NOT_DELETED, in_state, jobs, skipped_links, steps, with_keys
from fetchyard.store.engine.jobs import no_such_job
from fetchyard.store.pages import page_store

_JOB = sa.select(jobs).where(jobs.c.id == sa.bindparam("job"), NOT_DELETED)
_NOT_STARTED = {"held": "queued", "waiting": "running"}
_LISTING_BYTES = 4_000_000
_RESULTS_AT_ONCE = 25


class Ending(NamedTuple):
    snapshot_id: str | None
    error: Error | None


def endings(connection: Connection, job_id: str, keys: Iterable[str]) -> dict[str, Ending]:
    """How the steps that a snooze waited for ended."""
    columns = sa.select(steps.c.key, steps.c.snapshot_id, steps.c.error_code, steps.c.error_message)
    rows = connection.execute(columns.where(with_keys(bulk.each_text())), {"job": job_id, "among": keys})
    return {row.key: Ending(row.snapshot_id, _error(row)) for row in rows}


def job_result(connection: Connection, job_id: str) -> dict[str, Any] | None:
    result: dict[str, Any] | None = connection.scalar(sa.select(jobs.c.result).where(jobs.c.id == job_id))
    return result


def job_row(connection: Connection, job_id: str) -> Row:
    row = connection.execute(_JOB, {"job": job_id}).first()
    if row is None:
        raise no_such_job(job_id)
    return row


def read_job(connection: Connection, job_id: str) -> Job:
    row = job_row(connection, job_id)
    job = _job(row)
    if row.result is not None:
        stored = {**row.result, **job.progress.model_dump()} if row.kind in ("crawl", "batch") else row.result
        if row.kind == "fetch":
            job.result = _fetch_result(
                job_id, stored, page_store.read_snapshots(connection, [row.snapshot_id])[row.snapshot_id]
            )
        else:
            job.result = _result(connection, row.kind, job_id, row.spec, stored)
        warnings = [*row.context.get("warnings", ()), *job.warnings, *job.result.warnings]
        job.warnings = job.result.warnings = list(dict.fromkeys(warnings))
    return job


def list_jobs(
    connection: Connection, *, cursor: str | None, limit: int, kind: str | None, state: str | None
) -> Listing[Job]:
    """Newest first, and without their results."""
    query = sa.select(*(column for column in jobs.c if column.name not in ("spec", "context", "result")))
    if cursor:
        if not (position := re.fullmatch(r"([0-9]{1,12}\.[0-9]+)_([0-9a-f]+)", cursor)):
            raise _bad_cursor()
        query = query.where(sa.tuple_(jobs.c.created_at, jobs.c.id) < (float(position[1]), position[2]))
    query = query.where(
        NOT_DELETED, *(jobs.c[name] == value for name, value in (("kind", kind), ("state", state)) if value)
    )
    rows = connection.execute(query.order_by(jobs.c.created_at.desc(), jobs.c.id.desc()).limit(limit + 1)).all()
    following = f"{rows[limit - 1].created_at!r}_{rows[limit - 1].id}" if len(rows) > limit else None
    return Listing[Job](items=[_job(row) for row in rows[:limit]], next=following)


def list_items(
    connection: Connection,
    job_id: str,
    *,
    cursor: str | None,
    limit: int,
    state: str | None,
    change: str | None,
    with_results: bool,
) -> Listing[Item]:
    """In the order of discovery, or of the batch's input. With results, a page may end before `limit`."""
    job = job_row(connection, job_id)
    if cursor and not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise _bad_cursor()
    query = sa.select(steps).where(steps.c.job_id == job_id, steps.c.is_item, steps.c.id > int(cursor or 0))
    if state:
        stored_as = [state, *(stored for stored, shown in _NOT_STARTED.items() if shown == state)]
        query = query.where(steps.c.state.in_(stored_as))
    compared = bool(job.context.get("earlier"))
    if change:
        query = query.where(steps.c.change == change if compared or change != "new" else in_state("done"))
    rows = connection.execute(query.order_by(steps.c.id).limit(limit + 1)).all()
    items = [_item(row, compared) for row in rows[:limit]]
    if with_results:
        items = _fitting_with_results(connection, job_id, rows, items)
    if not rows and not cursor and job.snapshot_id and state in (None, "done") and not change:
        items = [_stored_page_item(connection, job, with_results)]
    return Listing[Item](items=items, next=str(rows[len(items) - 1].id) if len(rows) > len(items) else None)


def list_skipped_links(connection: Connection, job_id: str, *, cursor: str | None, limit: int) -> Listing[SkippedLink]:
    job_row(connection, job_id)
    query = sa.select(skipped_links).where(skipped_links.c.job_id == job_id, skipped_links.c.key > (cursor or ""))
    rows = connection.execute(query.order_by(skipped_links.c.key).limit(limit + 1)).all()
    links = [SkippedLink(url=row.url, reason=row.reason) for row in rows[:limit]]
    return Listing[SkippedLink](items=links, next=rows[limit - 1].key if len(rows) > limit else None)


def _job(row: Row) -> Job:
    return Job(
        id=row.id,
        kind=row.kind,
        state=row.state,
        label=row.label,
        progress=Progress(
            total=row.total, done=row.done, failed=row.failed, skipped=row.skipped, cancelled=row.cancelled
        ),
        error=_error(row),
        warnings=row.warnings,
        **{name: page_store.moment(getattr(row, name)) for name in ("created_at", "started_at", "finished_at")},
    )


def _item(row: Row, compared: bool) -> Item:
    payload, crawled = row.payload, row.handler == "crawl"
    return Item(
        kind="fetch" if crawled else payload["kind"],
        url=(row.result or payload)["url"] if crawled else payload.get("spec", {}).get("url"),
        input=payload.get("input"),
        state=_NOT_STARTED.get(row.state, row.state),
        error=_error(row),
        title=row.title,
        snippet=row.snippet,
        snapshot_id=row.snapshot_id,
        change="new" if crawled and not compared and row.state == "done" else row.change,
        line=payload.get("line"),
        columns=payload.get("columns"),
    )


def _fitting_with_results(connection: Connection, job_id: str, rows: Sequence[Row], items: list[Item]) -> list[Item]:
    """The first items that fit in one listing, and at least one. Large results are read few at a time."""
    kept, room, largest = 0, _LISTING_BYTES, 0
    while kept < len(items):
        at_once = max(1, min(room // largest, _RESULTS_AT_ONCE)) if largest else 1
        group = items[kept : kept + at_once]
        _add_results(connection, job_id, rows[kept : kept + len(group)], group)
        for size in (len(to_json(item)) for item in group):
            if kept and size > room:
                return items[:kept]
            kept, room, largest = kept + 1, room - size, max(largest, size)
    return items


def _add_results(connection: Connection, job_id: str, rows: Sequence[Row], items: list[Item]) -> None:
    stored = page_store.read_snapshots(connection, {row.snapshot_id for row in rows if row.state == "done"} - {None})
    for row, item in zip(rows, items, strict=True):
        if row.state != "done":
            continue
        if item.kind == "fetch":
            item.result = _fetch_result(job_id, row.result or {"url": item.url}, stored[row.snapshot_id])
        else:
            item.result = _result(connection, item.kind, job_id, row.payload["spec"], row.result)
        item.result.warnings[:0] = row.payload.get("warnings", ())


def _stored_page_item(connection: Connection, job: Row, with_results: bool) -> Item:
    snapshot = page_store.read_snapshots(connection, [job.snapshot_id])[job.snapshot_id]
    result = _fetch_result(job.id, job.result, snapshot) if with_results else None
    if result:
        result.warnings[:0] = job.context.get("warnings", ())
    return Item(
        kind="fetch", url=job.result["url"], state="done", title=snapshot.title, snapshot_id=snapshot.id, result=result
    )


def _result(connection: Connection, kind: str, job_id: str, spec: dict[str, Any], stored: dict[str, Any]) -> Result:
    stored = {**stored, "job_id": stored.get("job_id") or job_id}
    if kind == "search":
        found = SearchResult.model_validate(stored)
        if spec.get("content") == "full":
            whole = page_store.read_snapshots(connection, {hit.snapshot_id for hit in found.results if hit.snapshot_id})
            for hit in found.results:
                hit.markdown = whole[hit.snapshot_id].markdown if hit.snapshot_id in whole else None
        return found
    if kind == "summarize":
        return SummaryResult.model_validate(stored)
    return CrawlResult.model_validate(stored) if kind == "crawl" else BatchResult.model_validate(stored)


def _fetch_result(job_id: str, stored: dict[str, Any], snapshot: Snapshot) -> FetchResult:
    page = {**vars(snapshot), "cached": False, **stored, "job_id": job_id, "snapshot_id": snapshot.id}
    return FetchResult.model_validate(page)


def _error(row: Row) -> Error | None:
    return Error(code=row.error_code, message=row.error_message) if row.error_code else None


def _bad_cursor() -> Exception:
    return invalid("cursor: pass the `next` value of the previous page, unchanged.")
