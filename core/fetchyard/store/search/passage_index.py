"""Writes the passage index: FTS5 on SQLite, a GIN index on Postgres. Each distinct text is indexed once."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from fetchyard.store.db import bulk
from fetchyard.store.db.compression import pack, unpack
from fetchyard.store.db.database import Connection, is_postgres
from fetchyard.store.search.search_tables import passage_sets
from fetchyard.text import passages
from fetchyard.text.terms import reads_as_english, terms_of

NUMBER_BITS = 20
"""A passage's id is its text's id, followed by this many bits of its number in that text."""
NAMED_MARK = "^"
"""Starts a term of the heading that a passage stands directly under."""


class IndexEntry(NamedTuple):
    """One passage. The last three fields are terms with one space between them."""

    start: int
    end: int
    heading: str
    name: str
    """Of the nearest heading or defined term."""
    context: str
    """Of the page's title, the outer headings and the table's header."""
    body: str


class Prepared(NamedTuple):
    packed: bytes
    """The entries, kept so that scoring and removal never depend on cutting the text the same way again."""
    indexed: list[str]


def prepare(markdown: str, title: str) -> Prepared:
    entries = _entries_of(markdown, title)
    lines = "\n".join("\t".join((str(entry.start), str(entry.end), *entry[2:])) for entry in entries)
    return Prepared(pack(lines), [_indexed(entry) for entry in entries])


def _entries_of(markdown: str, title: str) -> list[IndexEntry]:
    english = reads_as_english(markdown[len(markdown) // 4 :])
    title = passages.label(title)
    entries = []
    for (headings, table_header), spans in groupby(passages.cut(markdown)[: 1 << NUMBER_BITS], key=itemgetter(2, 3)):
        *outer, nearest = (title, *(heading for heading in headings if heading not in title))
        shown = " ".join(passages.HEADING_SEPARATOR.join(filter(None, (*headings, table_header))).split())
        name, context = terms_of(nearest, english=english), terms_of(" ".join((*outer, table_header)), english=english)
        for start, end, _, _ in spans:
            entries.append(IndexEntry(start, end, shown, name, context, terms_of(markdown[start:end], english=english)))
    return entries


def lines_of(packed: bytes) -> list[str]:
    return unpack(packed).splitlines()


def entry_from(line: str) -> IndexEntry:
    start, end, heading, name, context, body = line.split("\t")
    return IndexEntry(int(start), int(end), heading, name, context, body)


def add(connection: Connection, entries: list[tuple[int, Prepared]]) -> None:
    entries = sorted(entries)  # FTS5 writes a segment whenever row ids fall.
    sets = [{"text_id": id, "passages": len(prepared.indexed), "body": prepared.packed} for id, prepared in entries]
    bulk.insert(connection, passage_sets, sets)
    rows = [row for text_id, prepared in entries for row in _rows(text_id, prepared.indexed)]
    if not rows:
        return
    if is_postgres(connection):
        # One string costs the driver far less than an array of strings does.
        lines = "\n".join(f"{id}\t{terms}" for id, terms in rows)
        connection.exec_driver_sql(_ADD_TO_POSTGRES, (lines,))
    else:
        connection.exec_driver_sql("INSERT INTO passage_index (rowid, terms) VALUES (?, ?)", rows)


def remove(connection: Connection, text_ids: list[int]) -> None:
    for first in range(0, len(text_ids), 200):
        chosen = passage_sets.c.text_id.in_(text_ids[first : first + 200])
        sets = connection.execute(passage_sets.delete().where(chosen).returning(*passage_sets.c)).all()
        if is_postgres(connection):
            ids = [(row.text_id << NUMBER_BITS) + number for row in sets for number in range(row.passages)]
            connection.exec_driver_sql("DELETE FROM passage_index WHERE id = ANY(%s::bigint[])", (ids,))
        elif rows := [
            row
            for text_id, _, packed in sorted(sets)
            for row in _rows(text_id, (_indexed(entry_from(line)) for line in lines_of(packed)))
        ]:
            connection.exec_driver_sql(_REMOVE_FROM_SQLITE, rows)
    if text_ids and not is_postgres(connection):
        _reclaim(connection, len(text_ids))


def _reclaim(connection: Connection, removed: int) -> None:
    """FTS5 frees a deleted row only when segments merge. The work is bounded, since it holds the write lock."""
    connection.exec_driver_sql("SAVEPOINT flushed")  # It makes FTS5 write out the deletions that it holds in memory.
    merge = "INSERT INTO passage_index (passage_index, rank) VALUES ('merge', ?)"
    connection.exec_driver_sql(merge, (-(2000 + 4 * removed),))


def _indexed(entry: IndexEntry) -> str:
    """Each term once, and in order: Postgres sorts them far more slowly."""
    named = [NAMED_MARK + term for term in entry.name.split()]
    return " ".join(sorted({*named, *f"{entry.name} {entry.context} {entry.body}".split()}))


def _rows(text_id: int, indexed: Iterable[str]) -> Iterable[tuple[int, str]]:
    return enumerate(indexed, text_id << NUMBER_BITS)


_ADD_TO_POSTGRES = r"""
    INSERT INTO passage_index
    SELECT split_part(line, E'\t', 1)::bigint, split_part(line, E'\t', 2)::tsvector
    FROM unnest(string_to_array(%s, E'\n')) AS line
"""
_REMOVE_FROM_SQLITE = "INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', ?, ?)"
