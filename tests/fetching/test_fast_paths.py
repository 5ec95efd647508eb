"""Kiwix against the real server, and stand-ins for Hister, llms.txt, Reddit and YouTube."""

import json
import shlex
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest

from fetchyard_worker.fetching.tiers.llms_txt import split_pages
from tests.fetching.helpers import PROSE, as_json, outcomes, pages_asked
from tests.support.programs import require
from tests.support.servers import free_port, until
from tests.support.site import page

BAR_ALL = (200, {}, "User-agent: *\nDisallow: /")


@pytest.fixture(scope="module")
def kiwix(tmp_path_factory):
    require(shutil.which("kiwix-serve"), "kiwix-tools")
    require(shutil.which("zimwriterfs"), "zim-tools")
    folder = tmp_path_factory.mktemp("kiwix")
    (folder / "book").mkdir()
    for name in ("index.html", "Lighthouse", "Café_(drink)"):
        (folder / "book" / name).write_text(page(name, "Beacon", text=PROSE), encoding="utf-8")
    (folder / "book/icon.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (folder / "book/Pharos").symlink_to("Lighthouse")  # becomes a redirect entry
    book, port = folder / "wikipedia_en_test_2024-01.zim", free_port()
    facts = shlex.split("-w index.html -I icon.png -l eng -t T -d D -c C -p P -n other")
    command = ["zimwriterfs", *facts, "-j", folder / "book", book]
    subprocess.run(command, check=True, capture_output=True)
    command = ["kiwix-serve", "-i", "127.0.0.1", "-p", str(port), "-r", "/shelf", book]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            until(listening, what="kiwix-serve")
            yield f"http://127.0.0.1:{port}/shelf"
        finally:
            server.kill()


def test_kiwix_serves_wikipedia_without_the_network(make_fetcher, kiwix, resolver):
    fetcher = make_fetcher(hosts=["*.wikipedia.org"], kiwix_url=kiwix)
    for path, title in (("Lighthouse", "Lighthouse"), ("Pharos", "Lighthouse"), ("Caf%C3%A9_(drink)", "Café_(drink)")):
        article = fetcher.page(f"https://en.m.wikipedia.org/wiki/{path}")
        assert (article.tier, article.document.title) == ("kiwix", title)
        assert [link.url for link in article.document.links] == ["https://en.m.wikipedia.org/wiki/Beacon"]
        assert article.archived_at and "archived copy from 20" in article.warnings[0]
    assert resolver.asked == []
    assert outcomes(fetcher.visit("https://en.wikipedia.org/wiki/lighthouse")) == [("kiwix", "miss")]
    assert resolver.asked == ["en.wikipedia.org"]
    assert outcomes(fetcher.visit("https://de.wikipedia.org/wiki/Lighthouse")) == []
    assert outcomes(fetcher.visit("https://en.wikipedia.org/wiki/Lighthouse", fresh=True)) == []


def test_an_address_cannot_lead_out_of_a_kiwix_book(make_fetcher, make_site):
    catalog = '<feed><entry><link type="text/html" href="/wikipedia_en_all"/></entry></feed>'
    server = make_site({"/catalog/v2/entries": (200, {}, catalog), "*": page("Another service")})
    fetcher = make_fetcher(hosts=["*.wikipedia.org"], kiwix_url=server.url)
    assert outcomes(fetcher.visit("https://en.wikipedia.org/wiki/..%2F..%2F..%2Fadmin")) == [("kiwix", "miss")]
    assert server.requests == ["/catalog/v2/entries?count=-1"]


def test_a_fast_path_that_is_down_falls_through(make_fetcher, make_site):
    down = f"http://127.0.0.1:{free_port()}"
    visit = make_fetcher(kiwix_url=down, hister_url=down).visit(make_site({"/": page("Live")}).url)
    assert outcomes(visit) == [("kiwix", "failed"), ("hister", "failed"), ("http", "ok")]
    assert "KIWIX_URL" in visit.attempts[0].reason


@pytest.mark.parametrize("name", ["kiwix", "hister"])
def test_a_fast_path_that_hangs_is_passed_over(make_fetcher, make_site, monkeypatch, name):
    monkeypatch.setattr(f"fetchyard_worker.fetching.tiers.{name}._SECONDS", 0.4)
    catalog = '<feed><entry><link type="text/html" href="/127.0.0.1_all"/></entry></feed>'
    server = make_site({"/catalog/v2/entries": (200, {}, catalog), "*": lambda _: server.closed.wait() and None})
    fetcher, site = make_fetcher(**{f"{name}_url": server.url}), make_site({"/": page("Live")})
    with ThreadPoolExecutor(3) as pool:
        assert [live.tier for live in pool.map(fetcher.page, [site.url] * 3)] == ["http"] * 3
    visit = fetcher.visit(site.url)
    assert outcomes(visit) == [(name, "failed"), ("http", "ok")] and "passed over" in visit.attempts[0].reason


def test_hister(make_fetcher, make_site):
    site = make_site({"*": page("Live")})
    indexed = {
        f"{site.url}/html?a=1": {"title": "Seen", "html": page("Old", text=PROSE), "text": "", "added": 1_700_000_000},
        f"{site.url}/text": {"title": "Text", "html": "", "text": "Only text."},
    }

    def document(request):
        url = parse_qs(urlsplit(request.path).query)["url"][0]
        if request.headers["X-Access-Token"] != "token":
            return 403, {}, b""
        return as_json(indexed[url]) if url in indexed else (500 if "early" in url else 404, {}, b"")

    hister = make_site({"/api/document": document})
    fetcher = make_fetcher(hister_url=hister.url, hister_token="token")
    seen = fetcher.page(f"{site.url}/html?utm_source=x&a=1")
    assert (seen.tier, seen.document.title, seen.archived_at) == ("hister", "Seen", 1_700_000_000)
    assert fetcher.text(f"{site.url}/text") == "Only text."
    assert site.requests == []
    for path in ("/new", "/early"):
        assert outcomes(fetcher.visit(site.url + path)) == [("hister", "miss"), ("http", "ok")]
    assert fetcher.page(f"{site.url}/text", request={"needs_links": True}).tier == "http"
    assert "HISTER_TOKEN" in make_fetcher(hister_url=hister.url).visit(f"{site.url}/text").attempts[0].reason


FULL = """# Install
Source: https://docs.example/docs/install.md

Step one.

---

Step two.
Source: https://docs.example/docs/cited

```md
# Example
URL: https://docs.example/docs/example
```

---

# Usage

URL: https://docs.example/docs/usage/

Run it.

# Quoted
Source: https://elsewhere.example/paper

---
title: Front
url: https://docs.example/docs/front
---
Matter.
"""


def test_llms_full_is_split_only_where_a_page_begins():
    pages = dict(split_pages(FULL))
    assert list(pages) == ["/docs/install", "/docs/usage", "/docs/front"]
    assert pages["/docs/install"].endswith("docs/example\n```")
    assert "# Quoted" in pages["/docs/usage"]
    assert list(split_pages("# No addresses\n\ntext\n\n# More\n")) == []


def test_llms_txt_serves_the_listed_domains(make_fetcher, make_site, tmp_path):
    routes = {
        "/robots.txt": (200, {}, "User-agent: *\nDisallow: /docs/usage"),
        "/docs/llms-full.txt": (200, {}, FULL),
        "/docs/llms.txt": (200, {}, "# Docs\n\n## Pages\n- [Copy](copy/index.html.md): notes"),
        "/docs/copy/index.html.md": (200, {}, "# Copy\n\nAs markdown."),
        "*": page("Live"),
    }
    site, bare = make_site(routes), make_site({"*": page("Live")})
    assert make_fetcher().page(f"{site.url}/docs/install").tier == "http"
    (tmp_path / "d.json").write_text('{"llms_txt": ["127.0.0.1"]}')
    fetcher = make_fetcher(domains_file=tmp_path / "d.json")
    site.requests.clear()
    assert "Step two." in fetcher.text(f"{site.url}/docs/install")
    assert fetcher.text(f"{site.url}/docs/copy/") == "# Copy\n\nAs markdown."
    assert fetcher.error(f"{site.url}/docs/usage").code == "robots_disallowed"
    assert pages_asked(site) == ["/docs/llms-full.txt", "/docs/llms.txt", "/docs/copy/index.html.md"]
    assert outcomes(fetcher.visit(f"{site.url}/docs/other")) == [("llms_txt", "miss"), ("http", "ok")]
    assert fetcher.page(f"{site.url}/docs/install", request={"needs_links": True}).tier == "http"
    assert fetcher.page(f"{bare.url}/a").tier == "http"
    assert (fetcher.stats(site.url).llms_txt, fetcher.stats(bare.url).llms_txt) == (True, False)


def listing(*children):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in children]}}


def test_reddit(make_fetcher, internet):
    reply = ("t1", {"author": "bo", "body": "Agreed.\n\n    code", "score": 1, "replies": ""})
    comment = ("t1", {"author": "al_x", "body": "Use oil.", "score": 5, "replies": listing(reply)})
    post = ("t3", {"title": "Lamps?", "author": "op", "selftext": "Which fuel?", "score": 9, "created_utc": 1.7e9})
    internet.routes["www.reddit.com/robots.txt"] = BAR_ALL
    internet.routes["www.reddit.com/comments/ab1.json"] = as_json(
        [listing(post), listing(comment, ("more", {"count": 4}))]
    )
    url = "https://www.reddit.com/r/lamps/comments/ab1/lamps/"
    obeying = make_fetcher(hosts=internet.HOSTS).visit(url)
    assert obeying.error.code == "robots_disallowed"
    assert "REDDIT_IGNORE_ROBOTS" in obeying.error.message
    assert internet.seen == ["www.reddit.com/robots.txt"]

    fetcher = make_fetcher(hosts=internet.HOSTS, reddit_ignore_robots=True)
    thread = fetcher.page(url)
    assert thread.document.markdown.startswith("# Lamps?\n\nPosted by op, 9 points.\n\nWhich fuel?\n\n## Comments\n\n")
    assert thread.document.markdown.endswith("  Use oil.\n\n  - **bo** (1 points)\n\n    Agreed.\n\n        code")
    assert (thread.document.published, thread.warnings) == ("2023-11-14", ["Reddit left out about 4 more comments."])
    internet.routes["www.reddit.com/comments/ab1.json?raw_json=1&limit=500&comment=c9"] = as_json(
        [listing(post), listing(("t1", {"id": "c9", "author": "cy", "body": "Use wax."}))]
    )
    for link in (f"{url}c9/?context=3", "https://www.reddit.com/r/lamps/comments/ab1/comment/c9"):
        assert "## The linked comment\n\n- **cy** (0 points)\n\n  Use wax." in fetcher.text(link)
    assert "no such comment" in fetcher.visit(f"{url}gone/").attempts[0].reason
    internet.routes["www.reddit.com/comments/ab1.json"] = (403, {}, b"")
    assert "Reddit answered 403" in fetcher.error(url).message


def test_youtube(make_fetcher, internet):
    def track(language, kind=""):
        url = f"https://www.youtube.com/api/timedtext?lang={language}{kind}"
        return {"baseUrl": url, "languageCode": language, "kind": kind, "name": {"runs": [{"text": language}]}}

    player = {
        "playabilityStatus": {"status": "OK"},
        "videoDetails": {"title": "Leuchttürme", "author": "Kanal", "shortDescription": "Ein Film."},
        "captions": {
            "playerCaptionsTracklistRenderer": {"captionTracks": [track("fr"), track("de", "asr"), track("de")]}
        },
    }
    lines = '<text start="0" dur="2">Guten</text><text start="2">Tag.</text><text start="3700">Ende.</text>'
    internet.routes |= {
        "www.youtube.com/robots.txt": (200, {}, "User-agent: *\nDisallow: /youtubei/\nDisallow: /api/"),
        "www.youtube.com/watch": page("Watch page", head='<script>x = {"INNERTUBE_API_KEY": "key"}</script>'),
        "www.youtube.com/youtubei/v1/player": lambda request: as_json(player) if json.loads(request.body) else None,
        "www.youtube.com/api/timedtext?lang=de": (200, {}, f"<transcript>{lines}</transcript>"),
    }
    url = "https://www.youtube.com/watch?t=3&v=abcdefghijk"
    assert outcomes(make_fetcher(hosts=internet.HOSTS).visit(url)) == [("youtube", "miss"), ("http", "ok")]
    assert len(internet.seen) == 2

    fetcher = make_fetcher(hosts=internet.HOSTS, youtube_ignore_robots=True)
    video = fetcher.page("https://youtu.be/abcdefghijk").document
    assert video.markdown == "# Leuchttürme\n\nEin Film.\n\n## Transcript\n\n(0:00) Guten Tag.\n\n(1:01:40) Ende."
    assert (video.byline, video.language) == ("Kanal", "de")
    player["captions"]["playerCaptionsTracklistRenderer"]["captionTracks"].insert(0, track("ar", "asr"))
    internet.routes["www.youtube.com/api/timedtext?lang=arasr"] = (200, {}, f"<transcript>{lines}</transcript>")
    assert "may be of a dubbed" in fetcher.page(url).warnings[-1]
    dub = {"id": "ar.10", "displayName": "Arabic", "audioIsDefault": True}
    original = {"id": "de-DE.4", "displayName": "German (DE) original", "audioIsDefault": False}
    player["streamingData"] = {"adaptiveFormats": [{"itag": 137}, {"audioTrack": dub}, {"audioTrack": original}]}
    dubbed = fetcher.page(url)
    assert (dubbed.document.language, dubbed.warnings) == ("de", [])
    del player["captions"]
    assert "TranscriptsDisabled" in fetcher.visit(url).attempts[0].reason
    internet.routes["www.youtube.com/youtubei/v1/player"] = (429, {}, b"")
    visit = fetcher.visit(url)
    assert outcomes(visit) == [("youtube", "failed"), ("http", "ok")]
    assert "IpBlocked" in visit.attempts[0].reason
