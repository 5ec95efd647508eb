"""Steps that wait for other steps of their job, or for its child jobs.

No wake-up is missed, since a wait begins and ends under the lock of the job that holds what is awaited.
"""

from collections.abc import Collection

import sqlalchemy as sa

from fetchyard.store.db import bulk
from fetchyard.store.db.tables import in_state, steps, waits
from fetchyard.store.engine.open_job import OpenJob

OPEN_STATES = ("held", "queued", "running", "waiting")
_OF_JOB = waits.c.job_id == sa.bindparam("job")
_ANY = sa.select(waits.c.step_id).where(_OF_JOB).limit(1)
_AWAITED = _ANY.where(waits.c.awaited_key == sa.bindparam("key"))
_OVER = waits.delete().where(_OF_JOB, waits.c.awaited_key == sa.bindparam("key")).returning(waits.c.step_id)
_LOCK = sa.select(steps.c.id).where(bulk.among(steps.c.id)).order_by(steps.c.id).with_for_update()


def key_of_job(job_id: str) -> str:
    return f"job:{job_id}"


def begin(job: OpenJob, step_id: int, keys: Collection[str]) -> None:
    bulk.insert(job.connection, waits, [{"job_id": job.row.id, "awaited_key": key, "step_id": step_id} for key in keys])


def any_step_waits(job: OpenJob) -> bool:
    return job.connection.scalar(_ANY, {"job": job.row.id}) is not None


def wake(job: OpenJob, ended_keys: Collection[str]) -> None:
    # A key at a time, for the reason that `of_step` gives.
    waiters = {id for key in ended_keys for id in job.connection.scalars(_OVER, {"job": job.row.id, "key": key})}
    if waiters:
        # Two child jobs that end together would else each leave the wake-up to the other.
        job.connection.execute(_LOCK, {"among": waiters}).all()
        still_waits = sa.select(waits.c.step_id).where(waits.c.step_id == steps.c.id).limit(1).scalar_subquery()
        job.requeue(bulk.among(steps.c.id, waiters), in_state("waiting"), still_waits.is_(None))


def wake_parent(job: OpenJob) -> None:
    if parent := job.parent():
        wake(parent, [key_of_job(job.row.id)])
        parent.open_queues()
        job.ready |= parent.ready


def release_awaited(job: OpenJob, held_keys: Collection[str]) -> None:
    """A held step waits for the rest of its job, so one that a step waits for would never start."""
    job.flush()
    for key in held_keys:
        if job.connection.scalar(_AWAITED, {"job": job.row.id, "key": key}):
            job.row.pending += job.requeue(steps.c.job_id == job.row.id, steps.c.key == key, in_state("held"))
