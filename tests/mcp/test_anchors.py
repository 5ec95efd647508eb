"""A URL's anchor, or a defined term, leads to its part of a page."""

import pytest

from fetchyard.text import sections
from fetchyard_worker.extract import extract

URL = "http://manual.test/page"
# As Sphinx, DocBook and MkDocs mark their parts.
HTML = """<!doctype html><title>Kettle</title><main><h1>Kettle</h1>
<p>The kettle boils water, and this manual says how. See <a href="#s-17">Descaling</a> before the first use.</p>
<section id="filling"><span id="label-water"></span><h2>Filling<a class="headerlink" href="#filling">¶</a></h2>
<dl><dt class="sig" id="kettle.fill">kettle.fill(litres, cold=True)</dt>
<dt class="sig" id="kettle.top_up">kettle.top_up()</dt>
<dd><p>Opens the tap.</p><p>It stops at the mark.</p></dd>
<dt class="sig" id="kettle.pour">kettle.pour()</dt><dd><p>Tips the jug.</p></dd></dl>
<section id="id1"><h3>Example</h3><p>Fill it twice.</p></section></section>
<div class="sect2" id="RUNTIME-HEAT"><div class="titlepage"><div><h2>2.1. Heating</h2></div></div>
<dl><dt id="GUC-BOIL-TIMEOUT"><span><code>boil_timeout</code> (<code>integer</code>)</span></dt>
<dd><p>Cuts the power.</p></dd>
<dt><a name="v"></a><code>-v, --verbose</code></dt><dd><p>Whistles aloud.</p></dd></dl>
<section id="id2"><h3>Example</h3><p>Boil it once.</p></section></div>
<h2 id="s-17">Descaling</h2><p>Use citric acid.</p><p id="größe">Rinse it well.</p>
<h2 id="end">Storing</h2><p>Keep it dry.</p></main>"""
MARKS = ("Opens", "stops", "Tips", "twice", "Cuts", "Whistles", "once", "citric", "Rinse", "dry")
DOCUMENT = extract(HTML.encode(), URL)


def held(section):
    return section and " ".join(mark for mark in MARKS if mark in DOCUMENT.markdown[section.start : section.end])


@pytest.mark.parametrize(
    ("anchor", "marks", "without_ids"),
    [
        ("filling", "Opens stops Tips twice", True),
        ("label-water", "Opens stops Tips twice", False),
        ("kettle.fill", "Opens stops", True),
        ("kettle.top_up", "Opens stops", True),
        ("id1", "twice", False),
        ("id2", "once", False),
        ("RUNTIME-HEAT", "Cuts Whistles once", False),
        ("GUC-BOIL-TIMEOUT", "Cuts", True),
        ("v", "Whistles", True),
        ("s-17", "citric Rinse", True),
        ("gr%C3%B6%C3%9Fe", "Rinse", False),
        ("nowhere", None, False),
    ],
)
def test_an_anchor_is_found_by_its_id_or_else_by_its_words(anchor, marks, without_ids):
    known = sections.anchored(DOCUMENT.markdown, anchor, DOCUMENT.anchors, URL)
    assert held(known) == marks and not (known and known.guessed)
    assert held(sections.anchored(DOCUMENT.markdown, anchor, {}, URL)) == (marks if without_ids else None)


def test_an_id_around_the_whole_page_and_a_term_without_a_definition():
    markdown = "## Name\n\n- `class Lid`\n- `class Spout`\n\nBoth unscrew.\n\nWash them.\n\n## Notes\n\nNone."
    assert sections.anchored(markdown, "PAGE", {"PAGE": 0}, URL).end == len(markdown)
    lid = sections.named(markdown, "Lid")
    assert markdown[lid.start : lid.end].endswith("Both unscrew.\n\n")


def test_a_defined_term_is_a_section():
    wanted = {"pour()": "Tips", "kettle.fill": "Opens stops", "Boil_Timeout": "Cuts", "--verbose": "Whistles"}
    wanted |= {"litres": None, "heating": "Cuts Whistles once"}
    assert {name: held(sections.named(DOCUMENT.markdown, name)) for name in wanted} == wanted


def test_fetch_url_gives_the_part_or_says_that_it_cannot(caller, make_site):
    url = make_site({"/": (200, {"Content-Type": "text/html; charset=utf-8"}, HTML)}).url + "/"
    parts = caller.pages_of("fetch_url", url=f"{url}#RUNTIME-HEAT", max_chars=80)
    text = "".join(part.page["text"] for part in parts)
    assert len(parts) > 1 and text.startswith("## 2.1. Heating") and text.endswith("Boil it once.\n\n")
    assert "only the part at #RUNTIME-HEAT." in parts[0].text
    assert "Cuts" in caller.ok("fetch_url", url=url, section="boil_timeout").page["text"]
    missing = caller.ok("fetch_url", url=f"{url}#no-such-filling")
    assert "was not found" in missing.text and len(missing.page["text"]) == missing.page["total_chars"]
