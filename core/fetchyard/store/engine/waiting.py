"""Steps that wait for other steps of their job. The job's lock keeps a wake-up from being missed."""

from collections.abc import Sequence

import sqlalchemy as sa

from fetchyard.store.db import bulk
from fetchyard.store.db.tables import in_state, steps, waits
from fetchyard.store.engine.open_job import OpenJob
from fetchyard.work import NewStep, Step

OPEN_STATES = ("held", "queued", "running", "waiting")
_OVER = (
    waits.delete()
    .where(waits.c.job_id == sa.bindparam("job"), waits.c.awaited_key == sa.bindparam("key"))
    .returning(waits.c.step_id)
)


def begin(job: OpenJob, step: Step, after: Sequence[NewStep]) -> bool:
    """Add the awaited steps that are new, and say whether any is still to end."""
    awaited = {new.key: new for new in after}
    states = job.states(awaited)
    for key, new in awaited.items():
        if key not in states:
            job.add(new)
    open_keys = [key for key in awaited if states.get(key, "queued") in OPEN_STATES]
    rows = [{"job_id": job.row.id, "awaited_key": key, "step_id": step.id} for key in open_keys]
    bulk.insert(job.connection, waits, rows)
    return bool(open_keys)


def wake(job: OpenJob, ended_keys: Sequence[str]) -> None:
    # A key at a time, for the reason that `of_step` gives.
    waiters = {id for key in ended_keys for id in job.connection.scalars(_OVER, {"job": job.row.id, "key": key})}
    if waiters:
        still_waits = sa.select(waits.c.step_id).where(waits.c.step_id == steps.c.id).limit(1).scalar_subquery()
        job.requeue(bulk.among(steps.c.id, waiters), in_state("waiting"), still_waits.is_(None))
