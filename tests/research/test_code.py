"""Code stays code: where a passage cuts it, in a prompt, and where it looks like a citation."""

import pytest

from fetchyard_mcp.page_replies import excerpt_of, excerpt_text
from fetchyard_worker.research.answer import marks
from fetchyard_worker.research.ranking.code import closed, reopening
from tests.research.bench import store
from tests.research.stand_ins import ChatServer

FUNCTIONS = [
    f"    def valve_{at}(self):\n        # Opens valve{at}.\n        return taps[1](x) + [{at}]" for at in range(60)
]
CODE = "class Valves:\n" + "\n\n".join(FUNCTIONS)
AFTER = "The pump is painted green. It stands in the cellar."


def page(fence, margin):
    block = "".join(f"{margin}{line}\n" for line in f"{fence}python\n{CODE}\n{fence}".split("\n"))
    return "http://w.test/", "Plumbing", f"# Plumbing\n\nThe source follows.\n\n{block}\n{AFTER}"


@pytest.mark.parametrize(("fence", "margin"), [("```", ""), ("~~~~", "  "), ("```", "> ")])
def test_each_piece_of_a_long_block_is_quoted_as_code(make_bench, fence, margin):
    bench = make_bench()
    [snapshot] = store(bench.database, page(fence, margin))
    for at in (1, 30, 59):
        result = bench.summarize(f"valve{at}", source="library", extractive=True)
        _, code, end = result.answer.split(fence)
        assert code.startswith("python\n") and end == "\n[1]"
        indent = code.partition("def ")[0].rpartition("\n")[2]
        assert FUNCTIONS[at].replace("\n    ", f"\n{indent}").replace("    def", f"\n{indent}def") in code
        [citation] = result.citations
        assert bench.markdown(snapshot)[citation.start : citation.end] == citation.quote
    prose = bench.summarize("What colour is the pump painted?", source="library", extractive=True).answer
    assert "The pump is painted green." in prose and fence not in prose


def test_a_piece_of_a_long_block_is_shown_as_code(make_bench):
    bench = make_bench()
    store(bench.database, page("```", ""))
    [piece] = bench.search("valve30", source="library", max_passages=1).results[0].passages
    assert piece.fenced == f"```python\n    {piece.text}\n```"
    assert excerpt_text(excerpt_of(piece)).endswith(piece.fenced) and excerpt_of(piece).text == piece.text
    assert bench.search("descale", source="library", max_passages=1).results[0].passages[0].fenced is None


def test_a_model_is_shown_a_piece_of_code_fenced_and_unchanged(make_bench, serve):
    chat = serve(ChatServer("```python\nreturn taps[1](x) + [30]\n``` [1]"))
    bench = make_bench(ollama_url=chat.url)
    store(bench.database, page("```", ""))
    result = bench.summarize("valve30", source="library")
    _, code, _ = chat.prompts[0].split("</source>")[0].split("```")
    assert code.startswith("python\n    def") and FUNCTIONS[30] in code
    assert result.answer == "```python\nreturn taps[1](x) + [30]\n```\n[1]"


@pytest.mark.parametrize(
    ("markdown", "mended"),
    [
        ("```\na\n```\n\n|Prose with ``` in it.", "Prose with ``` in it."),
        ("````md\n```\n|a\n```\n````", "````md\na\n```\n````"),
        ("1. ```sh\n   a\n     |b", "   ```sh\n     b\n   ```"),
        ("```\nfirst |second", "```\nsecond\n```"),
    ],
)
def test_only_a_cut_inside_a_block_is_fenced(markdown, mended):
    before, after = markdown.split("|")
    assert closed(reopening(before + after, len(before)) + after) == mended


@pytest.mark.parametrize(
    ("written", "claim", "named"),
    [
        ("It is `a[1]` or ``b[2] `x` [1, 2]`` [3].", "It is `a[1]` or ``b[2] `x` [1, 2]``.", [3]),
        ("Call `handlers[1](event)` [2].", "Call `handlers[1](event)`.", [2]),
        ("The second is a[1].", "The second is `a[1]`.", []),
        ("Take items[1] or grid[2][1] first [2].", "Take `items[1]` or `grid[2][1]` first.", [2]),
        ("The name is sys.argv[2].", "The name is `sys.argv[2]`.", []),
        ("Set limits[1] = 5.", "Set `limits[1]` = 5.", []),
        ("Write x = [1] or f([1, 2]).", "Write x = `[1]` or f(`[1, 2]`).", []),
        ("Sorting [2, 1] gives [1, 2] [1].", "Sorting `[2, 1]` gives `[1, 2]`.", [1]),
        ("It listens on [80, 443].", "It listens on `[80, 443]`.", []),
        ("Pass [[1, 2], [3, 4]] [2].", "Pass `[[1, 2], [3, 4]]`.", [2]),
        ("It lasts 240 seconds[1][2].", "It lasts 240 seconds.", [1, 2]),
        ("It is 5 m[1], and has vitamin C[2].", "It is 5 m, and has vitamin C.", [1, 2]),
        ("Lists can be sorted [2, 1].", "Lists can be sorted.", [2, 1]),
        ("As [1, 2] show, *it works [3]* well.", "As show, *it works* well.", [1, 2, 3]),
        ("Use `sorted`[1](http://w.test/), or [`a`](#b).", "Use `sorted`, or `a`.", [1]),
    ],
)
def test_indexes_and_lists_are_told_from_citations(written, claim, named):
    assert marks.split(marks.in_one_form(written, "`sys.argv[0]` and sorted(\\[2,1\\])")) == (claim, named)


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_a_block_of_code_holds_no_citation(fence):
    block = f"{fence}\nprint([1, 2], a[1], calls[0](x))\n[1]\n{fence}"
    assert marks.in_one_form(f"{block}\n[1, 2]", "") == f"{block}\n[1][2]"
