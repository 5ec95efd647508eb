"""Which workers are alive."""

from collections.abc import Sequence

import sqlalchemy as sa

from fetchyard.results import Capability, Worker
from fetchyard.store.database import Connection, clock, upsert
from fetchyard.store.pages import moment
from fetchyard.store.tables import workers

_FORGOTTEN_AFTER_SECONDS = 3600


def announce(
    connection: Connection, worker: str, role: str, pool: str | None, capabilities: Sequence[Capability], seconds: float
) -> None:
    now = clock(connection)
    alive = {"seen_at": now, "alive_until": now + seconds}
    row = {"id": worker, "role": role, "pool": pool, "started_at": now, **alive}
    insert = upsert(connection, workers).values(**row, capabilities=[each.model_dump() for each in capabilities])
    connection.execute(insert.on_conflict_do_update(index_elements=[workers.c.id], set_=alive))


def remove(connection: Connection, worker: str) -> None:
    long_dead = workers.c.alive_until < clock(connection) - _FORGOTTEN_AFTER_SECONDS
    connection.execute(workers.delete().where(sa.or_(workers.c.id == worker, long_dead)))


def count_alive(connection: Connection, *, pool: str | None, role: str | None = None) -> int:
    """The live workers that may run the jobs of `pool`."""
    query = sa.select(sa.func.count()).where(workers.c.alive_until > clock(connection))
    query = query.where(sa.or_(workers.c.pool.is_(None), workers.c.pool == pool))
    return connection.execute(query.where(workers.c.role == role) if role else query).scalar_one()


def alive(connection: Connection) -> list[Worker]:
    rows = connection.execute(
        sa.select(workers).where(workers.c.alive_until > clock(connection)).order_by(workers.c.id)
    )
    return [
        Worker.model_validate(
            {**row, "on_demand": row["pool"] is not None, **{at: moment(row[at]) for at in ("started_at", "seen_at")}}
        )
        for row in rows.mappings()
    ]
