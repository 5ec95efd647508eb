"""Deleting jobs, and the pages that no kept job needs. It goes in small transactions, so workers carry on."""

from collections.abc import Sequence

import sqlalchemy as sa

from fetchyard.results import Pruned
from fetchyard.store import items, passage_index
from fetchyard.store.database import Connection, Database, clock
from fetchyard.store.jobs import children, conflict
from fetchyard.store.tables import cited, jobs, library, pages, queues, skipped_links, snapshots, steps, texts, waits

_AT_ONCE = 200


def delete_job(database: Database, job_id: str) -> Pruned:
    pruned = Pruned()
    _delete_job(database, job_id, pruned)
    _give_back_space(database)
    return pruned


def prune(database: Database, older_than_seconds: float) -> Pruned:
    pruned = Pruned()
    with database.read() as connection:
        old = jobs.c.finished_at < clock(connection) - older_than_seconds
    while True:
        with database.read() as connection:
            ended = sa.select(jobs.c.id).where(old, jobs.c.pending == 0, jobs.c.parent_id.is_(None)).limit(1)
            job_id = connection.scalar(ended)
        if job_id is None:
            break
        _delete_job(database, job_id, pruned)
    after = ""
    while True:
        with database.write(alone=True) as connection:
            following = sa.select(snapshots.c.id).where(snapshots.c.id > after).order_by(snapshots.c.id)
            ids = connection.scalars(following.limit(_AT_ONCE)).all()
            pruned.snapshots += _delete_unused(connection, ids)
        if not ids:
            break
        after = ids[-1]
    _give_back_space(database)
    return pruned


def _delete_job(database: Database, job_id: str, pruned: Pruned) -> None:
    with database.read() as connection:
        if (row := items.job_row(connection, job_id)).finished_at is None:
            raise conflict(f"Job {job_id} is still {row.state}. Cancel it first.")
        started = children(connection, job_id)
    for child in started:
        _delete_job(database, child, pruned)
    for table, key in ((steps, steps.c.key), (cited, cited.c.snapshot_id)):
        ours = table.c.job_id == job_id
        after: str | None = ""
        while after is not None:
            with database.write(alone=True) as connection:
                following = sa.select(key).where(ours, key > after).order_by(key)
                last = connection.scalar(following.offset(_AT_ONCE).limit(1))
                some = table.delete().where(ours, key > after, sa.true() if last is None else key <= last)
                freed = connection.scalars(some.returning(table.c.snapshot_id)).all()
                pruned.snapshots += _delete_unused(connection, [id for id in freed if id])
            after = last
    with database.write(alone=True) as connection:
        for table in (queues, waits, skipped_links):
            connection.execute(table.delete().where(table.c.job_id == job_id))
        connection.execute(jobs.delete().where(jobs.c.id == job_id))
        pruned.snapshots += _delete_unused(connection, [row.snapshot_id] if row.snapshot_id else [])
    pruned.jobs += 1


def _delete_unused(connection: Connection, candidates: Sequence[str]) -> int:
    in_use = [sa.exists().where(table.c.snapshot_id == snapshots.c.id) for table in (steps, cited, jobs)]
    query = sa.select(snapshots.c.id, snapshots.c.text_id).where(snapshots.c.id.in_(candidates), ~sa.or_(*in_use))
    unused = dict(connection.execute(query).all())
    if not unused:
        return 0
    connection.execute(pages.delete().where(pages.c.snapshot_id.in_(unused)))
    emptied = connection.scalars(
        library.delete().where(library.c.snapshot_id.in_(unused)).returning(library.c.url_key)
    ).all()
    connection.execute(snapshots.delete().where(snapshots.c.id.in_(unused)))
    # An earlier snapshot that another job keeps is now the newest. Ids rise with time.
    newest = sa.select(snapshots.c.library_key, sa.func.max(snapshots.c.id)).where(snapshots.c.library_key.in_(emptied))
    connection.execute(
        library.insert().from_select(["url_key", "snapshot_id"], newest.group_by(snapshots.c.library_key))
    )
    shared = sa.exists().where(snapshots.c.text_id == texts.c.id)
    if text_ids := list(connection.scalars(sa.select(texts.c.id).where(texts.c.id.in_(unused.values()), ~shared))):
        passage_index.remove(connection, text_ids)
        connection.execute(texts.delete().where(texts.c.id.in_(text_ids)))
    return len(unused)


def _give_back_space(database: Database) -> None:
    """SQLite keeps freed pages unless it is asked. Postgres reuses them after its own vacuum."""
    if not database.embedded:
        return
    with database.read() as connection:
        driver = connection.connection.driver_connection
        assert driver
        for _ in range(0, driver.execute("PRAGMA freelist_count").fetchone()[0], 2000):
            driver.executescript("PRAGMA incremental_vacuum(2000)")
        driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")
