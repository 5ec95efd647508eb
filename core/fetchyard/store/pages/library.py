"""Which stored pages a search covers: the whole library, or one job's own."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from fetchyard.store.db.bulk import among
from fetchyard.store.db.database import Connection
from fetchyard.store.db.tables import NOT_DELETED, jobs, library, snapshots, steps
from fetchyard.store.engine.jobs import no_such_job


class SearchablePage(NamedTuple):
    snapshot_id: str
    text_id: int
    url: str
    title: str
    published: str | None
    language: str | None
    fetched_at: float


_PAGES = sa.select(snapshots.c.id, snapshots.c.text_id, snapshots.c.final_url).add_columns(
    *(snapshots.c[name] for name in SearchablePage._fields[3:])
)


class Family(NamedTuple):
    """A job and the jobs under it."""

    ids: tuple[str, ...]
    finished_at: float | None
    """None while any of them may still add pages."""


def family_of(connection: Connection, job_id: str) -> Family:
    related = sa.or_(jobs.c.id == job_id, jobs.c.parent_id == job_id)
    rows = connection.execute(
        sa.select(jobs.c.id, jobs.c.finished_at).where(related, NOT_DELETED).order_by(jobs.c.id)
    ).all()
    if not rows:
        raise no_such_job(job_id)
    ends = [row.finished_at for row in rows]
    return Family(tuple(row.id for row in rows), None if None in ends else max(ends))


def text_ids(connection: Connection, family: Family | None, url_parts: Sequence[str]) -> set[int]:
    """The texts of a family's pages, or else of the library's. With `url_parts`, of pages whose URL holds one."""
    holders = [library.join(snapshots)] if family is None else [steps, jobs]
    found: set[int] = set()
    for holder in holders:
        query = sa.select(snapshots.c.text_id).select_from(holder)
        if family is not None:
            query = query.where(_holds(family, of_steps=holder is steps))
        if url_parts:
            query = query.where(sa.or_(*(snapshots.c.final_url.icontains(part, autoescape=True) for part in url_parts)))
        found.update(connection.scalars(query))
    return found


def pages_with_texts(connection: Connection, family: Family | None, texts: Collection[int]) -> list[SearchablePage]:
    if family is None:
        in_scope: sa.ColumnElement[bool] = sa.exists().where(library.c.snapshot_id == snapshots.c.id)
    else:
        in_scope = sa.or_(*(sa.exists().where(_holds(family, of_steps=choice)) for choice in (True, False)))
    return [
        SearchablePage(*row) for row in connection.execute(_PAGES.where(among(snapshots.c.text_id, texts), in_scope))
    ]


def pages_by_id(connection: Connection, snapshot_ids: Collection[str]) -> dict[str, SearchablePage]:
    return {
        row.id: SearchablePage(*row) for row in connection.execute(_PAGES.where(snapshots.c.id.in_(list(snapshot_ids))))
    }


def _holds(family: Family, *, of_steps: bool) -> sa.ColumnElement[bool]:
    if of_steps:
        return sa.and_(steps.c.snapshot_id == snapshots.c.id, steps.c.job_id.in_(family.ids), steps.c.state == "done")
    # A fetch that was answered from the store has no step.
    return sa.and_(jobs.c.snapshot_id == snapshots.c.id, jobs.c.id.in_(family.ids))
