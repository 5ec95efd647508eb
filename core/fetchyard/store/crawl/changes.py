"""Compares a crawl's pages with what earlier crawls of its scope last saw at their addresses.

A crawl that was capped, or that failed on a known page, leaves gaps. The crawls before it fill them.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from fetchyard.kinds.crawl import CrawlContext
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Connection, Row
from fetchyard.store.db.tables import in_state, jobs, of_step, snapshots, steps, with_keys
from fetchyard.store.engine.open_job import OpenJob, Settled

_MOST_EARLIER_CRAWLS = 20
_NOT_COMPARED = (
    "Some pages of an earlier crawl were not compared: they failed, are barred, or now redirect."
    " See the failed and skipped items."
)
_TEXT = sa.select(snapshots.c.text_id).where(snapshots.c.id == steps.c.snapshot_id).scalar_subquery()
_SIGHTINGS = sa.select(
    *(steps.c[name] for name in ("key", "state", "is_item", "landed_key", "snapshot_id", "error_code")),
    _TEXT.label("text_id"),
).where(with_keys(bulk.each_text()))
_TEXTS = sa.select(snapshots.c.id, snapshots.c.text_id).where(bulk.among(snapshots.c.id))


def earlier_crawls(job: OpenJob) -> list[str]:
    """Newest first, back to one that left no gap."""
    ended = sa.select(jobs.c.id, jobs.c.context).where(
        jobs.c.scope_key == job.row.scope_key, jobs.c.state == "succeeded"
    )
    ids = []
    for id, stored in job.connection.execute(
        ended.order_by(jobs.c.finished_at.desc()).limit(_MOST_EARLIER_CRAWLS)
    ).all():
        ids.append(id)
        context = CrawlContext.model_validate(stored)
        if not (context.capped or context.gaps):
            break
    return ids


def last_seen(connection: Connection, crawls: Sequence[str], keys: Iterable[str]) -> dict[str, Row]:
    """The keys whose latest sure answer was a page, not a redirect or a 404, each with the step that stored it."""
    unsure, seen = set(keys), {}
    for crawl in crawls:
        for row in connection.execute(_SIGHTINGS, {"job": crawl, "among": unsure}).all() if unsure else ():
            if row.snapshot_id or row.error_code == "not_found":
                unsure.remove(row.key)
            # A step that is no item stands in for the target of a redirect.
            if row.snapshot_id and (row.landed_key == row.key or not row.is_item):
                seen[row.key] = row
    return seen


def judge(job: OpenJob, context: CrawlContext, settled: Sequence[Settled]) -> None:
    """Set `change` in the rows that these steps are about to get."""
    crawls = context.earlier
    ended = [(step.key, row) for step, _, row in settled if crawls and step.is_item and row["finished_at"]]
    if not (crawls and ended):
        return
    before = last_seen(
        job.connection, crawls, {each for key, row in ended for each in (key, row["landed_key"]) if each}
    )
    texts = dict(job.connection.execute(_TEXTS, {"among": [row["snapshot_id"] for _, row in ended]}).all())
    for key, row in ended:
        if row["state"] == "done":
            then = before.get(row["landed_key"])
            row["change"] = (
                "new" if not then else "unchanged" if then.text_id == texts[row["snapshot_id"]] else "changed"
            )
        if key not in before or before[key].state != "done" or key == row["landed_key"]:
            continue
        # Only the site's own "not found" is certain. A cap, an error or a dropped link proves nothing.
        if row["error_code"] == "not_found":
            row["change"] = "removed"
        else:
            job.warn([_NOT_COMPARED])
            if not row["snapshot_id"]:
                context.gaps = True


def count(job: OpenJob, crawls: Sequence[str]) -> dict[str, Any]:
    """The result's `changes`."""
    if not crawls:
        return {"new": job.row.done}
    judged = sa.select(steps.c.change, sa.func.count()).where(steps.c.job_id == job.row.id, steps.c.is_item)
    counts = job.connection.execute(judged.where(steps.c.change.is_not(None)).group_by(steps.c.change)).all()
    return {**dict(counts), "previous_job_id": crawls[0]}


def earlier_snapshot(connection: Connection, job_id: str, crawls: Sequence[str], snapshot_id: str) -> str | None:
    """What the page that this crawl stored as `snapshot_id` was compared with."""
    holders = sa.select(steps.c.landed_key).where(steps.c.snapshot_id == snapshot_id, steps.c.job_id == job_id)
    seen = last_seen(connection, crawls, filter(None, connection.scalars(holders).all()))
    return next((row.snapshot_id for row in seen.values()), None)


def unseen_pages(
    connection: Connection, job_id: str, crawls: Sequence[str], after: int, most: int
) -> tuple[list[str], int | None]:
    """URLs of pages that the last of `crawls` stored, that none since saw gone, and that this one has not come across.

    Also the step id to go on after, or None at the end.
    """
    stored = sa.select(steps.c.id, steps.c.landed_key, steps.c.payload, steps.c.result).where(
        steps.c.job_id == crawls[-1], steps.c.id > after, steps.c.is_item, in_state("done")
    )
    unseen = stored.where(of_step("id", job_id, steps.c.landed_key).is_(None))
    rows = connection.execute(unseen.order_by(steps.c.id).limit(most)).all()
    still_there = last_seen(connection, crawls, (row.landed_key for row in rows))
    urls = [(row.result or row.payload)["url"] for row in rows if row.landed_key in still_there]
    return urls, rows[-1].id if len(rows) == most else None
