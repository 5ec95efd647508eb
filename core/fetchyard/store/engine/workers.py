"""Which workers are alive."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from fetchyard.status import Capability, Worker
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Clock, Connection, clock
from fetchyard.store.db.tables import HAS_PENDING, jobs, workers
from fetchyard.store.pages.page_store import moment

_FORGOTTEN_AFTER_SECONDS = 3600
_AND = "+"
_ALIVE = workers.c.alive_until > Clock()
_MAY_RUN = sa.select(workers.c.role, workers.c.pool, workers.c.disk_full).where(
    _ALIVE, sa.or_(workers.c.pool.is_(None), workers.c.pool == sa.bindparam("pool"))
)
_UPDATE = workers.update().where(workers.c.id == sa.bindparam("worker"))


class LiveWorker(NamedTuple):
    roles: list[str]
    pool: str | None
    disk_full: bool


def announce(
    connection: Connection,
    worker: str,
    roles: Sequence[str],
    pool: str | None,
    capabilities: Sequence[Capability],
    seconds: float,
) -> None:
    now = clock(connection)
    alive = {"seen_at": now, "alive_until": now + seconds}
    if not connection.execute(_UPDATE, {"worker": worker, **alive}).rowcount:
        row = {"id": worker, "role": _AND.join(roles), "pool": pool, "started_at": now, **alive}
        bulk.insert(connection, workers, [{**row, "capabilities": [each.model_dump() for each in capabilities]}])


def report_disk(connection: Connection, worker: str, *, full: bool) -> None:
    """Changing a row in place usually needs no room. Only so can a client learn that Postgres's disk is full."""
    connection.execute(_UPDATE, {"worker": worker, "disk_full": full})


def remove(connection: Connection, worker: str) -> None:
    long_dead = workers.c.alive_until < clock(connection) - _FORGOTTEN_AFTER_SECONDS
    connection.execute(workers.delete().where(sa.or_(workers.c.id == worker, long_dead)))


def who_may_run(connection: Connection, pool: str | None) -> list[LiveWorker]:
    """The live workers that may run the jobs of `pool`."""
    rows = connection.execute(_MAY_RUN, {"pool": pool})
    return [LiveWorker(row.role.split(_AND), row.pool, bool(row.disk_full)) for row in rows]


def any_lacks_room(connection: Connection) -> bool:
    return connection.scalar(sa.select(workers.c.id).where(_ALIVE, workers.c.disk_full).limit(1)) is not None


def alive(connection: Connection) -> list[Worker]:
    rows = connection.execute(sa.select(workers).where(_ALIVE).order_by(workers.c.id))
    return [
        Worker(
            id=row.id,
            role=row.role,
            roles=row.role.split(_AND),
            on_demand=row.pool is not None,
            started_at=moment(row.started_at),
            seen_at=moment(row.seen_at),
            capabilities=[*row.capabilities, *_failing_index(row.index_plan)],
        )
        for row in rows
    ]


def _failing_index(plan: dict[str, Any] | None) -> list[Capability]:
    problem = (plan or {}).get("problem")
    return [Capability(name="index", state="failing", detail=problem)] if problem else []


def pool_is_in_use(connection: Connection, pool: str, idle_seconds: float) -> bool:
    now = clock(connection)
    lately = jobs.c.finished_at.between(now - idle_seconds, now + idle_seconds)
    return any(
        connection.scalar(sa.select(jobs.c.id).where(jobs.c.pool == pool, sign).limit(1))
        for sign in (HAS_PENDING, lately)
    )
