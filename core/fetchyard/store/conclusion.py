"""How a job ends, in the transaction that ends its last step."""

import secrets

import sqlalchemy as sa

from fetchyard.store import crawl_report
from fetchyard.store.open_job import OpenJob
from fetchyard.store.tables import queues, steps
from fetchyard.work import Lane, NewStep

WEBHOOK = "webhook"


def conclude_if_drained(job: OpenJob) -> bool:
    if not job.row.pending:
        job.release_held()
    if job.row.pending:
        return False
    job.connection.execute(queues.delete().where(queues.c.job_id == job.row.id))
    if job.row.finished_at is not None:  # What ended was its webhook.
        return False
    conclude(job, "succeeded" if job.row.done else "failed")
    return True


def conclude(job: OpenJob, state: str) -> None:
    job.flush()
    row = job.row
    row.state, row.finished_at = state, job.now
    if row.kind == "crawl":
        row.result = crawl_report.report(job)
    elif row.kind == "batch":
        row.result = {}
    elif state == "succeeded":
        only_item = sa.select(steps.c.result, steps.c.snapshot_id).where(steps.c.job_id == row.id, steps.c.is_item)
        row.result, row.snapshot_id = job.connection.execute(only_item).one()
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
