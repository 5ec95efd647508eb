import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetchyard.store.search import passage_index
from fetchyard.text.passages import MAX_PASSAGE, cut
from fetchyard.text.terms import terms_of
from fetchyard_worker.research.answer.sentences import sentences
from fetchyard_worker.research.ranking.plain import plain
from tests.research.manual import SETTINGS

PIECES = ["# ", "### ", "- ", "> ", "| ", "```", "\n", "\n\n", "  \n", "  ", "`", "**", ". ", "。", "word ", "字", "\r"]
PIECES += ["](", ")", "[", "\t", "\u2028", "\x1c", "'", "\\", "x" * 700, "long words " * 90]
markdowns = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40).map("".join)


def texts(markdown):
    return [markdown[span.start : span.end] for span in cut(markdown)]


@settings(deadline=None, max_examples=300, database=None)
@given(markdowns)
def test_passages_are_bounded_in_order_and_lose_no_word(markdown):
    spans = cut(markdown)
    edges = [edge for span in spans for edge in (span.start, span.end)]
    assert edges == sorted(edges)
    assert all(0 < span.end - span.start <= MAX_PASSAGE for span in spans)
    assert [*filter(str.isalnum, "".join(texts(markdown)))] == [*filter(str.isalnum, markdown)]
    stored = passage_index.lines_of(passage_index.prepare(markdown, markdown[:50]).packed)
    assert [passage_index.entry_from(line)[:2] for line in stored] == [span[:2] for span in spans]


def test_a_term_stays_with_its_definition_and_apart_from_the_next():
    timeout, level, cleaning = texts(SETTINGS)
    assert "boil_timeout" in timeout and "240 seconds" in timeout
    assert "max_fill_level" in level and "240" not in level
    assert cleaning.startswith("## Cleaning") and cleaning.endswith("```")


def test_a_long_definition_keeps_its_term_as_a_heading_until_it_ends():
    body = "\n\n".join(f"  Paragraph {number}. " + "More words. " * 50 for number in range(3))
    spans = cut(f"# API\n\n- `pour(cup, *, hot=True)`  \n{body}\n\nAfter the list.")
    assert [span.headings for span in spans] == [("API", "pour")] * 3 + [("API",)]


def test_rows_cut_off_from_their_table_keep_its_header():
    rows = "".join(f"| town {number} | {number * 37} people live there |\n" for number in range(80))
    first, *rest = cut(f"| Town | Population |\n| --- | --- |\n{rows}")
    assert not first.table_header
    assert rest and all(span.table_header == "Town | Population" for span in rest)


def test_a_huge_page_of_tiny_sections_has_a_bounded_number_of_passages(monkeypatch):
    monkeypatch.setattr("fetchyard.text.passages._MOST_PASSAGES", 50)
    assert len(cut("# a\n\nb\n\n" * 2000)) < 60


def test_a_comment_in_code_is_no_heading():
    assert [span.headings for span in cut("# Top\n\n```sh\n# a comment\n\nls\n```\n\nText.")] == [("Top",)]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("`max_wal_size`", "max_wal_size"),
        ("max\\_wal\\_size", "max_wal_size"),
        ("max_wal_size", "WAL size"),
        ("os.path.is_file()", "is_file"),
        ("TimeoutExpired", "timeout expires"),
        ("Café", "cafe"),
        ("Straße", "STRASSE"),
        ("ｆｕｌｌ", "full"),
        ("東京都に住む", "京都"),
        ("ภาษาไทยง่าย", "ไทย"),
        ("यह हिन्दी है।", "हिन्दी"),
        ("서울에서", "서울"),
        ("(C++)", "c++"),
    ],
)
def test_what_is_written_one_way_is_found_another(written, asked):
    wanted = set(terms_of(asked, english=True).split())
    assert wanted and wanted <= set(terms_of(written, english=True).split())


def test_link_targets_are_not_terms():
    assert terms_of("[label](https://example.org/hidden_(word))", english=True) == "label"


@pytest.mark.parametrize(
    "expected",
    [
        ["Use e.g. Python 3.11.", "Call `a. B` on [it](http://x.test/a.B).", "Done!"],
        ["It is 5. [1]", "Dr. J. Smith agrees [2].", "Why?"],
        ["Es war am 3. Mai.", "Dann kam er."],
        ["第一句。", "第二句！"],
    ],
)
def test_sentences(expected):
    text = " ".join(expected)
    assert [text[sentence.start : sentence.end] for sentence in sentences(text)] == expected


def test_plain_text_keeps_what_code_says():
    assert plain("## A **bold** [`f(*a)`](http://x.test/y) and 2 * 3 ![alt](x.png) \\_") == "A bold f(*a) and 2 * 3 _"
