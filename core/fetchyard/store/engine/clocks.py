"""Notices that the database's clock was set back, and moves all that waits for a time back with it."""

import sqlalchemy as sa

from fetchyard.store.db.database import Clock, Connection, clock
from fetchyard.store.db.tables import HAS_PENDING, clock_mark, hosts, in_state, jobs, queues, steps, workers

_TOLERANCE_SECONDS = 2
_SET_BACK = sa.select(clock_mark.c.seen_at).where(clock_mark.c.seen_at > Clock() + _TOLERANCE_SECONDS)
_UNLOCKED = sa.select(clock_mark.c.id).where(clock_mark.c.seen_at < Clock()).with_for_update(skip_locked=True)
_MARK = clock_mark.update().where(clock_mark.c.id.in_(_UNLOCKED)).values(seen_at=Clock())


def mark(connection: Connection) -> None:
    """Note the latest time that the clock has shown."""
    connection.execute(_MARK)


def follow(connection: Connection) -> None:
    """Every wait keeps the length that it had left at the last mark."""
    if not (connection.scalar(_SET_BACK) and (seen_at := connection.scalar(_SET_BACK.with_for_update()))):
        return
    now = clock(connection)

    def move(column: sa.Column[float], *chosen: sa.ColumnElement[bool], earliest: float = 0) -> None:
        moved = column - (seen_at - now)
        update = column.table.update().where(column > max(now, earliest), *chosen)
        connection.execute(update.values({column: sa.case((moved < earliest, earliest), else_=moved)}))

    # A lease or a heartbeat may date from after the change, so its holder gets time to renew it.
    soon = now + _TOLERANCE_SECONDS
    move(steps.c.lease_until, in_state("running"), earliest=soon)
    move(steps.c.run_at, steps.c.job_id.in_(sa.select(jobs.c.id).where(HAS_PENDING)), steps.c.finished_at.is_(None))
    for column in (jobs.c.created_at, jobs.c.started_at):
        move(column, jobs.c.finished_at.is_(None))
    for column in (queues.c.due_at, hosts.c.next_at, hosts.c.paused_until, hosts.c.barred_until, workers.c.seen_at):
        move(column)
    move(workers.c.alive_until, earliest=soon)
    connection.execute(clock_mark.update().values(seen_at=now))
