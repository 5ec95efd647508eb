"""Keeping leases alive, and giving their steps back to the queue."""

from collections.abc import Collection

import sqlalchemy as sa

from fetchyard.store.db.bulk import among
from fetchyard.store.db.database import Clock, Connection, clock
from fetchyard.store.db.tables import in_state, steps
from fetchyard.store.engine.open_job import open_queues

NO_LEASE = {"worker": None, "token": None, "lease_until": None}
_HELD = sa.select(steps.c.id).where(in_state("running"), steps.c.lease_until >= Clock()).limit(1)
_EXPIRED = sa.select(steps.c.id).where(in_state("running"), steps.c.lease_until < Clock()).limit(1)


def renew(connection: Connection, tokens: Collection[str], seconds: float) -> None:
    """Only the leases that a worker knows it holds: one whose claim's reply was lost must run out."""
    ours = _lock(among(steps.c.token, tokens), wait=False)
    connection.execute(steps.update().where(steps.c.id.in_(ours)).values(lease_until=Clock() + seconds))


def any_held(connection: Connection) -> bool:
    """Whether a step is at work, on any worker."""
    return connection.scalar(_HELD) is not None


def any_expired(connection: Connection) -> bool:
    return connection.scalar(_EXPIRED) is not None


def free_expired(connection: Connection) -> int:
    return _free(connection, steps.c.lease_until < Clock(), lost=True, wait=False)


def free_worker(connection: Connection, worker: str, *, lost: bool) -> int:
    """Hand back a worker's steps. Those that were `lost` with it are suspected of having killed it."""
    return _free(connection, steps.c.worker == worker, lost=lost)


def free_stuck(connection: Connection, step_ids: Collection[int], worker: str) -> int:
    return _free(connection, sa.and_(steps.c.id.in_(list(step_ids)), steps.c.worker == worker), lost=True)


def _lock(condition: sa.ColumnElement[bool], *, wait: bool) -> sa.Select[int]:
    """What is done again and again passes over locked steps. A hand-back has one chance, so it waits for them."""
    running = sa.select(steps.c.id).where(in_state("running"), condition)
    return running.order_by(steps.c.id).with_for_update() if wait else running.with_for_update(skip_locked=True)


def _free(connection: Connection, condition: sa.ColumnElement[bool], *, lost: bool, wait: bool = True) -> int:
    update = steps.update().where(steps.c.id.in_(_lock(condition, wait=wait)))
    update = update.values(state="queued", losses=steps.c.losses + int(lost), **NO_LEASE)
    freed = connection.execute(update.returning(steps.c.job_id, steps.c.lane, steps.c.host)).all()
    open_queues(connection, dict.fromkeys(map(tuple, freed), clock(connection)))
    return len(freed)
