"""The conventions of widespread site generators, themes and highlighters."""

import pytest

from fetchyard_worker.extract import extract, unclear

PROSE = "The ferry leaves the north pier at nine, and calls at both islands before it turns for home. " * 5


def read(source, url="https://example.org/a"):
    return extract(source.encode(), url, content_type="text/html; charset=utf-8")


CASES = {
    "SyntaxHighlighter": (
        '<div class="syntaxhighlighter"><table><tr><td class="gutter"><div class="line">1</div><td class="code">'
        '<div class="line"><code>if a:</code></div><div class="line"><code>&nbsp;&nbsp;b</code></div></table></div>',
        "```\nif a:\n  b\n```",
    ),
    "Hexo": (
        '<figure class="highlight js"><table><tr><td class="gutter"><pre>1<br></pre><td><pre>let a</pre></table>',
        "```js\nlet a\n```",
    ),
    "Hugo": (
        '<table><tr><td><pre><span class="lnt">1</span></pre><td><pre><code data-lang="go">go()</code></pre></table>',
        "```go\ngo()\n```",
    ),
    "gist": (
        '<table class="js-file-line-container" data-tagsearch-lang="Python"><tr><td class="blob-num">'
        '<td class="blob-code">def f():<tr><td class="blob-num"><td class="blob-code">    pass</table>',
        "```python\ndef f():\n    pass\n```",
    ),
    "MediaWiki code": ('<div class="mw-highlight mw-highlight-lang-lua"><pre>x</pre></div>', "```lua\nx\n```"),
    "Enlighter": ('<pre data-enlighter-language="php">x</pre>', "```php\nx\n```"),
    "MathJax 3": (
        '<p>So <mjx-container class="MathJax"><mjx-assistive-mml><math><msup><mi>x</mi><mn>2</mn></msup></math>'
        "</mjx-assistive-mml></mjx-container></p>",
        "So $x^{2}$",
    ),
    "marked TeX": ('<p>So <span class="math-container">$a_1*b$</span></p>', "So $a_1*b$"),
    "bare TeX": (r"<p>For $5 or *$6*, $y_{2}*z$</p>", r"For $5 or \*$6\*, $y_{2}*z$"),
    "TeX comment": ('<p>So <script type="math/tex">a % note\n+ 5\\%</script></p>', r"So $a + 5\%$"),
    "rustdoc": (
        '<h1>Vec<button>Copy item path</button></h1><details><summary class="hideme">Expand</summary>Grows.</details>',
        "# Vec\n\nGrows.",
    ),
    "tab labels": ("<div><label>C</label><label>Go</label></div>", "C Go"),
    "icons in cells": (
        '<table><tr><th>A<th>B<th>C<tr><td><svg aria-label="Yes"></svg><td><i class="fa fa-times"></i><td></table>',
        "| A | B | C |\n| --- | --- | --- |\n| Yes | ✗ |  |",
    ),
    "ARIA table": (
        '<div role="table"><div role="row"><span role="columnheader">Plan</span><span role="columnheader">Cost</span>'
        '</div><div role="rowgroup"><div role="row"><p role="cell">free</p><p role="cell">none</p></div></div></div>',
        "| Plan | Cost |\n| --- | --- |\n| free | none |",
    ),
    "ARIA table with loose text": (
        '<div role="table"><p>Note</p><div role="row"><p role="cell">a</p><p role="cell">b</p></div></div>',
        "Note\n\na\n\nb",
    ),
    "indenting table": ("<table><tr><td></td><td><p>One</p><p>Two</p></td></tr></table>", "One\n\nTwo"),
    "layout table": (
        f"<table><tr><td colspan=2>Ferries<tr><td>{'<a href=/a>Menu</a><br>' * 3}<td><p>{PROSE}<p>End.</table>",
        f"Ferries\n\n{PROSE.strip()}\n\nEnd.",
    ),
    "countdown": ("<ol reversed><li>b<li>a</ol>", "2. b\n1. a"),
    "emoji": ('<p>Hi <img class="emoji" alt="😀" src="/e.svg"></p>', "Hi 😀"),
    "srcset": ('<p>See <img srcset="/x.jpg 1x, /y.jpg 2x" alt="X"></p>', "See ![X](https://example.org/x.jpg)"),
    "soft hyphen": ("<p>Fähr&shy;hafen</p>", "Fährhafen"),
}


@pytest.mark.parametrize("case", CASES)
def test_markup(case):
    source, markdown = CASES[case]
    assert read(source).markdown == markdown


@pytest.mark.parametrize(
    "folded",
    [
        '<details><summary>More</summary><div style="display:none">Kept</div></details>',
        '<div role="region" hidden>Kept</div>',
        '<div hidden="until-found">Kept</div>',
        '<div hidden id="S:1">Kept</div>',
    ],
)
def test_folded_and_streamed_content_stays(folded):
    assert read(f"<h1>Ferries</h1><p>{PROSE}</p>{folded}").markdown.endswith("Kept")


def test_a_product_keeps_its_price_and_specifications(monkeypatch):
    class ProseOnly:
        def chances(self, features):
            return [float("ferry" in tokens) for tokens in features.tokens]

    monkeypatch.setattr(unclear.model, "shipped", ProseOnly)
    markdown = read(
        f'<meta property="og:type" content="product"><div>{"<a href=/s>Shop</a>" * 130}</div><h1>Ticket</h1>'
        f'<p class="price">$14</p><p>{PROSE}</p><table class="specs"><tr><th>Valid<td>1 day</table>'
        '<h2>Also bought</h2><p class="price">$99</p>'
    ).markdown
    assert markdown == f"# Ticket\n\n$14\n\n{PROSE.strip()}\n\n|  |  |\n| --- | --- |\n| Valid | 1 day |"


@pytest.mark.parametrize(
    "source", ['<span class="author vcard">Ann</span>', '<div itemprop="author"><a href="/u">Ann</a> 12 badges</div>']
)
def test_byline(source):
    assert read(source).byline == "Ann"


@pytest.mark.parametrize(
    ("source", "path", "day"),
    [
        ('<meta property="x" itemprop="datePublished dateCreated" content="2024-02-03">', "a", "2024-02-03"),
        ("", "2024/02/03/ferries", "2024-02-03"),
        ("", "2024/13/40/ferries", None),
        ('<meta name="date" content="2024-02-04">', "2024/02/03/ferries", "2024-02-04"),
    ],
)
def test_date(source, path, day):
    assert read(source + "<p>Text</p>", "https://example.org/" + path).published == day
