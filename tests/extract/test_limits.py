"""Broken and outsized input gives a result or a FetchyardError, and nothing else."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import extract, parsing

URL = "https://example.org/"


def read(source, **options):
    return extract(source.encode(), URL, content_type="text/html", **options)


@pytest.mark.parametrize(
    "opening", ["<div>", "<span>", "<b>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<dl><dd>"]
)
def test_deep_nesting_loses_no_text(opening):
    assert read(f"{opening}word " * 1500).markdown.count("word") == 1500


def test_extreme_nesting_is_flattened_with_a_warning():
    document = read("<div>" * 30_000 + "<h1>Title</h1>" + "</div>" * 30_000)
    assert document.markdown == "# Title"
    assert "nested too deeply" in document.warnings[0]


def test_unclosed_formatting_does_not_multiply():
    document = read("<p>" + "".join(f"<b id={n}>" for n in range(2000)) + "<p>x" * 2000)
    assert document.markdown == "\n\n".join("x" * 2000)


def attributes(count, between=" "):
    return between.join(f"a{n}" for n in range(count))


@pytest.mark.parametrize(
    "start",
    [
        pytest.param(f"<p><b {attributes(1900)}>", id="one tag"),
        pytest.param(f"<p><b {attributes(1900, '/')}>", id="slashes"),
        pytest.param(f"<p><a {attributes(1900)}>", id="a link"),
        pytest.param(f'<p><a href="{"x" * 400_000}">', id="a long value"),
        pytest.param("<p>" + "".join(f"<b z={n} {attributes(34)}>" for n in range(245)), id="many tags"),
        pytest.param("<p>" + "".join(f"<b z={n} {'a=1 '.join(map(str, range(90)))}>" for n in range(20)), id="modest"),
        pytest.param(f"<p><b {attributes(1900)}><!--</b>-->", id="closed in a comment"),
        pytest.param(f"<div><b {attributes(1900)}><table></b></table></div>", id="closed in vain"),
    ],
)
def test_attributes_of_unclosed_tags_do_not_multiply(start):
    dom = parsing.parse(start + "<p>x" * 480, warnings := [])
    assert (len(dom.css("a, b")), dom.text(), len(warnings)) == (0, "x" * 480, 1)


def test_end_tags_do_not_multiply_attributes():
    assert not parsing.parse("<div>" * 480 + f"<b {attributes(1900)}>" + "</div>x" * 480, []).css("b")


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            "".join(f"<p><a id={n} {attributes(20)}><b id={n}><i>x</i></b></a>" for n in range(3000)), id="shut"
        ),
        pytest.param('<p><font face="serif" size="2">x' * 3000, id="sloppy"),
        pytest.param('<pre><code class="c">' + "<span>x</span>" * 160_000 + "</code></pre>", id="highlighted"),
    ],
)
def test_ordinary_formatting_is_kept(source):
    parsing.parse(source, warnings := [])
    assert not warnings


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("<ul>" * 50_000, id="depth"),
        pytest.param("<li><dd>" * 30_000, id="alternating depth"),
        pytest.param("<svg>" + "<link>" * 50_000, id="foreign depth"),
        pytest.param("</p>" * 510_000, id="end tags"),
        pytest.param(f'<base href="/{"x" * 8000}">' + '<a href="#a">x</a>' * 7000, id="links"),
        pytest.param("<p>x" * 260_000, id="elements"),
        pytest.param("<p " + " ".join(f'a{n}="<>"' for n in range(50_000)) + ">", id="attributes"),
        pytest.param("x" * 21_000_000, id="bytes"),
    ],
)
def test_outsized_pages_are_refused(source):
    with pytest.raises(FetchyardError) as caught:
        read(source)
    assert caught.value.code == "too_large"


def test_spans_cannot_inflate_a_table():
    source = "<table>" + f"<tr><td rowspan=0 colspan=1000>{'word ' * 50}<td>x" * 500
    markdown = read(source).markdown
    assert markdown.count("word") == 50 * 500


TAGS = "a b body br button code dd div dl dt h1 h2 li main math nav ol p pre sup table td th thead tr ul"
PIECES = [
    *(f"<{slash}{tag}>" for slash in ("", "/") for tag in TAGS.split()),
    '<a href="x">', '<a href="#">', "<td colspan=2>", "<th rowspan=3>", '<img src="i" alt="">', '<img alt="a" src="i">',
    '<span class="math">', '<span class="sr-only">', '<div class="menu">', "<caption>", "text", " ", "\xa0", "|",
]  # fmt: skip
BUSY = '<meta property="og:type" content="article">' + f"<p>{'Filler words, repeated. ' * 3}</p>" * 130


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["", "", "", BUSY]))
def test_tag_soup(soup, start):
    for options in ({}, {"whole_page": True}, {"target_selector": "td, li, a"}):
        with contextlib.suppress(FetchyardError):
            assert read(start + soup, **options).markdown.strip()
