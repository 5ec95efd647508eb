"""What a crawl found, worked out in the database when it ends."""

from collections import Counter
from typing import Any

import sqlalchemy as sa

from fetchyard.kinds.crawl import CrawlContext
from fetchyard.store.crawl import changes
from fetchyard.store.db.tables import in_state, of_step, skipped_links, steps
from fetchyard.store.engine.open_job import OpenJob

_CURES = {
    "out_of_scope": 'set include_path (--include-path) to a wider path, or "/" for the whole site',
    "other_host": "turn same_domain_only off (--any-domain)",
    "excluded": "loosen include or exclude",
    "max_depth": "raise max_depth",
}


def report(job: OpenJob) -> dict[str, Any]:
    """The result, less the counts that every job has."""
    _skip_duplicates(job)
    context = job.context
    assert isinstance(context, CrawlContext)
    not_followed = _count_skipped_links(job) + Counter(context.only_counted)
    scope = context.scope.url if context.scope else job.row.spec["url"]
    if job.row.state == "cancelled":
        stopped_by = "cancelled"
    elif context.capped:
        stopped_by = "max_pages"
        job.warn([f"The crawl stopped at its cap of {context.max_pages} pages. Raise max_pages to get the rest."])
    else:
        stopped_by = "max_depth" if "max_depth" in not_followed else "complete"
        if job.row.done == 1 and job.row.total == 1:
            job.warn([_why_only_one_page(scope, not_followed)])
    counts = changes.count(job, context.earlier)
    return {"scope": scope, "stopped_by": stopped_by, "not_followed": not_followed, "changes": counts}


def _skip_duplicates(job: OpenJob) -> None:
    """Of pages with one canonical address and one text, keep the canonical one, or else the first."""
    stored = (steps.c.job_id == job.row.id, steps.c.is_item, in_state("done"))
    shared = sa.select(steps.c.identity).where(*stored).group_by(steps.c.identity).having(sa.func.count() > 1)
    if not job.connection.scalar(shared.where(steps.c.identity.is_not(None)).limit(1)):
        return
    rank = sa.func.row_number().over(partition_by=steps.c.identity, order_by=(steps.c.is_canonical.desc(), steps.c.id))
    ranked = sa.select(steps.c.id, rank.label("rank"))
    pages = ranked.where(*stored, steps.c.identity.is_not(None)).subquery()
    message = "It shows the same text as its canonical page, which this crawl has."
    update = steps.update().where(steps.c.id.in_(sa.select(pages.c.id).where(pages.c.rank > 1)))
    update = update.values(state="skipped", error_code="duplicate", error_message=message, change=None)
    duplicates = job.connection.execute(update).rowcount
    job.count("done", -duplicates)
    job.count("skipped", duplicates)


def _count_skipped_links(job: OpenJob) -> Counter[str]:
    ours = skipped_links.c.job_id == job.row.id
    reached_after_all = of_step("id", job.row.id, skipped_links.c.key).is_not(None)
    job.connection.execute(skipped_links.delete().where(ours, reached_after_all))
    reasons = sa.select(skipped_links.c.reason, sa.func.count()).where(ours).group_by(skipped_links.c.reason)
    return Counter(dict(job.connection.execute(reasons).all()))


def _why_only_one_page(scope: str, not_followed: dict[str, int]) -> str:
    if not not_followed:
        return "Only the start page was stored: it links to no other page, and no sitemap lists one."
    reasons = [
        f"{count} {reason}" + (f" ({_CURES[reason]})" if reason in _CURES else "")
        for reason, count in not_followed.items()
    ]
    return f"Only the start page was stored. The scope is {scope}; links not followed: {'; '.join(reasons)}."
