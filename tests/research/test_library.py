"""Library search by BM25 alone, on both databases."""

import contextlib
import random

import pytest
import sqlalchemy as sa

from fetchyard.settings import Settings
from fetchyard.store.db import tables
from fetchyard.store.db.schema import open_database
from fetchyard.store.search import passage_index, refs
from fetchyard_worker.research.search import retrieval
from tests.research.bench import Bench, store
from tests.research.manual import PAGES


@pytest.fixture
def bench(database):
    store(database, *PAGES)
    return Bench(database, reranker_model="off")


def found(bench, query, **request):
    return [hit.url for hit in bench.search(query, source="library", **request).results]


def test_a_passage_is_an_exact_span_with_its_heading(bench):
    result = bench.search("What is the default of max_fill_level?", source="library", content="highlights")
    [hit] = result.results
    best = hit.passages[0]
    assert bench.markdown(best.snapshot_id)[best.start : best.end] == best.text
    assert "1,700 millilitres" in best.text and "1,700 millilitres" in hit.snippet
    assert best.heading == "Kettle settings > Heating > max_fill_level (integer)"
    assert (result.ranker, result.warnings) == ("bm25", [])
    with bench.database.read() as connection:
        assert refs.url_of(connection, hit.ref) == hit.url
        assert refs.url_of(connection, 10**30) is None
    assert bench.search("kettle", source="library").results[0].ref == hit.ref


def test_other_languages(bench):
    documents = {
        "北京的地铁什么时候开通？": "北京地铁于一九六九年开通，是中国第一条地铁线路。",
        "富士山の高さは": "富士山は日本で最も高い山で、高さは三七七六メートルです。",
        "ช้างกินอะไร": "ช้างเป็นสัตว์ที่กินหญ้าและผลไม้",
        "Leuchttürmen": "Der Leuchtturm steht seit hundert Jahren auf einer Sandbank.",
        "библиотеками": "Городская библиотека открыта каждый день.",
    }
    store(bench.database, *((f"http://w.test/{at}", "", text) for at, text in enumerate(documents.values())))
    assert [found(bench, query)[0] for query in documents] == [f"http://w.test/{at}" for at in range(len(documents))]


def test_query_syntax_is_only_text(bench):
    for query in ('ferry" OR "', "ferry' & !x:* | (", "NEAR(ferry, 2) ^*", "ferry\\ \0 %s %(x)s :limit", "-ferry NOT"):
        assert "http://ferry.test/times" in found(bench, query), query
    assert found(bench, "?!* \"'") == []
    assert found(bench, " ".join(f"word{number}" for number in range(250)) + "x" * 400) == []


def test_only_the_newest_snapshot_is_in_the_library(bench):
    store(bench.database, ("http://ferry.test/times", "Ferry times", "A hovercraft now serves the island."))
    assert found(bench, "bicycles") == []
    assert found(bench, "hovercraft") == ["http://ferry.test/times"]


def test_filters(bench):
    query = "kettle ferry rye"
    assert found(bench, query, include_domains="https://FERRY.test/") == ["http://ferry.test/times"]
    assert found(bench, query, include_domains=["kettle.test/other"]) == []
    assert found(bench, query, exclude_domains=["kettle.test", "ferry.test"]) == ["http://bread.test/rye"]
    store(bench.database, ("http://old.test/", "Old", "Zeppelin news."), published="2001-02-03", language="de-AT")
    assert found(bench, "zeppelin", language="de") == ["http://old.test/"]
    assert found(bench, "zeppelin", language="fr") == found(bench, "zeppelin", time_range="year") == []


def test_pages_of_results_neither_repeat_nor_miss(bench):
    pages = [found(bench, "kettle ferry rye", max_results=2, pageno=number) for number in (1, 2, 3)]
    assert [len(page) for page in pages] == [2, 1, 0]
    assert len({*pages[0], *pages[1]}) == 3


def test_phrasings_are_merged(bench):
    assert set(found(bench, ["bicycles", "sourdough"])) == {"http://ferry.test/times", "http://bread.test/rye"}


def test_one_long_page_does_not_crowd_out_the_others(bench):
    long = "\n\n".join(f"## Ferry {number}\n\nThe ferry, the ferry." for number in range(700))
    store(bench.database, ("http://long.test/", "Ferries", long), ("http://other.test/", "Other", "One ferry."))
    assert len(found(bench, "ferry")) == 3


def test_an_empty_library_says_so(database):
    result = Bench(database, reranker_model="off").search("anything", source="library")
    assert result.results == [] and "library is empty" in result.warnings[0]


def test_common_terms_still_count_when_their_lists_are_cut_short(bench, monkeypatch):
    monkeypatch.setattr(retrieval, "_POSTINGS_A_TERM", 30)
    monkeypatch.setattr(retrieval, "_RESCORED", 10)
    lines = [f"{word} other{number}" for word in ("amber", "birch") for number in range(40)] + [
        "amber birch",
        "amber cedar",
    ]
    lines += [f"cedar other{number}" for number in range(20)]
    for at, line in enumerate(lines):
        store(bench.database, (f"http://w.test/{at}", "", line))
    assert found(bench, "amber birch")[0] == "http://w.test/80"
    assert found(bench, "amber cedar")[0] == "http://w.test/81"


def test_a_search_that_could_not_rank_every_match_says_so(make_bench, monkeypatch):
    monkeypatch.setattr(retrieval, "_POSTINGS_A_TERM", 5)
    monkeypatch.setattr(retrieval, "_POSTINGS_A_HINT", 5)
    bench = make_bench()
    store(
        bench.database,
        *((f"http://w.test/{at}", "", f"Amber {('birch', 'cedar')[at % 2]} w{at}x.") for at in range(12)),
    )
    warned = {"amber": True, "amber birch": True, "birch cedar": False, "amber w11x": False}
    assert {query: "so common" in str(bench.search(query, source="library").warnings) for query in warned} == warned


def random_pages(count):
    chance = random.Random(1)
    words = [f"w{number}x" for number in range(400)]
    return [
        (f"http://w.test/{at}", "", " ".join(chance.choices(words, k=chance.randint(20, 400)))) for at in range(count)
    ]


def test_both_databases_give_the_same_results(postgres, tmp_path):
    rankings = []
    for url in (None, postgres.new_database()):
        with contextlib.closing(open_database(Settings(home=tmp_path, database_url=url))) as database:
            store(database, *random_pages(150))
            bench = Bench(database, reranker_model="off")
            searches = (bench.search(f"w{at}x w{at + 50}x w{at * 9}x", source="library") for at in range(10))
            rankings.append([(hit.url, hit.score) for result in searches for hit in result.results])
    assert len(rankings[0]) == 50 and rankings[0] == rankings[1]


@pytest.mark.parametrize("read_whole", [0, 20_000])
def test_a_scope_of_scattered_texts(bench, monkeypatch, read_whole):
    monkeypatch.setattr("fetchyard.store.search.passage_search._READ_WHOLE", read_whole)
    monkeypatch.setattr(retrieval, "_POSTINGS_A_TERM", 5)
    for at in range(30):
        store(bench.database, (f"http://{'far' if at % 29 == 0 else 'near'}.test/{at}", "", f"Plums {at}."))
    assert set(found(bench, "plums", include_domains="far.test")) == {"http://far.test/0", "http://far.test/29"}


def test_removal_frees_the_index(bench):
    database = bench.database
    size = "sum(length(block)) FROM passage_index_data" if database.embedded else "count(*) FROM passage_index"
    store(database, *random_pages(200))
    with database.write() as connection:
        full = connection.scalar(sa.text(f"SELECT {size}"))
        passage_index.remove(
            connection, connection.scalars(sa.select(tables.texts.c.id).where(tables.texts.c.id > 3)).all()
        )
        assert connection.scalar(sa.text(f"SELECT {size}")) < full / 20
    assert found(bench, "w1x w2x") == []
    assert found(bench, "bicycles") == ["http://ferry.test/times"]
