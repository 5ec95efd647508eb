"""Shortlists the passages whose codes are nearest to a query's: in memory for SQLite, in the server for Postgres.

Both rank by the law of cosines, less the query's own term: radius * (radius - 2 * query's radius * cos(angle)).
"""

import logging
import math
import threading
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from fetchyard.store.db.database import Connection, Row
from fetchyard.store.search.passage_index import NUMBER_BITS
from fetchyard.store.search.passage_search import SearchScope
from fetchyard.store.search.vectors_codes import BITS, Codes, Floats

log = logging.getLogger(__name__)

_BLOCK = 32_768
"""Codes are scanned this many at a time, so that the sums stay in the processor's cache."""
_NARROW_SHARE, _SAMPLED_PERCENT = 0.05, 1
_COSINES = np.cos(np.arange(BITS + 1) * np.pi / BITS).astype(np.float32)

_ADDED_CODES = f"""
    SELECT sets.id, (text_id << {NUMBER_BITS}) + number, radius, code
    FROM vector_sets AS sets CROSS JOIN passage_codes USING (text_id, model_id)
    WHERE sets.id > ? AND model_id = ? ORDER BY sets.id"""
_ADDED_CODE = np.dtype([("set", "i8"), ("id", "i8"), ("radius", "f4"), ("code", f"V{BITS // 8}")])
_PGVECTOR_FUNCTION = """
    SELECT pronamespace::regnamespace || '.hamming_distance'
    FROM pg_proc JOIN pg_extension ON extnamespace = pronamespace
    WHERE extname = 'vector' AND proname = 'hamming_distance' AND has_schema_privilege(pronamespace, 'USAGE')"""
_PGVECTOR_ON_OFFER = """
    SELECT 1 FROM pg_available_extensions
    WHERE name = 'vector' AND installed_version IS NULL AND current_setting('transaction_read_only') = 'off'"""


class _Block(NamedTuple):
    """The last axis of each array has an entry for each passage."""

    ids: NDArray[np.int64]
    radii: Floats
    words: NDArray[np.uint64]

    def only(self, kept: NDArray[np.bool_]) -> "_Block":
        return self if kept.all() else _Block(*(array.compress(kept, axis=-1) for array in self))

    def joined(self, other: "_Block") -> "_Block":
        return _Block(
            np.hstack([self.ids, other.ids]), np.hstack([self.radii, other.radii]), np.hstack([self.words, other.words])
        )

    def distances(self, query: Codes) -> Floats:
        differing = np.zeros(len(self.ids), np.uint16)
        for words, word in zip(self.words, query.bits[0].view(np.uint64), strict=True):
            differing += np.bitwise_count(words ^ word)
        distances: Floats = self.radii * (self.radii - 2 * query.radii[0] * _COSINES.take(differing))
        return distances


class MemoryScan:
    """Holds one model's codes, and reads only what has changed. Blocks are replaced, so a scan needs no lock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks: list[_Block] = []
        self._centre = b""
        self._model_id = self._last_set = 0

    def shortlist(self, connection: Connection, model: Row, scope: SearchScope, query: Codes, most: int) -> list[int]:
        with self._lock:
            self._catch_up(connection, model)
            blocks = list(self._blocks)
        wanted = None if scope.text_ids is None else np.fromiter(scope.text_ids, np.int64)
        found, distances = [], []
        for block in blocks:
            texts = block.ids >> NUMBER_BITS
            within = (texts >= scope.first) & (texts <= scope.last)
            if wanted is not None and within.any():
                within &= np.isin(texts, wanted)
            if within.any():
                part = block.only(within)
                found.append(part.ids)
                distances.append(part.distances(query))
        if not found:
            return []
        ids = np.concatenate(found)
        if len(ids) > most:
            ids = ids[np.argpartition(np.concatenate(distances), most)[:most]]
        return list(ids.tolist())

    def _catch_up(self, connection: Connection, model: Row) -> None:
        if (model.id, model.centre) != (self._model_id, self._centre):
            self._model_id, self._centre, self._blocks, self._last_set = model.id, model.centre, [], 0
        try:
            # SQLite has one writer, so sets appear in the order of their ids.
            with connection.exec_driver_sql(_ADDED_CODES, (self._last_set, model.id)) as result:
                cursor: Any = result.cursor  # The driver's own rows cost a third as much.
                while len(rows := np.fromiter(islice(cursor, _BLOCK), _ADDED_CODE)):
                    self._append(rows)
        except BaseException:
            self._model_id = 0  # Half a text may have been read, so the next search starts afresh.
            raise
        sets = "FROM vector_sets WHERE model_id = ? AND id <= ?"
        stored = connection.exec_driver_sql(f"SELECT total(passages) {sets}", (model.id, self._last_set)).scalar()
        if stored != sum(len(block.ids) for block in self._blocks):
            texts = connection.exec_driver_sql(f"SELECT text_id {sets}", (model.id, self._last_set)).scalars()
            self._keep(np.fromiter(texts, np.int64))

    def _append(self, rows: NDArray[np.void]) -> None:
        words = np.frombuffer(rows["code"].tobytes(), np.uint64).reshape(len(rows), -1)
        block = _Block(rows["id"].copy(), rows["radius"].copy(), words.T.copy())
        if self._blocks and len(self._blocks[-1].ids) + len(rows) <= _BLOCK:
            block = self._blocks.pop().joined(block)
        self._blocks.append(block)
        self._last_set = int(rows["set"][-1])

    def _keep(self, text_ids: NDArray[np.int64]) -> None:
        kept = (block.only(np.isin(block.ids >> NUMBER_BITS, text_ids)) for block in self._blocks)
        self._blocks = [block for block in kept if len(block.ids)]


class PostgresScan:
    """The codes are plain bit strings, so pgvector may come and go without any change to the tables."""

    def __init__(self) -> None:
        self._tried_to_create = False

    def shortlist(self, connection: Connection, model: Row, scope: SearchScope, query: Codes, most: int) -> list[int]:
        # The values are spelt out, since the best plan depends on how many texts there are.
        code = f"X'{query.bits.tobytes().hex()}'"
        function = self._pgvector_function(connection)
        differing = f"{function}(code, {code})" if function else f"bit_count(code # {code})"
        if scope.text_ids is None:
            within = f"text_id BETWEEN {scope.first} AND {scope.last}"
        else:
            within = f"text_id = ANY('{{{','.join(map(str, scope.text_ids))}}}'::bigint[])"
        within = f"model_id = {model.id} AND {within}"
        distance = f"radius * (radius - {2 * query.radii[0]} * cos({differing} * {math.pi / BITS}::float8))"

        def nearest(condition: str) -> list[int]:
            chosen = f"SELECT text_id, number FROM passage_codes WHERE {condition} ORDER BY {distance} LIMIT {most}"
            statement = f"SELECT (text_id << {NUMBER_BITS}) + number FROM ({chosen}) AS nearest"
            return list(connection.exec_driver_sql(statement).scalars())

        # Half of a scan's time goes to the distances and their sorting, so a large one first drops the wide angles.
        if scope.passages * _NARROW_SHARE > 5 * most:
            sample = f"""
                SELECT percentile_disc({_NARROW_SHARE}) WITHIN GROUP (ORDER BY {differing})
                FROM passage_codes TABLESAMPLE SYSTEM ({_SAMPLED_PERCENT}) REPEATABLE (0) WHERE {within}"""
            widest = connection.exec_driver_sql(sample).scalar()
            if widest is not None and len(found := nearest(f"{differing} <= {widest} AND {within}")) == most:
                return found
        return nearest(within)

    def _pgvector_function(self, connection: Connection) -> str | None:
        function: str | None = connection.scalar(sa.text(_PGVECTOR_FUNCTION))
        if function or self._tried_to_create or not connection.scalar(sa.text(_PGVECTOR_ON_OFFER)):
            return function
        self._tried_to_create = True
        try:
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
        except sa.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise
            log.info("Searching without pgvector: %s", str(error.orig).partition("\n")[0])
        return self._pgvector_function(connection)
