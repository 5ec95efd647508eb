"""Creating, cancelling and retrying jobs."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from fetchyard.failures import FetchyardError
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Connection, clock
from fetchyard.store.db.tables import HAS_PENDING, hosts, in_state, jobs, queues, steps, waits
from fetchyard.store.engine import conclusion
from fetchyard.store.engine.leases import NO_LEASE
from fetchyard.store.engine.open_job import JobRow, OpenJob
from fetchyard.store.engine.waiting import OPEN_STATES
from fetchyard.work import AFTER_ALL_LINKS, NewStep

_LONG_PAUSE_SECONDS = 10


@dataclass
class NewJob:
    kind: str
    label: str
    spec: dict[str, Any]
    pool: str
    private_hosts: list[str]
    steps: list[tuple[NewStep, FetchyardError | None]] = field(default_factory=list)
    """A step with an error has failed already."""
    context: dict[str, Any] = field(default_factory=dict)
    idempotency_key: str | None = None
    request_digest: str | None = None
    parent_id: str | None = None
    trace: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(12))


def no_such_job(job_id: str) -> FetchyardError:
    return FetchyardError("not_found", f"There is no job {job_id[:80]!r}. List the jobs to see their ids.", blame="us")


def conflict(message: str) -> FetchyardError:
    return FetchyardError("conflict", message, blame="us")


def create(connection: Connection, new: NewJob, *, queue_limit: int | None = None) -> str:
    """The new job's id, or that of the job which already has its idempotency key."""
    now = clock(connection)
    job_id = _insert(connection, new, now, state="queued", admitted=int(new.kind == "crawl"))
    if job_id is None:
        return _same_request(connection, new)
    _check_room(connection, queue_limit)
    job = OpenJob.lock(connection, [job_id], now)[job_id]
    for step, error in new.steps:
        if error:
            job.add_ended(step, "failed", error=error)
        else:
            job.add(step)
    _warn_of_pause(job, new.steps[0][0].host)
    if not job.row.pending:
        conclusion.conclude(job, "failed")
    job.save()
    return job_id


def create_child(connection: Connection, new: NewJob) -> str:
    """Start a batch's crawl, or take it up again if the batch is being retried."""
    assert new.parent_id
    parent = sa.select(jobs.c.pool, jobs.c.finished_at).where(jobs.c.id == new.parent_id)
    new.pool, parent_ended = connection.execute(parent.with_for_update(key_share=True)).one()
    if parent_ended:
        raise conflict("The batch was cancelled.")
    child_id = create(connection, new)
    if connection.scalar(sa.select(jobs.c.state).where(jobs.c.id == child_id)) in ("failed", "cancelled"):
        retry(connection, child_id, new.pool)
    return child_id


def create_answered(connection: Connection, new: NewJob, result: dict[str, Any], snapshot_id: str) -> str:
    """A fetch that a stored page answers: it is finished at once, and has no step."""
    now = clock(connection)
    ended = {"state": "succeeded", "total": 1, "done": 1, "started_at": now, "finished_at": now}
    job_id = _insert(connection, new, now, **ended, result=result, snapshot_id=snapshot_id)
    return job_id or _same_request(connection, new)


def cancel(connection: Connection, job_id: str) -> list[JobRow]:
    """End the job now, and return the jobs that ended. Steps in flight lose their leases, so they store nothing."""
    running = sa.select(steps.c.id).where(in_state("running"), steps.c.job_id == job_id)
    connection.execute(running.order_by(steps.c.id).with_for_update()).all()
    job = _lock(connection, job_id)
    if job.row.finished_at is not None:
        return []
    _cancel_open_steps(job)
    conclusion.conclude(job, "cancelled")
    job.save()
    return [job.row, *(row for child in children(connection, job_id) for row in cancel(connection, child))]


def retry(connection: Connection, job_id: str, pool: str, *, queue_limit: int | None = None) -> None:
    job = _lock(connection, job_id)
    row = job.row
    if row.finished_at is None:
        raise conflict(f"Job {job_id} is still {row.state}. Wait for it to end, or cancel it, and then retry.")
    ours = steps.c.job_id == job_id
    unread_list = sa.select(steps.c.id).where(ours, in_state("failed"), steps.c.handler == "url_list").limit(1)
    if row.state == "succeeded" and not (row.failed or connection.scalar(unread_list)):
        raise conflict(f"Job {job_id} has nothing to retry: none of it failed or was cancelled.")
    _check_room(connection, queue_limit)
    _cancel_open_steps(job)
    blank = dict.fromkeys(("saved", "error_code", "error_message", "finished_at", "change"))
    # A row that was never a valid request would only fail again.
    again = (ours, in_state("failed", "cancelled"), steps.c.handler.not_in((conclusion.WEBHOOK, "invalid")))
    # What must come last, or depth by depth, takes its turn again.
    in_turn = sa.true() if row.spec.get("max_depth") is not None else steps.c.priority >= AFTER_ALL_LINKS
    hold = steps.update().where(*again, in_turn)
    connection.execute(hold.values(state="held", attempts=0, losses=0, **blank))
    row.pending = job.requeue(*again, attempts=0, losses=0, **blank)
    failed = sa.select(sa.func.count()).where(ours, steps.c.is_item, in_state("failed"))
    row.failed, row.cancelled = connection.execute(failed).scalar_one(), 0
    row.state, row.warnings = "queued", []
    row.finished_at = row.result = row.error_code = row.error_message = None
    conclusion.conclude_if_drained(job)
    job.save()
    adopt(connection, job_id, pool)


def pool_of(connection: Connection, job_id: str) -> str:
    pool: str | None = connection.scalar(sa.select(jobs.c.pool).where(jobs.c.id == job_id))
    if pool is None:
        raise no_such_job(job_id)
    return pool


def adopt(connection: Connection, job_id: str, pool: str) -> None:
    """Hand a job to the on-demand workers of `pool`."""
    connection.execute(jobs.update().where(jobs.c.id.in_([job_id, *children(connection, job_id)])).values(pool=pool))


def children(connection: Connection, job_id: str) -> Iterable[str]:
    """The crawls that a batch started."""
    return connection.scalars(sa.select(jobs.c.id).where(jobs.c.parent_id == job_id)).all()


def _check_room(connection: Connection, limit: int | None) -> None:
    """Call it before the job has a pending step, so that only the others count."""
    unfinished = sa.select(sa.func.count()).where(HAS_PENDING, jobs.c.finished_at.is_(None))
    if limit and connection.execute(unfinished).scalar_one() >= limit:
        message = (
            f"The queue is at its limit of {limit:,} unfinished jobs. "
            "Try again when some have ended, send many requests as one batch, or raise FETCHYARD_MAX_QUEUED_JOBS."
        )
        raise FetchyardError("rate_limited", message, blame="us", transient=True)


def _insert(connection: Connection, new: NewJob, now: float, **columns: Any) -> str | None:
    given = {name: value for name, value in vars(new).items() if name != "steps"}
    row = {**given, "warnings": [], "created_at": now, **columns}
    return new.id if bulk.insert(connection, jobs, [row], "skip", returning=("id",)) else None


def _same_request(connection: Connection, new: NewJob) -> str:
    earlier = sa.select(jobs.c.id, jobs.c.request_digest).where(jobs.c.idempotency_key == new.idempotency_key)
    job_id, digest = connection.execute(earlier).one()
    if digest != new.request_digest:
        raise conflict("That idempotency key was used with a different request. Use a new key for a new request.")
    return str(job_id)


def _lock(connection: Connection, job_id: str) -> OpenJob:
    job = OpenJob.lock(connection, [job_id], clock(connection)).get(job_id)
    if job is None:
        raise no_such_job(job_id)
    return job


def _cancel_open_steps(job: OpenJob) -> None:
    row = job.row
    for table in (queues, waits):
        job.connection.execute(table.delete().where(table.c.job_id == row.id))
    update = steps.update().where(steps.c.job_id == row.id, in_state(*OPEN_STATES))
    job.connection.execute(update.values(state="cancelled", finished_at=job.now, **NO_LEASE))
    row.pending, row.cancelled = 0, row.total - row.done - row.failed - row.skipped


def _warn_of_pause(job: OpenJob, host: str) -> None:
    times = job.connection.execute(sa.select(hosts.c.paused_until, hosts.c.next_at).where(hosts.c.host == host)).first()
    if (seconds := max(times or [0]) - job.now) > _LONG_PAUSE_SECONDS:
        job.warn([f"{host} may not be asked for another {seconds:.0f} s, by its own wish or after its errors."])
