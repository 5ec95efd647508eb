"""A batch's crawl is a job of its own. Its row starts it and waits for it."""

from fetchyard.client import submission
from fetchyard.failures import FetchyardError
from fetchyard.kinds.crawl import CrawlSpec
from fetchyard.store.engine import items, jobs
from fetchyard.work import Done, Fail, Outcome, Snooze, Step
from fetchyard_worker.context import Context


def run(step: Step, context: Context) -> Outcome:
    if child_id := step.payload.get("child"):
        with context.database.read() as connection:
            child = items.read_job(connection, child_id)
        if not child.finished:
            return Snooze(seconds=1)
        if child.state == "succeeded" and child.result:
            return Done(child.result.model_dump(mode="json"), snippet=f"{child.progress.done} pages, in job {child.id}")
        if child.error:
            return Fail(FetchyardError(child.error.code, child.error.message))
        return Fail(FetchyardError("cancelled", f"Its crawl, job {child.id}, was cancelled.", blame="us"))
    return Snooze(seconds=0.2, payload={**step.payload, "child": _start(step, context)})


def _start(step: Step, context: Context) -> str:
    new = submission.plan(CrawlSpec.model_validate(step.payload["spec"]), context.settings)
    # The key makes a row that runs twice start one crawl.
    new.parent_id, new.idempotency_key = step.job.id, f"{step.job.id}:{step.key}"
    new.private_hosts, new.trace = list(step.job.private_hosts), step.job.trace
    with context.database.write() as connection:
        return jobs.create_child(connection, new)
