"""RSS and Atom feeds as markdown, and other XML as it is."""

import html

from lxml import etree

from fetchyard_worker.extract import markdown, parsing, sniffing, tree
from fetchyard_worker.extract.document import Document
from fetchyard_worker.extract.inline import escape, link
from fetchyard_worker.extract.links import Resolver
from fetchyard_worker.extract.metadata import iso_date, language_tag, one_line, title_from_url

Element = etree._Element
_XML = "{http://www.w3.org/XML/1998/namespace}"
_MEDIA_TYPES = {"rss": "application/rss+xml", "RDF": "application/rss+xml", "feed": "application/atom+xml"}
_EXTENSIONS = ("search.yahoo.com/mrss", "itunes.com")


def read(text: str, url: str) -> Document:
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8", remove_comments=True)
    try:
        small = text.count("<") < 2 * parsing.MAX_ELEMENTS
        root = etree.fromstring(text.lstrip().encode("utf-8", "replace"), parser) if small else None
    except etree.XMLSyntaxError:
        root = None
    entries = [] if root is None or _name(root) not in _MEDIA_TYPES else list(root.iter("{*}item", "{*}entry"))
    if root is None or not entries:
        text = text.strip()
        if root is not None and not parser.error_log and text.count("\n") < 3:
            text = etree.tostring(root.getroottree(), encoding="unicode", pretty_print=True).strip()
        return Document(markdown.fenced(text, "xml"), title_from_url(url), media_type=sniffing.XML)

    channel = _child(root, "channel")
    channel = root if channel is None else channel
    resolver = Resolver(Resolver(url).web(root.get(_XML + "base")) or url)
    title = _line(channel, "title") or title_from_url(url)
    blocks = [f"# {escape(title)}", _body(channel, resolver, "description", "subtitle")]
    for entry in entries:
        blocks += _entry(entry, resolver)
    pages = [node.get("href") for node in channel.iterchildren("{*}link") if node.get("rel") == "next"]
    return Document(
        "\n\n".join(filter(None, blocks)),
        title,
        language=language_tag(_line(channel, "language") or root.get(_XML + "lang")),
        media_type=_MEDIA_TYPES[_name(root)],
        links=resolver.links((address, False) for address in [*map(_address, entries), *pages]),
        warnings=["The feed is not well-formed XML, so parts of it may be missing."] if parser.error_log else [],
    )


def _entry(entry: Element, resolver: Resolver) -> list[str]:
    address = _address(entry)
    title = escape(_line(entry, "title") or "Untitled")
    author = _child(entry, "author")
    name = ("" if author is None else _line(author, "name")) or _line(entry, "creator", "author")
    stamp = _line(entry, "published", "pubDate", "date", "updated")
    return [
        "## " + (link(title, resolver.absolute(address)) if address else title),
        *markdown.paragraphs(escape(" · ".join(filter(None, (iso_date(stamp) or stamp, name))))),
        _body(entry, resolver, "encoded", "content", "description", "summary"),
    ]


def _address(entry: Element) -> str | None:
    for node in entry.iterchildren("{*}link"):
        if node.get("rel", "alternate") == "alternate" and (address := node.get("href") or _text(node)):
            return address
    guid = _child(entry, "guid")
    is_address = guid is not None and guid.get("isPermaLink") != "false" and _text(guid).startswith("http")
    return _text(guid) if guid is not None and is_address else None


def _body(parent: Element, resolver: Resolver, *names: str) -> str:
    node = _child(parent, *names)
    if node is None:
        return ""
    if len(node):
        source = etree.tostring(node, encoding="unicode", method="html", with_tail=False)
    elif node.get("type", "text" if "Atom" in str(node.tag) else "html") == "text":
        source = html.escape(_text(node))
    else:
        source = _text(node)
    root = tree.build([parsing.parse(source, []).body])
    for heading in root.walk():
        if heading.tag in tree.HEADINGS:
            heading.tag = f"h{min(6, max(3, int(heading.tag[1]) + 1))}"  # below the entry's own heading
    return markdown.write(root, resolver)


def _child(parent: Element, *names: str) -> Element | None:
    """The first child with content, by the names in order of preference."""
    for name in names:
        for node in parent.iterchildren("{*}" + name):
            if (len(node) or _text(node)) and not any(part in str(node.tag) for part in _EXTENSIONS):
                return node
    return None


def _line(parent: Element, *names: str) -> str:
    node = _child(parent, *names)
    return "" if node is None else one_line(html.unescape(_text(node)))


def _text(node: Element) -> str:
    return "".join(node.itertext()).strip()


def _name(node: Element) -> str:
    return str(node.tag).rpartition("}")[2]
