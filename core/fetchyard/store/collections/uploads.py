"""Local files' bytes travel to the workers through the database, so no worker ever opens a caller's path."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa
import zstandard

from fetchyard.store.collections.collection_tables import uploads
from fetchyard.store.db import bulk
from fetchyard.store.db.database import Clock, Connection, Database, clock, disk_full
from fetchyard.store.db.tables import jobs

_ABANDONED_AFTER_SECONDS = 86_400


def write(database: Database, job_id: str, bodies: Mapping[str, bytes]) -> None:
    """`bodies` are by their steps' keys."""
    if not database.has_room():
        raise disk_full()
    rows = [{"job_id": job_id, "key": key, "body": zstandard.compress(body, 1)} for key, body in bodies.items()]
    with database.write() as connection:
        now = clock(connection)
        bulk.insert(connection, uploads, [{**row, "created_at": now} for row in rows])


def read(connection: Connection, job_id: str, key: str) -> bytes | None:
    body = connection.scalar(sa.select(uploads.c.body).filter_by(job_id=job_id, key=key))
    return None if body is None else zstandard.decompress(body)


def remove(connection: Connection, job_id: str, keys: Collection[str]) -> None:
    connection.execute(uploads.delete().where(uploads.c.job_id == job_id, bulk.among(uploads.c.key, keys)))


def remove_all(connection: Connection, job_ids: Collection[str]) -> None:
    connection.execute(uploads.delete().where(bulk.among(uploads.c.job_id, job_ids)))


def remove_abandoned(connection: Connection) -> None:
    """Those of a client that died before it had stored their job."""
    old = uploads.c.created_at < Clock() - _ABANDONED_AFTER_SECONDS
    connection.execute(uploads.delete().where(old, ~sa.exists().where(jobs.c.id == uploads.c.job_id)))
