"""Ranking by words and meaning together, and saying how sure it is. The models are the real ones."""

import contextlib

import pytest

from fetchyard.settings import Settings
from fetchyard.settings.models import DEFAULT_EMBEDDER
from fetchyard.settings.research import DEFAULT_RERANKER
from fetchyard.store.db.schema import open_database
from fetchyard.store.search import passage_search
from fetchyard_worker.research.ranking.reranker import Report
from tests.research.bench import Bench, store
from tests.research.manual import PAGES

INDEX = "# Index\n\n" + ", ".join(f"[{name}](http://kettle.test/{name})" for name in ("boil_timeout", *"abcdefg"))
NOTES = "# Release notes\n\nThe `max_fill_level` setting is the most water that the sensor accepts, since June."
ALARMS = """# Alarms

- **`chime()`**\x20\x20
  Plays a short tune when the water has boiled.
- **`buzz()`**\x20\x20
  Plays a loud tone when the water has boiled.
"""
MORE = [
    ("http://kettle.test/index", "Index", INDEX),
    ("http://kettle.test/notes", "Release notes", NOTES),
    ("http://kettle.test/tips", "Tips", "# Tips\n\nRaise `boil_timeout` in winter, and `boil_timeout` at altitude."),
    ("http://kettle.test/alarms", "Alarms", ALARMS),
    *((f"http://tea.test/{n}", f"Tea {n}", f"# Tea {n}\n\nSteep it in water for {n} minutes.") for n in range(24)),
]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with contextlib.closing(open_database(Settings(home=tmp_path_factory.mktemp("ranking")))) as database:
        store(database, *PAGES, *MORE)
        made = Bench(database, reranker_model=DEFAULT_RERANKER, embedder_model=DEFAULT_EMBEDDER)
        with database.read() as connection:
            scope = passage_search.scope_of(connection)
        made.context.researcher.indexer.index_now(range(scope.first, scope.last + 1), Report(), seconds=600)
        yield made


def urls_of(bench, query, **request):
    return [hit.url for hit in bench.search(query, source="library", **request).results]


def test_a_question_that_shares_no_word_with_its_answer_is_found(bench):
    question = "getting rid of limescale"
    assert urls_of(Bench(bench.database, reranker_model="off", embedder_model="off"), question) == []
    assert "Descale" in bench.search(question, source="library", max_passages=1).results[0].passages[0].text


def test_neither_the_number_of_results_nor_the_order_of_phrasings_changes_the_order(bench):
    twenty = urls_of(bench, "water", max_results=20)
    assert len(twenty) == 20 and urls_of(bench, "water") == twenty[:5]
    assert urls_of(bench, "water", pageno=3) == twenty[10:15]
    phrasings = ["when does the boat depart", "sourdough starter"]
    found = urls_of(bench, phrasings)
    assert found == urls_of(bench, phrasings[::-1])
    assert set(found[:2]) == {"http://ferry.test/times", "http://bread.test/rye"}


@pytest.mark.parametrize("name", ["boil_timeout", "max_fill_level"])
def test_the_defining_page_comes_before_a_mention_the_index_and_the_release_notes(bench, name):
    assert urls_of(bench, name)[0] == "http://kettle.test/settings"


def test_a_slip_is_corrected_and_the_result_says_so(bench):
    result = bench.search("sourdoguh", source="library")
    assert (result.results[0].url, result.corrections) == ("http://bread.test/rye", ["sourdough"])
    assert result.warnings[0] == 'Searched for "sourdough", since no page has sourdoguh.'


def test_neighbours_that_both_match_are_one_exact_passage(bench):
    [passage] = bench.search("sound when the water has boiled", source="library", max_passages=1).results[0].passages
    assert "chime()" in passage.text and "buzz()" in passage.text and passage.heading == "Alarms"
    assert passage.text == bench.markdown(passage.snapshot_id)[passage.start : passage.end]


def test_a_good_match_is_confident_and_a_poor_one_looks_poor(bench):
    good, poor = (bench.search(query, source="library") for query in ("When does the ferry leave?", "tax law in Peru"))
    assert good.confidence > 0.8 and good.results[0].score > 0.7 and not good.warnings
    assert poor.confidence < 0.2 and poor.results[0].score < 0.2 and "do not answer" in poor.warnings[0]


@pytest.mark.parametrize(
    ("question", "terms"),
    [
        ("What is the default of `steam_timeout`?", ["steam_timeout"]),
        ("When does the ferry to Sylt leave the harbour?", ["Sylt"]),
        ("who invented radar", ["invented", "radar"]),
    ],
)
def test_a_question_that_the_pages_do_not_answer_is_declined_with_its_terms_and_the_nearest_pages(
    bench, question, terms
):
    result = bench.summarize(question, source="library")
    assert (result.mode, result.citations, result.unknown_terms) == ("none", [], terms)
    assert f'"{terms[0]}"' in result.answer and result.confidence < 0.5
    assert len({page.url for page in result.nearest}) == 3


def test_a_search_says_how_much_only_words_find_and_that_an_embedder_failed(make_bench, tmp_path):
    bench = make_bench(embedder_model=DEFAULT_EMBEDDER)
    result = bench.search("ferry", source="library")
    assert result.warnings == ["5 of 5 passages are not indexed by meaning yet, so only their words find them."]
    broken = make_bench(embedder_model=str(tmp_path)).search("ferry", source="library")
    assert broken.results[0].url == "http://ferry.test/times" and "without the embedder" in broken.warnings[0]
