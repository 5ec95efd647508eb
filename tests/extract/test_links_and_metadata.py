import json

import pytest

from fetchyard_worker.extract import Link, extract
from fetchyard_worker.extract.links import Resolver

URL = "https://example.org/docs/tide-tables.html?v=1"


def read(source):
    return extract(source.encode(), URL, content_type="text/html; charset=utf-8")


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def test_links_cover_the_whole_page_in_order():
    document = read("""<base href="/v2/"><link rel="next" href="n"><link rel="stylesheet" href="s.css">
    <nav><a href="a#top">A</a></nav><p>Text <a href="a" rel="nofollow">A</a><a href=" ../b\n" rel="ugc nofollow">B</a>
    <a href="mailto:x@example.org">m</a><a href="http://[bad">x</a><a href="HTTP://other.example/c">C</a>
    <a name="n"></a><map><area href="//other.example/d"></map><iframe src="e"></iframe>""")
    assert document.links == [
        Link("https://example.org/v2/n"),
        Link("https://example.org/v2/a"),
        Link("https://example.org/b", True),
        Link("http://other.example/c"),
        Link("https://other.example/d"),
        Link("https://example.org/v2/e"),
    ]


@pytest.mark.parametrize(
    ("reference", "address"),
    [
        ("d.html", "https://example.org/a//b/d.html"),
        ("../../d#top", "https://example.org/a/d#top"),
        ("%2e%2e\\d\n.html", "https://example.org/a//d.html"),
        ("?q=it's", "https://example.org/a//b/c?q=it's"),
        ("/港/東京?q=é", "https://example.org/港/東京?q=é"),
        ("/caf%E9/%E6%B8%AF/é", "https://example.org/caf%E9/%E6%B8%AF/é"),
        ("//i❤.ws", "https://xn--i-7iq.ws/"),
        ("MAILTO:desk@example.org", "mailto:desk@example.org"),
        ("//[bad", ""),
    ],
)
def test_links_lead_where_they_do_in_a_browser_and_stay_readable(reference, address):
    assert Resolver("https://example.org/a//b/c?v=1").absolute(reference) == address


def test_robots_meta_marks_every_link():
    page = '<meta name="robots" content="noarchive"><meta name="ROBOTS" content="noindex,NOFOLLOW"><a href="a">A</a>'
    assert read(page).links == [Link("https://example.org/docs/a", nofollow=True)]


def test_feeds_and_canonical():
    document = read('<link rel="alternate" type="application/atom+xml" href="/f"><link rel="canonical" href="c"><p>x')
    assert (document.feeds, document.canonical) == (["https://example.org/f"], "https://example.org/docs/c")
    assert read('<link rel="canonical" href="file:///usr/share/a.html"><p>x').canonical is None


def test_a_frameset_lists_its_frames():
    document = read('<html><frameset><frame src="toc.html"></frameset></html>')
    assert document.links == [Link("https://example.org/docs/toc.html")]
    assert "toc.html" in document.markdown
    assert document.warnings


@pytest.mark.parametrize(
    ("page", "target"),
    [
        ("""<meta http-equiv="Refresh" content="0; URL='new.html'">""", "https://example.org/docs/new.html"),
        ('<meta http-equiv="refresh" content="0;/new"><p>Moved.', "https://example.org/new"),
        ('<meta http-equiv="refresh" content="900; url=/logout"><p>Text.', None),
        ('<meta http-equiv="refresh" content="0"><p>Text.', None),
        ('<meta http-equiv="refresh" content="0; url=javascript:x()"><p>Text.', None),
        ('<noscript><meta http-equiv="refresh" content="0; url=/nojs"></noscript><p>Text.', None),
    ],
)
def test_meta_refresh(page, target):
    assert read(page).redirect == target


def test_title_sources_in_order():
    sources = [
        json_ld([{"@type": "WebSite", "name": "Site"}, {"@type": "Article", "headline": "0"}]),
        '<meta property="og:title" content="1">',
        '<meta name="twitter:title" content="2">',
        "<title> 3\n</title>",
        "<h1>4</h1>",
    ]
    titles = [read("".join(sources[start:]) + "<p>Text<svg><title>Icon</title></svg>").title for start in range(6)]
    assert titles == ["0", "1", "2", "3", "4", "tide tables"]


@pytest.mark.parametrize(
    "source",
    [
        json_ld(
            {
                "@graph": [
                    {
                        "@type": "BlogPosting",
                        "author": {"@id": "#a"},
                        "datePublished": "2024-03-09T10:00:00Z",
                        "inLanguage": "en-GB",
                    },
                    {"@type": "Person", "@id": "#a", "name": "Harbour Desk"},
                ]
            }
        ),
        '<meta name="author" content="Harbour Desk"><meta name="date" content="2024/3/9">'
        '<meta property="og:locale" content="en_GB"><script type="application/ld+json">{broken</script>',
        '<html lang="EN-GB"><p class="byline">By Harbour Desk</p><span itemprop="datePublished">March 9, 2024</span>',
    ],
)
def test_byline_date_and_language(source):
    document = read(source + "<p>Text</p>")
    assert (document.byline, document.published, document.language) == ("Harbour Desk", "2024-03-09", "en-GB")


@pytest.mark.parametrize("date", ["01/02/2024", "2024-13-45", "soon"])
def test_a_doubtful_date_is_left_out(date):
    assert read(f'<meta name="date" content="{date}"><p>Text').published is None
