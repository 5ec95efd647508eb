"""Encodings, and every type other than HTML and PDF."""

import pytest

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import extract

URL = "https://example.org/data/file"
JAPANESE = "港の評議会は火曜日に集まり、古い桟橋をどのように修理するかを話し合いました。"
CHINESE = "港口委员会星期二开会，讨论如何在冬季风暴来临之前修理旧的渡轮码头。"
RUSSIAN = "Совет порта собрался во вторник, чтобы решить, как отремонтировать старый причал."
FRENCH = "Le conseil s’est réuni mardi à côté du vieux quai, déjà très abîmé par l’été."


@pytest.mark.parametrize("declared", ["header", "meta", "nowhere"])
@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("shift_jis", JAPANESE),
        ("euc-jp", JAPANESE),
        ("gbk", CHINESE),
        ("windows-1251", RUSSIAN),
        ("windows-1252", FRENCH),
        ("utf-8", CHINESE),
    ],
)
def test_encodings(label, text, declared):
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={label}">' if declared == "meta" else ""
    header = f"text/html; charset={label}" if declared == "header" else "text/html"
    assert extract(f"<html>{meta}<p>{text}</p>".encode(label), URL, content_type=header).markdown == text


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<meta charset=gbk><p>é".encode("utf-8-sig"), "text/html; charset=shift_jis", "é"),
        ("<p>é".encode("utf-16"), None, "é"),
        ("<meta charset=gbk><p>é".encode(), 'text/html; charset="UTF-8"', "é"),
        ("<!-- <meta charset=gbk> --><meta charset=utf-16><p>é".encode(), "text/html; charset=bogus", "é"),
        (b"<p>\x93a\x94", "text/html; charset=iso-8859-1", "“a”"),
        ("<p>①髙".encode("cp932"), "text/html; charset=Shift_JIS", "①髙"),
        (b"<p>\xad\xa1\xa4\xa2", "text/html; charset=EUC-JP", "①あ"),
        ("<p>镕".encode("gbk"), "text/html; charset=gb2312", "镕"),
    ],
)
def test_labels_mean_what_they_mean_to_browsers(body, content_type, text):
    assert extract(body, URL, content_type=content_type).markdown == text


@pytest.mark.parametrize("content_type", [None, "text/html", "application/octet-stream"])
@pytest.mark.parametrize(
    "body",
    [
        b"\x89PNG\r\n\x1a\n" + bytes(20),
        b"PK\x03\x04" + bytes(26) + b"mimetypeapplication/epub+zip",
        bytes(range(256)) * 9,
    ],
)
def test_binary_files_are_refused(body, content_type):
    with pytest.raises(FetchyardError) as caught:
        extract(body, URL, content_type=content_type)
    assert caught.value.code == "unsupported_type"


def test_json_is_indented_without_changing_values():
    document = extract(b'{"a":[1.10,{},"\\u4e2d,"],"a":1e999}', URL, content_type="text/html")
    assert document.markdown == '```json\n{\n  "a": [\n    1.10,\n    {},\n    "中,"\n  ],\n  "a": 1e999\n}\n```'
    assert document.media_type == "application/json"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b'{"a": "x\\ud800\\u0000y"}', "application/json"),
        (b"x\0y and some more text", "text/plain"),
        (b'<script type="application/ld+json">{"@type":"Article","headline":"x\\ud800\\u0000y"}</script><p>x\0y', None),
    ],
)
def test_results_can_be_stored(body, content_type):
    document = extract(body, URL, content_type=content_type)
    assert b"\0" not in (document.markdown + document.title).encode()


@pytest.mark.parametrize(
    "body",
    [
        b'name,note\n"Pier, old","a|b\nc"\nQuay\n',
        b'\xef\xbb\xbfname;note\r\n\r\nPier, old;"a|b\r\nc"\r\nQuay;\r\n',
    ],
)
def test_csv_becomes_a_table(body):
    assert extract(body, URL, content_type="text/csv").markdown == (
        "| name | note |\n| --- | --- |\n| Pier, old | a\\|b<br>c |\n| Quay |  |"
    )


def test_markdown_passes_through_and_gives_its_links():
    text = "# Docs\n\n[Start](start.md#a): https://other.example/x.\n![p](p.png)\n\n```\n[no](no.md)\n```\n\n[r]: /r"
    document = extract(text.encode(), "https://example.org/llms.txt", content_type="text/plain")
    assert (document.markdown, document.title) == (text, "Docs")
    assert [link.url for link in document.links] == [
        "https://example.org/start.md",
        "https://other.example/x",
        "https://example.org/r",
    ]


@pytest.mark.parametrize(
    "feed",
    [
        """<?xml version="1.0"?><rss xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>News</title><item>
    <title>Pier</title><link>/pier</link><pubDate>Sat, 09 Mar 2024 10:00:00 GMT</pubDate><dc:creator>Desk</dc:creator>
    <description><![CDATA[<p>It is <b>open</b>.</p>]]></description></item></channel></rss>""",
        """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title>Pier</title>
    <link rel="edit" href="/e"/><link href="/pier"/><updated>2024-03-09T10:00:00Z</updated>
    <author><name>Desk</name></author>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">It is <b>open</b>.</div></content>
    </entry></feed>""",
    ],
)
def test_feeds(feed):
    document = extract(feed.encode(), URL, content_type="text/html")
    assert document.markdown == "# News\n\n## [Pier](https://example.org/pier)\n\n2024-03-09 · Desk\n\nIt is **open**."
    assert [link.url for link in document.links] == ["https://example.org/pier"]


def test_xml_is_fenced_and_its_entities_are_not_loaded(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("swordfish")
    body = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><a><b>1</b><c>&e;</c></a>'
    markdown = extract(body.encode(), URL).markdown
    assert markdown.startswith("```xml\n")
    assert "\n  <b>1</b>\n" in markdown
    assert "swordfish" not in markdown


def test_a_selector_on_another_type_is_reported():
    assert "HTML only" in extract(b"Words", URL, target_selector="p").warnings[0]


def test_a_short_undeclared_japanese_page_is_not_taken_for_korean():
    text = "灯台守は毎晩、天気と通り過ぎる船を日誌に書きとめていました。" * 3
    assert extract(f"<p>{text}".encode("shift_jis"), "https://example.org/").markdown == text
