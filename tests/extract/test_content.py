"""Which part of a page is kept, and what is said when little is."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchyard.failures import FetchyardError
from fetchyard.matching import check_selector
from fetchyard_worker.extract import ScriptShell, extract, unclear
from fetchyard_worker.extract.challenge import is_challenge

URL = "https://example.org/a"
SENTENCES = [
    "The harbour council met on Tuesday to decide how the old ferry pier should be repaired before the winter storms.",
    "Engineers told members that eleven of the timber piles had rotted, and that the deck was no longer safe for cars.",
    "A full rebuild would take two summers, during which the island would depend on a smaller passenger boat.",
    "Residents argued that the school, the clinic and both shops could not manage without the weekly freight run.",
]


def paragraph(index):
    return f"{SENTENCES[index % 4]} {SENTENCES[(index + 1) % 4]} That was point {index} on the agenda."


def paragraphs(start, stop):
    return "".join(f"<p>{paragraph(index)}</p>" for index in range(start, stop))


def read(source, **options):
    return extract(source.encode(), URL, content_type="text/html; charset=utf-8", **options)


def busy(content, kind="article"):
    """A page in a commercial site's frame, which conventions alone do not settle."""
    menu = "".join(f'<li class="menu-item"><a href="/s/{n}">Section {n}</a></li>' for n in range(50))
    teasers = "".join(f'<li><a href="/t/{n}">Ten tricks that gardeners love, part {n}</a></li>' for n in range(12))
    return f"""<html><head><title>Pier repairs</title><meta property="og:type" content="{kind}"></head><body>
    <div class="site-header"><ul class="menu">{menu}</ul></div><div class="page"><div class="content">{content}</div>
    <div class="sidebar"><h3>Popular posts</h3><ul>{teasers}</ul>
    <div class="newsletter"><p>Subscribe to our newsletter and get the latest news in your inbox.</p></div></div></div>
    <div class="cookie-consent"><p>We use cookies to improve your experience. Read our privacy policy.</p></div>
    <div class="site-footer"><p>© 2026 Coast Media. All rights reserved.</p></div></body></html>"""


def assert_no_frame(markdown):
    assert not [text for text in ("Section 1", "gardeners", "newsletter", "cookies", "rights") if text in markdown]


def test_a_short_page_is_whole_and_unremarkable():
    document = read("<h1>Hours</h1><p>Open at nine.</p><p>Closed on Sundays.</p><script src=a.js></script>")
    assert document.markdown == "# Hours\n\nOpen at nine.\n\nClosed on Sundays."
    assert (document.warnings, document.needs_browser) == ([], False)


@pytest.mark.parametrize(
    "frame",
    [
        '<nav><a href="/">Start</a></nav>{}<footer>Imprint</footer>',
        '<header><a href="/">Site</a></header><main>{}</main><aside>Elsewhere</aside>',
        '<div><div>Our motto</div><div class="mainmenu"><a href="/">Start page of the site</a></div></div>{}',
        '<div id="hd"><h1><a href="/">Site</a></h1></div>{}<div id="sidebar"><h3>Updated</h3><p>Today</p></div>',
        '{}<p>Next: <a rel="next" href="b">B</a>, Up: <a rel="up" href="c">C</a></p>',
        '<div id="cookies">This site uses cookies. <button>OK</button></div>{}<div style="display: none">Secret</div>',
    ],
)
def test_chrome_is_dropped_from_a_plain_page(frame):
    assert read(frame.format("<h1>Title</h1><p>Text.</p>")).markdown == "# Title\n\nText."


@pytest.mark.parametrize(
    "content",
    [
        '<div id="menu-widgets"><h2>Menu widgets</h2><p>Kept, with <a href="b">a long link</a>.</p></div>',
        '<div class="sidebar"><p>Kept, as DocBook means it.</p></div>',
        '<div class="menu-item">Kept soup, 5 euros</div>',
        '<div class="top-story"><a href="b">Kept</a> today</div>',
        f"{paragraphs(0, 3)}<p>Built with care, Kept for years.</p>",
        '<div role="tabpanel" hidden>Kept</div>',
        "<blockquote>Words<footer>Kept</footer></blockquote>",
        '<nav><ul><li><a href="/">Kept, since there is nothing else</a></li></ul></nav>',
    ],
)
def test_content_that_resembles_chrome_stays(content):
    assert "Kept" in read(f"<main><h1>Title</h1>{content}</main>").markdown


@pytest.mark.parametrize("wrapper", ["{}", "<nav>{}</nav>", '<div class="menu">{}</div>'])
def test_a_list_of_links_is_content(wrapper):
    items = "".join(f'<li><a href="/{n}">Chapter {n}</a></li>' for n in range(90))
    assert read(wrapper.format(f"<ul>{items}</ul>")).markdown.count("- [Chapter") == 90


@pytest.mark.parametrize("frame", [str, busy])
def test_an_article_split_by_an_advert_keeps_both_halves(frame):
    markdown = read(
        frame(
            f'<h1>Pier repairs</h1><div class="text">{paragraphs(0, 3)}</div>'
            f'<div class="ad-slot"><a href="/buy">Advertisement</a></div><div class="text">{paragraphs(3, 6)}</div>'
        )
    ).markdown
    assert markdown == "\n\n".join(["# Pier repairs", *map(paragraph, range(6))])


def test_structures_stay_whole_on_a_busy_page():
    markdown = read(
        busy(
            f"<h1>Pier repairs</h1>{paragraphs(0, 3)}<h2>Costs</h2><table><tr><th>Item<th>Sum<tr><td>Piles<td>11"
            f'<tr><td><a href="/d">Deck</a><td></table><pre>x</pre><img alt="Pier" src="/p.jpg">{paragraphs(3, 6)}'
        )
    ).markdown
    assert (
        "## Costs\n\n| Item | Sum |\n| --- | --- |\n| Piles | 11 |\n| [Deck](https://example.org/d) |  |\n\n"
        "```\nx\n```\n\n![Pier](https://example.org/p.jpg)"
    ) in markdown
    assert_no_frame(markdown)


def test_a_thread_keeps_every_post_with_its_author():
    texts = [paragraph(0), paragraph(1), "Thanks, that worked!", paragraph(3), paragraph(4)]
    posts = "".join(
        f'<div class="post"><div class="profile"><div><a class="username" href="/u/{n}">sailor{n}</a></div>'
        f'<div>Posts: {n}7</div></div><div class="post-body"><p>{text}</p></div></div>'
        for n, text in enumerate(texts)
    )
    markdown = read(busy(f"<h1>Pier repairs</h1>{posts}", "website")).markdown
    places = [markdown.index(part) for n, text in enumerate(texts) for part in (f"sailor{n}", text)]
    assert places == sorted(places)
    assert_no_frame(markdown)


def test_a_listing_keeps_every_entry():
    cards = "".join(
        f'<div class="product-card"><h3><a href="/p/{n}">Oak desk, {n}0 cm</a></h3><p class="price">${n}9</p></div>'
        for n in range(10, 30)
    )
    markdown = read(busy(f'<h1>Desks</h1><div class="product-grid">{cards}</div>', "website")).markdown
    assert all(f"[Oak desk, {n}0 cm](https://example.org/p/{n})" in markdown for n in range(10, 30))


def test_a_manual_has_no_holes(monkeypatch):
    class CodeOnly:
        def chances(self, features):
            return [float("<pre" in tokens) for tokens in features.tokens]

    monkeypatch.setattr(unclear.model, "shipped", CodeOnly)
    section = "<h2>Flags</h2><p>Short.</p><table><tr><td>-v<td>on</table><button>Copy</button>"
    markdown = read(busy(section.join(["<pre>make all</pre>"] * 4))).markdown
    assert markdown.count("## Flags\n\nShort.\n\n|  |  |\n| --- | --- |\n| -v | on |\n\n```") == 3


def test_trafilatura_is_asked_when_the_model_is_unsure(monkeypatch):
    class Undecided:
        def chances(self, features):
            return [0.15] * len(features.ends)

    monkeypatch.setattr(unclear.model, "shipped", Undecided)
    document = read(busy(f"<h1>Pier repairs</h1><article>{paragraphs(0, 6)}</article>"))
    assert all(paragraph(index) in document.markdown for index in range(6))
    assert "gardeners" not in document.markdown
    assert "hard to tell" in document.warnings[0]


def test_a_plain_page_imports_nothing_heavy():
    code = (
        "import sys; from fetchyard_worker.extract import extract;"
        f"extract({paragraphs(0, 200).encode()!r}, 'https://example.org/');"
        "print({'numpy', 'trafilatura', 'lxml', 'pypdfium2'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-"], input=code, capture_output=True, text=True).stdout == "set()\n"


def test_threads_get_the_results_of_a_single_one():
    pages = [busy(f"<h1>Pier repairs</h1>{paragraphs(n, 2 * n + 3)}") for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, pages)) == list(map(read, pages))


def test_json_ld_body_is_used_only_when_it_beats_the_page():
    data = json.dumps({"@type": "NewsArticle", "articleBody": "\n".join(map(paragraph, range(4)))})
    script = f'<script type="application/ld+json">{data}</script><h1>Pier</h1>'
    assert read(script + "<p>Teaser.</p>").markdown == "\n\n".join(["# Pier", *map(paragraph, range(4))])
    assert "## Visible" in read(script + "<h2>Visible</h2>" + paragraphs(0, 4)).markdown


def test_selector_and_whole_page():
    page = '<nav class="x">Menu</nav><p>Text</p><div class="x">One <b class="x">two</b></div>'
    assert read(page, target_selector=".x, div").markdown == "Menu\n\nOne **two**"
    assert read(page, whole_page=True).markdown == "Menu\n\nText\n\nOne **two**"
    missed = read(page, target_selector="#none")
    assert missed.markdown == "Text\n\nOne **two**"
    assert "matched nothing" in missed.warnings[0]


@pytest.mark.parametrize("selector", ["div[", "//div", "p >", "", "\ud800"])
def test_a_bad_selector_is_an_invalid_request(selector):
    with pytest.raises(FetchyardError) as caught:
        check_selector(selector)
    assert caught.value.code == "invalid_request"


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div><script src="/app.js"></script>',
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="app"></div><script>go()</script>',
        '<div>Loading…</div><script type="module" src="/app.js"></script>',
    ],
)
def test_a_script_shell_asks_for_a_browser(body):
    with pytest.raises(ScriptShell) as caught:
        read(f"<title>App</title><body>{body}")
    assert caught.value.code == "no_content"


def test_an_empty_page_does_not_ask_for_a_browser():
    with pytest.raises(FetchyardError) as caught:
        read("<title>Nothing</title><p> </p>")
    assert (type(caught.value), caught.value.code) == (FetchyardError, "no_content")


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        "<div>Loading...</div>",
        f'<nav>{"<a href=/x>Another department</a> " * 30}</nav><div id="root"></div>',
    ],
)
def test_thin_text_that_awaits_scripts_is_flagged(body):
    document = read(f'<h1>Shop</h1>{body}<script src="/app.js"></script>')
    assert (document.markdown[:6], document.needs_browser, len(document.warnings)) == ("# Shop", True, 1)


@pytest.mark.parametrize(
    "page",
    [
        "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>",
        "<title>Un instant</title><h1>example.org</h1><script>window._cf_chl_opt={}</script>",
        '<title>Shop</title><p>Please verify you are human.</p><div class="g-recaptcha"></div>',
        "<h1>Checking your browser before accessing example.org</h1>",
        '<p>Please enable JS</p><script src="https://ct.captcha-delivery.com/c.js"></script>',
    ],
)
def test_a_verification_page_is_a_challenge(page):
    assert is_challenge(page.encode())
    for options in ({}, {"whole_page": True}, {"target_selector": "p"}):
        with pytest.raises(FetchyardError) as caught:
            read(page, **options)
        assert caught.value.code == "challenge"


@pytest.mark.parametrize(
    "demand",
    [
        "Prove you're not a robot",
        "Checking if the site connection is secure",
        "Enable JavaScript and cookies to continue",
        "Unusual traffic from your network",
        "Complete the security check",
        "Complete the CAPTCHA",
        "Press &amp; hold to confirm",
        "Review the security of your connection",
    ],
)
def test_a_bare_demand_is_a_challenge(demand):
    assert is_challenge(f"<title>Shop</title><h1>{demand}</h1>".encode())


@pytest.mark.parametrize(
    "page",
    [
        f"<title>Just a moment...</title><p>Verify you are human, it says.</p>{paragraphs(0, 6)}",
        '<title>On walls</title><p>The page says "verify you are human" and sets <code>_cf_chl_opt</code>.</p>',
        '<title>Contact</title><form><p>Write to us.</p><textarea></textarea><div class="g-recaptcha"></div></form>',
        "<h1>On walls</h1><p>Some sites ask you to verify you are human. This is why.</p>",
        "<title>403 Forbidden</title><h1>Access denied</h1>",
    ],
)
def test_other_pages_are_not_challenges(page):
    assert not is_challenge(page.encode())
    assert read(page).markdown
