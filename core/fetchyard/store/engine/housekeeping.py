"""Deleting jobs, and the pages that no kept job needs. It goes in small transactions, so workers carry on."""

from collections.abc import Sequence

import sqlalchemy as sa

from fetchyard.kinds.base import KINDS, unknown_kind
from fetchyard.results import Pruned
from fetchyard.store.db.bulk import among
from fetchyard.store.db.database import Connection, Database, clock
from fetchyard.store.db.tables import (
    HAS_PENDING,
    NOT_DELETED,
    cited,
    jobs,
    library,
    pages,
    queues,
    skipped_links,
    snapshots,
    steps,
    texts,
    waits,
)
from fetchyard.store.engine import job_settings
from fetchyard.store.engine.jobs import conflict, family, no_such_job
from fetchyard.store.search import passage_index

_AT_ONCE = 200


def delete_job(database: Database, job_id: str) -> Pruned:
    with database.write(alone=True) as connection:
        _mark(connection, job_id)
    pruned = Pruned()
    _remove_marked(database, pruned)
    _tidy_up(database)
    return pruned


def prune(database: Database, older_than_seconds: float) -> Pruned:
    pruned = Pruned()
    with database.read() as connection:
        old = jobs.c.finished_at < clock(connection) - older_than_seconds
    ended = sa.select(jobs.c.id).where(old, jobs.c.pending == 0, jobs.c.parent_id.is_(None), NOT_DELETED)
    ended = ended.where(jobs.c.kind.in_(KINDS))
    job_ids: Sequence[str] = [""]
    while job_ids:
        with database.write(alone=True) as connection:
            needed = _needed_jobs(connection)
            parents = connection.scalars(sa.select(jobs.c.parent_id).where(among(jobs.c.id, needed))).all()
            job_ids = connection.scalars(
                ended.where(jobs.c.id.not_in([*needed, *filter(None, parents)])).limit(1)
            ).all()
            for job_id in job_ids:
                _mark(connection, job_id)
        _remove_marked(database, pruned)
    after = ""
    while True:
        with database.write(alone=True) as connection:
            following = sa.select(snapshots.c.id).where(snapshots.c.id > after).order_by(snapshots.c.id)
            ids = connection.scalars(following.limit(_AT_ONCE)).all()
            pruned.snapshots += _delete_unused(connection, ids)
        if not ids:
            break
        after = ids[-1]
    _tidy_up(database)
    return pruned


def _needed_jobs(connection: Connection) -> dict[str, str]:
    """Each job that an unfinished one needs, and that unfinished one."""
    unfinished = sa.select(jobs.c.id, jobs.c.kind, jobs.c.context).where(HAS_PENDING, jobs.c.finished_at.is_(None))
    return {
        needed: row.id
        for row in connection.execute(unfinished.where(jobs.c.kind.in_(KINDS)))
        for needed in KINDS[row.kind].context.model_validate(row.context).needed_jobs()
    }


def _mark(connection: Connection, job_id: str) -> None:
    """The job goes at once and whole, so a deletion that is cut short leaves nothing that looks like a result."""
    ours = jobs.c.id.in_(family(connection, job_id))
    rows = connection.execute(sa.select(jobs.c.id, jobs.c.kind, jobs.c.state, jobs.c.finished_at).where(ours)).all()
    if not rows:
        raise no_such_job(job_id)
    needed = _needed_jobs(connection)
    for row in rows:
        if row.kind not in KINDS:
            raise unknown_kind(row.id, row.kind)
        if row.finished_at is None:
            raise conflict(f"Job {row.id} is still {row.state}. Cancel it first.")
        if row.id in needed:
            raise conflict(
                f"Job {needed[row.id]} is searching job {row.id}, or being compared with it. Wait for it, or cancel it."
            )
    connection.execute(jobs.update().where(ours).values(deleted=True, scope_key=None, idempotency_key=None, pending=0))
    connection.execute(queues.delete().where(among(queues.c.job_id, (row.id for row in rows))))


def _remove_marked(database: Database, pruned: Pruned) -> None:
    """This also finishes what an earlier call began."""
    with database.read() as connection:
        marked = connection.scalars(sa.select(jobs.c.id).where(jobs.c.deleted.is_not(None))).all()
    for job_id in marked:
        _remove(database, job_id, pruned)


def _remove(database: Database, job_id: str, pruned: Pruned) -> None:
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
        freed = connection.scalars(jobs.delete().where(jobs.c.id == job_id).returning(jobs.c.snapshot_id)).all()
        pruned.snapshots += _delete_unused(connection, [id for id in freed if id])
        pruned.jobs += len(freed)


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


def _tidy_up(database: Database) -> None:
    with database.write(alone=True) as connection:
        job_settings.remove_unused(connection, database.settings.home)
    _give_back_space(database)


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
