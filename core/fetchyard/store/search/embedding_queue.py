"""The texts that are next to get vectors, and which worker has each in hand.

A claim lasts as long as its worker is alive, so it needs no renewing. A text that two workers embed is stored once.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from fetchyard.store.db.bulk import among
from fetchyard.store.db.database import Clock, Connection, upsert
from fetchyard.store.db.tables import snapshots, workers
from fetchyard.store.pages.page_store import read_texts
from fetchyard.store.search.passage_index import entry_from
from fetchyard.store.search.passage_search import passage_lines
from fetchyard.store.search.search_tables import embedding_queue as queue
from fetchyard.store.search.search_tables import passage_sets

_CLAIMED_TEXTS, _CLAIMED_PASSAGES = 64, 128
"""About a second's work, which is all that a kill loses."""


class PassageText(NamedTuple):
    title: str
    heading: str
    text: str


def add(connection: Connection, model: str, text_ids: Collection[int], *, searched: bool) -> None:
    """Texts that were searched go to the front, also if they are queued already."""
    sets = passage_sets.c
    rows = sa.select(sa.literal(model, sa.Text), sets.text_id, sets.passages, Clock() if searched else sa.literal(0))
    rows = rows.where(among(sets.text_id, text_ids)).order_by(sets.text_id).with_for_update(read=True, key_share=True)
    insert = upsert(connection, queue).from_select(["model", "text_id", "passages", "priority"], rows)
    if searched:
        to_front = {"priority": insert.excluded.priority}
        key = [queue.c.text_id, queue.c.model]
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=to_front, where=queue.c.priority >= 0))
    else:
        connection.execute(insert.on_conflict_do_nothing())


def front(connection: Connection, model: str, worker: str) -> float | None:
    """The priority of the text that the worker could claim next."""
    priority: float | None = connection.scalar(sa.select(sa.func.max(queue.c.priority)).where(*_free(model, worker)))
    return priority


def claim(connection: Connection, model: str, worker: str) -> list[int]:
    """The next few texts. One that has failed comes alone, so that it cannot make others fail with it."""
    first = sa.select(queue).where(*_free(model, worker)).order_by(queue.c.priority.desc(), queue.c.text_id.desc())
    claimed: list[int] = []
    passages = 0
    for row in connection.execute(first.limit(_CLAIMED_TEXTS).with_for_update(skip_locked=True, of=queue)).all():
        passages += row.passages
        if claimed and (passages > _CLAIMED_PASSAGES or row.priority < 0):
            break
        claimed.append(row.text_id)
    connection.execute(queue.update().where(*_these(model, claimed)).values(worker=worker))
    return claimed


def put_last(connection: Connection, model: str, text_ids: Collection[int]) -> None:
    connection.execute(queue.update().where(*_these(model, text_ids)).values(worker=None, priority=0 - Clock()))


def remove(connection: Connection, model: str, text_ids: Collection[int]) -> None:
    connection.execute(queue.delete().where(*_these(model, text_ids)))


def queued_passages(connection: Connection, model: str) -> int:
    return connection.scalar(sa.select(sa.func.sum(queue.c.passages)).where(queue.c.model == model)) or 0


def newest_text(connection: Connection) -> int | None:
    newest: int | None = connection.scalar(sa.select(sa.func.max(passage_sets.c.text_id)))
    return newest


def sizes(connection: Connection, text_ids: Collection[int]) -> dict[int, int]:
    """How many passages each text has."""
    sets = passage_sets.c
    rows = connection.execute(sa.select(sets.text_id, sets.passages).where(among(sets.text_id, text_ids)))
    return {row.text_id: row.passages for row in rows}


def passages_of(connection: Connection, text_ids: Sequence[int]) -> dict[int, list[PassageText]]:
    """Leaves out the texts that were pruned a moment ago."""
    text_id = snapshots.c.text_id
    titled = sa.select(text_id, sa.func.min(snapshots.c.title)).where(among(text_id, text_ids)).group_by(text_id)
    titles = {row[0]: row[1] for row in connection.execute(titled)}
    markdown = read_texts(connection, text_ids)
    return {
        id: [
            PassageText(titles.get(id, ""), entry.heading, markdown[id][entry.start : entry.end])
            for entry in map(entry_from, lines)
        ]
        for id, lines in passage_lines(connection, markdown).items()
    }


def _free(model: str, worker: str) -> tuple[sa.ColumnElement[bool], ...]:
    holder = (workers.c.id == queue.c.worker, workers.c.id != worker, workers.c.alive_until > Clock())
    return queue.c.model == model, ~sa.exists().where(*holder)


def _these(model: str, text_ids: Collection[int]) -> tuple[sa.ColumnElement[bool], ...]:
    return queue.c.model == model, among(queue.c.text_id, text_ids)
