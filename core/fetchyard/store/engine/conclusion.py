"""How a job ends, in the transaction that ends its last step."""

import secrets

import sqlalchemy as sa

from fetchyard.store.crawl import report
from fetchyard.store.db.tables import queues, steps
from fetchyard.store.engine.open_job import OpenJob
from fetchyard.work import Lane, NewStep

WEBHOOK = "webhook"
_DROP_QUEUES = queues.delete().where(queues.c.job_id == sa.bindparam("job"))
_ONLY_ITEM = sa.select(steps.c.result, steps.c.snapshot_id).where(
    steps.c.job_id == sa.bindparam("job"), steps.c.is_item
)


def conclude_if_drained(job: OpenJob) -> bool:
    if not job.row.pending and job.row.kind != "fetch":  # A fetch holds nothing back, and its caller waits.
        job.release_held()
    if job.row.pending:
        return False
    job.connection.execute(_DROP_QUEUES, {"job": job.row.id})
    if job.row.finished_at is not None:  # What ended was its webhook.
        return False
    conclude(job, "succeeded" if job.row.done else "failed")
    return True


def conclude(job: OpenJob, state: str) -> None:
    job.flush()
    row = job.row
    row.state, row.finished_at = state, job.now
    if row.kind == "crawl":
        row.result = report.report(job)
    elif row.kind == "batch":
        row.result = {}
    elif state == "succeeded":
        row.result, row.snapshot_id = job.connection.execute(_ONLY_ITEM, {"job": row.id}).one()
    if state == "failed":
        _explain_failure(job)
    if url := row.spec.get("webhook_url"):
        delivery = secrets.token_hex(12)
        job.add(NewStep(f"{WEBHOOK}:{delivery}", WEBHOOK, Lane.FETCH_BULK, {"url": url, "delivery": delivery}))


def _explain_failure(job: OpenJob) -> None:
    items = sa.select(steps.c.error_code, steps.c.error_message).where(steps.c.job_id == job.row.id, steps.c.is_item)
    code, message = job.connection.execute(items.order_by(steps.c.id).limit(1)).one()
    if job.row.total > 1:
        message = f"None of the {job.row.total} items succeeded. The first: {message}"
    job.row.error_code, job.row.error_message = code, message
