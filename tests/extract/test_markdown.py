"""The converter, judged by what a CommonMark reader makes of its output."""

import html
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fetchyard_worker.extract import extract

READER = MarkdownIt("commonmark").enable("table")


def convert(source):
    return extract(
        source.encode(), "https://example.org/docs/a.html", content_type="text/html; charset=utf-8", whole_page=True
    ).markdown


def fences(markdown):
    return [(token.info, token.content) for token in READER.parse(markdown) if token.type == "fence"]


def rows(markdown):
    table = []
    tokens = READER.parse(markdown)
    for token, following in pairwise(tokens):
        if token.type == "tr_open":
            table.append([])
        elif token.type in ("td_open", "th_open"):
            table[-1].append(following.content)
    return table


@pytest.mark.parametrize(
    "source",
    [
        '<div class="highlight-python"><div class="highlight"><pre>'
        '<span class="k">if</span><span> </span><span>a</span>:\n'
        "<span>    </span><span>b</span>\n\n<span>c</span>\n</pre></div></div>",
        '<pre><code class="language-python"><span class="token-line">if a:<br></span>'
        '<span class="token-line">    b<br>'
        '</span><span class="token-line"><br></span><span class="token-line">c</span></code>'
        "<button>Copy</button></pre>",
        '<pre data-lang="python"><div>if a:</div><div>&nbsp;&nbsp;&nbsp;&nbsp;b</div><div><br></div><div>c</div></pre>',
        '<pre class="sourceCode python">'
        '<span class="line"><span class="ln">1</span>if a:</span>\n'
        '<span class="line">    b</span>\n<span class="line"></span>\n<span class="line">c</span></pre>',
        '<div class="highlight-python"><table><tr><td class="linenos"><pre>1\n2\n3\n4</pre></td>'
        "<td><pre>if a:\n    b\n\nc</pre></td></tr></table></div>",
        '<div><code class="language-python">if a:\n    b\n\nc</code></div>',
    ],
)
def test_highlighted_code_is_fenced_verbatim_with_its_language(source):
    assert convert(source) == "```python\nif a:\n    b\n\nc\n```"


def test_code_survives_nesting_and_its_own_backticks():
    source = (
        "<blockquote><ol><li>Run<dl><dt>x</dt><dd><pre>```\n\tmake  all\n```</pre></dd></dl></li></ol></blockquote>"
    )
    assert fences(convert(source)) == [("", "```\n\tmake  all\n```\n")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>Call <code><span>f</span>(*a_b)</code> or <code>`x`</code>.</p>", "Call `f(*a_b)` or `` `x` ``."),
        ("<p>a<b> bold </b>b <i>x</i><i>y</i></p>", "a **bold** b *xy*"),
        ("<p>one<br>two<br><br>three</p>", "one  \ntwo\n\nthree"),
        ("<p>x<sup>2</sup> and H<sub>2</sub>O</p>", "x<sup>2</sup> and H<sub>2</sub>O"),
        ("<p>snake_case, 2 * 3 and a[0]</p>", "snake_case, 2 * 3 and a[0]"),
        ("<p><span>Mug</span><span>$12</span></p>", "Mug $12"),
        ('<a href="../b c(1).html#x">[B]</a>', r"[\[B\]](https://example.org/b%20c%281%29.html#x)"),
        ('<a href="javascript:go()">Go</a>', "Go"),
        ('Wow!<a href="/x">x</a>', r"Wow\![x](https://example.org/x)"),
        ('<a href="/p"><p>New</p><h3>Lamp</h3></a>', "New\n\n### [Lamp](https://example.org/p)"),
        ('<h2>Use<a class="headerlink" href="#use">¶</a></h2><h3><a href="#c">C #</a></h3>', "## Use\n\n### C \\#"),
        ('<h2><div>Title</div><a href="#t">#</a></h2>', "## Title"),
        ('<img alt="Map" src="data:image/gif;base64,R0lG" data-src="m.png">', "![Map](https://example.org/docs/m.png)"),
        ('<p>a<img src="/t.gif" width="1"></p></body></html><p>after the end</p>', "a\n\nafter the end"),
    ],
)
def test_inline_markup(source, expected):
    assert convert(source) == expected


def test_inline_image_data_is_left_out():
    assert convert(f'<p>Sales <img alt="chart" src="data:image/png;base64,{"A" * 500_000}"></p>') == "Sales chart"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></semantics></math>',
            "$x_1$",
        ),
        (
            '<span class="katex"><span><math alttext="a^2"></math></span><span class="katex-html">a2</span></span>',
            "$a^2$",
        ),
        (
            '<math display="block"><mfrac><mn>1</mn><msup><mi>n</mi><mn>2</mn></msup></mfrac></math>',
            r"$$\frac{1}{n^{2}}$$",
        ),
        (r'<div class="math"><span>(1)</span>\[a_* = b\]</div>', "$$a_* = b$$"),
        (r'<p>So <script type="math/tex">\pi</script></p>', r"So $\pi$"),
        (r"<p>Let \(a_* < b_*\) hold</p>", r"Let \(a_* < b_*\) hold"),
    ],
)
def test_formulas_become_tex(source, expected):
    assert convert(source) == expected


def test_lists_keep_every_item_in_order_and_nested():
    source = """<ol start="9"><li><p>Wrapped</p></li><li><a href="/l">Link</a><ul><li>In<ul><li>Deep</li></ul></li></ul>
    </li><li>Last</li><ul><li>Stray</li></ul></ol>"""
    assert (
        convert(source)
        == "9. Wrapped\n10. [Link](https://example.org/l)\n    - In\n      - Deep\n11. Last\n    - Stray"
    )


def test_a_term_holds_its_definition():
    source = "<dl><dt>Lease</dt><dd><p>A claim.</p><p>It ends.</p></dd><div><dt>Step</dt><dd>Work.</dd></div></dl>"
    assert convert(source) == "- **Lease**  \n  A claim.\n\n  It ends.\n\n- **Step**  \n  Work."


def test_table_spans_put_every_value_under_its_heading():
    source = """<table><caption>Prices</caption>
    <tr><th rowspan="2">Plan</th><th colspan="2">Cost</th></tr><tr><th>Month</th><th>Year</th></tr>
    <tr><td rowspan="2">Basic</td><td></td><td>a|b<br>c</td></tr>
    <tr><td><ul><li>x</li><li>y</li></ul></td></tr>
    <tr><td>Pro</td><td colspan="99">Ask</td></tr><tr><td colspan="3">Notes</td></tr></table>"""
    markdown = convert(source)
    assert markdown.startswith("Prices\n\n|")
    assert rows(markdown) == [
        ["Plan", "Cost / Month", "Cost / Year"],
        ["Basic", "", "a|b<br>c"],
        ["Basic", "- x<br>- y", ""],
        ["Pro", "Ask", "Ask"],
        ["Notes", "", ""],
    ]


def test_a_table_without_headings_gets_none():
    assert rows(convert("<table><tr><td>a<td>1<tr><td>b<td>2</table>")) == [["", ""], ["a", "1"], ["b", "2"]]


def test_code_in_a_cell_interrupts_the_table():
    markdown = convert("<table><tr><th>Do<th>How<tr><td>a<td>1<tr><td>b<td><pre>x\n y</pre><tr><td>c<td>3</table>")
    assert rows(markdown) == [["Do", "How"], ["a", "1"], ["Do", "How"], ["c", "3"]]
    assert "**Do:**\n\nb\n\n**How:**\n\n```\nx\n y\n```" in markdown


def test_a_layout_table_is_read_as_blocks():
    assert (
        convert("<table><tr><td>Menu</td><td><h1>Title</h1><p>Text</p></td></tr></table>") == "Menu\n\n# Title\n\nText"
    )


@settings(max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"*_`<>[]()#-+!&|~=:\\/. ", "a", "1", "amp;", "script"]), min_size=1, max_size=12))
def test_text_stays_text(pieces):
    text = " ".join("".join(pieces).split())
    # TeX delimiters pass through by design.
    if text and "\\(" not in text and "\\[" not in text:
        tokens = READER.parse(convert(f"<p>{html.escape(text)}</p>"))
        assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
        assert [(child.type, child.content) for child in tokens[1].children] == [("text", text)]
