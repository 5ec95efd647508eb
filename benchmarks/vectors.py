"""The speed and recall of vector retrieval: `python -m benchmarks.vectors [--passages N] [DATABASE ...]`."""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack, closing

import numpy as np
import psutil

from fetchyard import Settings
from fetchyard.store.db import bulk
from fetchyard.store.db.schema import open_database
from fetchyard.store.search import vectors
from fetchyard.store.search.passage_index import NUMBER_BITS
from fetchyard.store.search.passage_search import scope_of
from fetchyard.store.search.search_tables import passage_sets
from tests.support.servers import Postgres, pgvector_programs

DATABASES = ("sqlite", "pgvector", "postgres")
MOST_MILLISECONDS, LEAST_RECALL = 300, 0.95
MODEL, DIMENSIONS, QUERIES, LIMIT, TOP = "synthetic", 384, 60, 100, 20
TEXT, SITE = 20, 10_000
"""The passages of each."""


class Synthetic:
    """Vectors with the default model's mean length (0.8) and falling variances, grouped by site and by text.

    Like real questions, queries point largely where passages do not. None has an answer that stands out.
    """

    def __init__(self):
        self.chance = np.random.default_rng(0)
        variances = np.exp(-np.arange(DIMENSIONS) / 250) / (np.arange(DIMENSIONS) + 5)
        rotation = np.linalg.qr(self.chance.normal(size=(DIMENSIONS, DIMENSIONS))).Q
        self.shape = (np.sqrt(variances / variances.sum())[:, None] * rotation).astype(np.float32)
        self.mean = 0.8 * unit(self.spread(1))
        foreign = unit(self.chance.standard_normal((QUERIES, DIMENSIONS), np.float32))
        self.queries = unit(0.75 * self.mean + 0.2 * self.spread(1) + 0.35 * self.spread(QUERIES) + 0.65 * foreign)

    def spread(self, count):
        return self.chance.standard_normal((count, DIMENSIONS), np.float32) @ self.shape

    def site(self):
        texts = self.spread(SITE // TEXT).repeat(TEXT, axis=0)
        return unit(self.mean + 0.25 * self.spread(1) + 0.3 * texts + 0.45 * self.spread(SITE))


def unit(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def fill(database, source, passages):
    """Every query's exact cosine with every passage, and the seconds that adding took."""
    cosines, seconds = [], 0
    for first in range(0, passages // TEXT, SITE // TEXT):
        site = source.site()
        cosines.append(source.queries @ site.T)
        matrices = dict(enumerate(site.reshape(-1, TEXT, DIMENSIONS), first))
        with database.write() as connection:
            sets = [{"text_id": id, "passages": TEXT, "body": bytes(1500)} for id in matrices]
            bulk.insert(connection, passage_sets, sets)
        started = time.perf_counter()
        with database.write() as connection:
            for text_id, matrix in matrices.items():
                vectors.add(connection, MODEL, text_id, matrix)
        seconds += time.perf_counter() - started
    return np.hstack(cosines), seconds


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), 1000 * (time.perf_counter() - started)


def search(connection, index, queries, cosines, text_ids):
    """The median and p95 in milliseconds, and the share of the exact best that come first."""
    scope, positions = scope_of(connection, text_ids), np.arange(cosines.shape[1])
    if text_ids is not None:
        positions = positions[np.isin(positions // TEXT, text_ids)]
    times, shares = [], []
    for query, exact in zip(queries, cosines, strict=True):
        found, milliseconds = timed(index.nearest, connection, scope, query, LIMIT)
        best = positions[np.argpartition(-exact[positions], TOP)[:TOP]]
        best_ids = set((best // TEXT << NUMBER_BITS | best % TEXT).tolist())
        times.append(milliseconds)
        shares.append(len(best_ids.intersection(id for id, _ in found[:TOP])) / TOP)
    return *np.percentile(times, [50, 95]), np.mean(shares)


def measure(name, database, passages):
    source = Synthetic()
    cosines, seconds = fill(database, source, passages)
    texts, index, process = cosines.shape[1] // TEXT, vectors.VectorIndex(database, MODEL), psutil.Process()
    with database.read() as connection:
        if database.embedded:
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        else:
            connection.exec_driver_sql("VACUUM ANALYZE passage_sets, vector_sets, passage_codes")  # As autovacuum does.
            size = "SELECT pg_database_size(current_database())"
        stored = connection.exec_driver_sql(size).scalar() / 1e6
        print(f"{name}: {texts * TEXT:,} passages, {stored:.0f} MB, {1000 * seconds / texts:.1f} ms to add a text")
        before = process.memory_info().rss
        _, first = timed(index.nearest, connection, scope_of(connection), source.queries[0], LIMIT)
        print(f"  first search: {first:.0f} ms, {(process.memory_info().rss - before) / 1e6:.0f} MB more memory")
        print(f"  coverage: {timed(vectors.coverage, connection, MODEL, None)[1]:.0f} ms")
        print(f"  missing: {timed(vectors.missing, connection, MODEL, None, 100)[1]:.0f} ms")
        passed = True
        for label, text_ids in (
            ("library", None),
            ("job of half", range(0, texts, 2)),
            ("job of 2%", range(0, texts, 50)),
        ):
            median, p95, recall = search(connection, index, source.queries, cosines, text_ids)
            print(f"  {label}: median {median:.0f} ms, p95 {p95:.0f} ms, {recall:.1%} of the top {TOP}", flush=True)
            passed &= recall >= LEAST_RECALL and (p95 < MOST_MILLISECONDS or name == "postgres")
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="*", default=DATABASES[:2], help=f"of {', '.join(DATABASES)}")
    parser.add_argument("--passages", type=int, default=1_000_000)
    options = parser.parse_args()
    if not set(options.databases) <= set(DATABASES):
        parser.error(f"choose databases from {', '.join(DATABASES)}")
    if "pgvector" in options.databases and not pgvector_programs():
        parser.error("pgvector is missing. Run scripts/test once, with micromamba installed.")
    passed = True
    for name in options.databases:
        with ExitStack() as stack:
            home, url = stack.enter_context(tempfile.TemporaryDirectory()), None
            if name != "sqlite":
                server = Postgres(fsync=True, programs=pgvector_programs() if name == "pgvector" else None)
                url = stack.enter_context(closing(server)).new_database()
            database = stack.enter_context(closing(open_database(Settings(home=home, database_url=url))))
            passed &= measure(name, database, options.passages)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
