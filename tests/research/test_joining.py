"""Neighbouring passages that are shown as one."""

from fetchyard.store.pages.library import SearchablePage
from fetchyard.store.search.passage_index import IndexEntry
from fetchyard_worker.research.ranking.passages import Candidate, passages_to_show


def test_joined_passages_never_overlap():
    page, text = SearchablePage("snapshot", 0, "http://m.test/", "", None, None, 0), "Some words. " * 10
    entries = [IndexEntry(12 * number, 12 * number + 11, "", "", "", "") for number in range(10)]
    best_first = [
        Candidate(page, number, entries[number], text="Some words.", page_text=text, score=1) for number in (0, 4, 3, 5)
    ]
    assert [(each.start, each.end) for each in passages_to_show(best_first, 2)] == [(0, 47), (48, 71)]
