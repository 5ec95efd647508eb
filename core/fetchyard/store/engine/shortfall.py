"""What a crawl or a batch that succeeded has left undone."""

from typing import Any

import sqlalchemy as sa

from fetchyard.store.db.database import Connection
from fetchyard.store.db.tables import in_state, steps
from fetchyard.store.engine.open_job import OpenJob


def is_partial(state: str, failed: int, result: dict[str, Any] | None) -> bool:
    """Results of format 0005 have no `partial`, but say where a crawl stopped."""
    if state != "succeeded" or result is None:
        return False
    return bool(failed or result.get("partial") or result.get("stopped_by") == "max_pages")


def commonest_failure(connection: Connection, job_id: str) -> str | None:
    causes = sa.select(steps.c.error_code, sa.func.count()).group_by(steps.c.error_code)
    failed = causes.where(steps.c.job_id == job_id, steps.c.is_item, in_state("failed"))
    commonest = connection.execute(failed.order_by(sa.func.count().desc(), steps.c.error_code).limit(1)).first()
    if commonest is None:
        return None
    code, items = commonest
    return f"The commonest cause is {code} ({items:,})."


def warn(job: OpenJob, cause: str | None) -> None:
    """These go first, so that no limit on warnings hides them."""
    row, warnings = job.row, []
    if row.failed:
        noun = "pages" if job.kind.items_are_pages else "items"
        cause = cause or commonest_failure(job.connection, row.id)
        successes = job.kind.successes(job)
        share = f"{row.failed:,} of {row.total - row.done + successes:,} {noun}"
        if row.failed > successes:
            warnings.append(f"Most of the work failed: {share}. {cause}")
        else:
            warnings.append(f"The result is partial: {share} failed. {cause}")
    if partial := job.context.partial_items:
        share = f"{partial:,} of {row.total:,} items"
        warnings.append(f"The result is partial: crawls missed pages in {share}. See their own warnings.")
    row.warnings = [*warnings, *row.warnings]
