"""Broken and outsized input gives a result or a FetchyardError, and nothing else."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import extract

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


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("<ul>" * 50_000, id="depth"),
        pytest.param("<li><dd>" * 30_000, id="alternating depth"),
        pytest.param("<svg>" + "<a>" * 50_000, id="foreign depth"),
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
