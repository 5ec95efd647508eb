"""Vectors in the database, judged against exact cosines."""

import numpy as np
import pytest

from fetchyard.store.db import bulk
from fetchyard.store.search import passage_index, vectors
from fetchyard.store.search.passage_index import NUMBER_BITS
from fetchyard.store.search.passage_search import scope_of
from fetchyard.store.search.search_tables import passage_sets

MODEL = "first"


def crowded(count, dimensions=384, seed=0):
    """Unit vectors whose cosines are all about 0.8, as a real model's are."""
    matrix = np.random.default_rng(seed).normal(size=(count, dimensions)) + 2
    return (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32)


def add_texts(database, sizes):
    with database.write() as connection:
        rows = [{"text_id": id, "passages": size, "body": passage_index.pack("")} for id, size in sizes.items()]
        bulk.insert(connection, passage_sets, rows)


def embed(database, text_ids, size, model=MODEL, dimensions=384):
    """The vectors that were stored, by passage id."""
    stored = {}
    with database.write() as connection:
        for text_id in text_ids:
            matrix = crowded(size, dimensions, seed=text_id)
            vectors.add(connection, model, text_id, matrix)
            stored.update(enumerate(matrix, text_id << NUMBER_BITS))
    return stored


def fill(database, text_ids, size, **options):
    add_texts(database, dict.fromkeys(text_ids, size))
    return embed(database, text_ids, size, **options)


def nearest(database, index, query, limit, text_ids=None):
    with database.read() as connection:
        return index.nearest(connection, scope_of(connection, text_ids), query, limit)


def assert_nearest(found, stored, query, limit):
    assert len(dict(found)) == len(found) == min(limit, len(stored))
    best = sorted((float(vector @ query) for vector in stored.values()), reverse=True)[:limit]
    assert [cosine for _, cosine in found] == pytest.approx(best, abs=2e-4)
    assert [float(stored[id] @ query) for id, _ in found] == pytest.approx(best, abs=2e-4)


def test_a_search_follows_what_is_added_and_removed(database):
    index, query = vectors.VectorIndex(database, MODEL), crowded(1, seed=99)[0]
    assert nearest(database, index, query, 10) == []
    stored = {}
    for text_id in (5, 3, 9, 4, 1 << 33):
        stored |= fill(database, [text_id], 7)
        assert_nearest(nearest(database, index, query, 10), stored, query, 10)
    with database.write() as connection:
        passage_index.remove(connection, [3, 9])
    stored = {id: vector for id, vector in stored.items() if id >> NUMBER_BITS not in (3, 9)}
    assert_nearest(nearest(database, index, query, 100), stored, query, 100)
    assert nearest(database, index, query, 10, text_ids=[]) == []
    with database.read() as connection:
        found = index.vectors_of(connection, [5 << NUMBER_BITS | 6, 5 << NUMBER_BITS | 7, 3 << NUMBER_BITS])
        assert list(found) == [5 << NUMBER_BITS | 6]
        assert found[5 << NUMBER_BITS | 6] == pytest.approx(stored[5 << NUMBER_BITS | 6], abs=1e-4)
        for table in ("passage_vectors", "passage_codes"):
            assert connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() == 21


def test_missing_and_coverage_count_each_model_and_scope_apart(database):
    add_texts(database, {1: 3, 2: 3, 3: 0, 4: 3, 5: 3})
    embed(database, [2, 5, 2, 77], 3)  # One twice, and one that is gone.
    embed(database, [1], 3, model="second", dimensions=4096)
    with database.read() as connection:
        assert vectors.missing(connection, MODEL, None, 10) == [4, 1]
        assert vectors.missing(connection, MODEL, scope_of(connection), 1) == [4]
        assert vectors.missing(connection, MODEL, scope_of(connection, [1, 2, 3, 5]), 10) == [1]
        assert vectors.missing(connection, "second", None, 10) == [5, 4, 2]
        assert vectors.coverage(connection, MODEL, None) == (6, 12)
        assert vectors.coverage(connection, MODEL, scope_of(connection, [1, 2, 3, 5])) == (6, 9)
        assert vectors.coverage(connection, MODEL, scope_of(connection, [])) == (0, 0)
        assert vectors.coverage(connection, "unknown", None) == (0, 12)
    found = nearest(database, vectors.VectorIndex(database, "second"), crowded(1, 4096)[0], 10)
    assert [id >> NUMBER_BITS for id, _ in found] == [1, 1, 1]
