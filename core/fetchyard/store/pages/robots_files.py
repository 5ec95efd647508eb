"""The robots.txt of each origin, shared by all workers."""

from typing import NamedTuple

import sqlalchemy as sa

from fetchyard.store.db.compression import pack, unpack
from fetchyard.store.db.database import Connection, clock, upsert
from fetchyard.store.stats.domain_tables import robots_files

_KEPT_SECONDS = 7 * 86_400


class RobotsFile(NamedTuple):
    text: str
    age: float


def find(connection: Connection, origin: str) -> RobotsFile | None:
    row = connection.execute(sa.select(robots_files).where(robots_files.c.origin == origin)).first()
    return RobotsFile(unpack(row.body), clock(connection) - row.fetched_at) if row else None


def save(connection: Connection, origin: str, text: str, now: float) -> None:
    values = {"body": pack(text), "fetched_at": now}
    insert = upsert(connection, robots_files).values(origin=origin, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["origin"], set_=values))


def prune(connection: Connection, now: float) -> None:
    connection.execute(robots_files.delete().where(robots_files.c.fetched_at < now - _KEPT_SECONDS))
