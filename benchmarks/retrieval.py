"""The time of a library search with the reranker off, over generated pages.

    python benchmarks/retrieval.py [--pages N] [--postgres]

A page has six sections of about 70 words. Words follow Zipf's law, and a page repeats words of its own subject. A
query is 1 to 8 words of a random passage, or only very common words. The time is that of the whole search handler:
retrieval, rescoring, reading the pages and making snippets. With --postgres it starts a server of its own.

Exits 1 unless the 95th percentile is under 300 ms for each kind of query, and queries of six words or more find the
page that they were drawn from at least 90% of the time.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from statistics import median, quantiles

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from fetchyard.settings import Settings
from fetchyard.store.db.schema import open_database
from fetchyard.text.terms import STOP_WORDS
from tests.research.bench import Bench, store
from tests.support.servers import Postgres

SECTIONS, WORDS, OWN_WORDS, QUERIES = 6, 70, 10, 200
_FIRST = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "with"]
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou")]
_MADE_UP = ["".join(parts) + "k" for parts in product(_SYLLABLES, repeat=3)][::3]
VOCABULARY = np.array([*_FIRST, *sorted(STOP_WORDS - set(_FIRST)), *_MADE_UP], dtype=object)
_CUMULATIVE = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))


def sections_of(number: int) -> list[list[str]]:
    chance = np.random.default_rng(number)
    ranks = np.searchsorted(_CUMULATIVE, chance.random((SECTIONS, WORDS)) * _CUMULATIVE[-1])
    subject = np.searchsorted(_CUMULATIVE, chance.uniform(0.5, 1, OWN_WORDS) * _CUMULATIVE[-1])
    own = chance.random(ranks.shape) < 0.12
    ranks[own] = chance.choice(subject, own.sum())
    return list(VOCABULARY[ranks].tolist())


def page(number: int) -> tuple[str, str, str]:
    sections = sections_of(number)
    markdown = "\n\n".join(f"## {' '.join(words[:3])}\n\n{' '.join(words[3:])}" for words in sections)
    return f"http://127.0.0.1/{number}", " ".join(sections[0][:5]), markdown


def measure(bench: Bench, name: str, queries: list[tuple[str, str | None]]) -> tuple[float, float]:
    """The 95th percentile in milliseconds, and how often the page that a query came from was among the five found."""
    times, found = [], 0
    for query, url in queries:
        started = time.perf_counter()
        result = bench.search(query, source="library", content="highlights")
        times.append(1000 * (time.perf_counter() - started))
        found += any(hit.url == url for hit in result.results)
    slow, share = quantiles(times, n=20)[-1], found / len(queries)
    print(f"{name:24} p50 {median(times):4.0f} ms   p95 {slow:4.0f} ms" + f"   page found {share:.0%}" * bool(found))
    return slow, share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    os.environ["FETCHYARD_ONLY_HOSTS"] = "127.0.0.1"
    with ExitStack() as stack:
        url = stack.enter_context(closing(Postgres())).new_database() if arguments.postgres else None
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(closing(open_database(Settings(home=home, database_url=url))))
        started = time.perf_counter()
        for first in range(0, arguments.pages, 200):
            store(database, *map(page, range(first, min(first + 200, arguments.pages))))
        print(f"{arguments.pages} pages generated and stored in {time.perf_counter() - started:.0f} s", flush=True)
        return 0 if run_queries(Bench(database, reranker_model="off", reranker_url=None), arguments.pages) else 1


def run_queries(bench: Bench, pages: int) -> bool:
    chance = random.Random(0)

    def drawn(fewest: int, most: int) -> tuple[str, str]:
        number = chance.randrange(pages)
        words = [word for word in chance.choice(sections_of(number)) if word not in STOP_WORDS]
        return " ".join(chance.sample(words, chance.randint(fewest, most))), page(number)[0]

    common = [(" ".join(chance.sample(_MADE_UP[:100], chance.randint(1, 6))), None) for _ in range(QUERIES)]
    short, _ = measure(bench, "1 to 5 words", [drawn(1, 5) for _ in range(QUERIES)])
    long, found = measure(bench, "6 to 8 words", [drawn(6, 8) for _ in range(QUERIES)])
    worst, _ = measure(bench, "only very common words", list(common))
    return max(short, long, worst) < 300 and found >= 0.9


if __name__ == "__main__":
    sys.exit(main())
