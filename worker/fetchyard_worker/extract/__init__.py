"""Bytes to markdown: a pure, thread-safe function of the body, its URL and the options."""

from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from fetchyard.failures import FetchyardError, invalid
from fetchyard_worker.extract.charset import decode
from fetchyard_worker.extract.document import Document, Link, ScriptShell

MAX_BYTES = 100_000_000

__all__ = ["MAX_BYTES", "Document", "Link", "ScriptShell", "check_selector", "extract", "is_challenge"]


def check_selector(selector: str) -> None:
    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise invalid(f"target_selector {selector!r} is not a CSS selector.") from None


def is_challenge(body: bytes) -> bool:
    return len(body) < 50_000 and (b"<title>Just a moment" in body or b"erify you are human" in body)


def extract(
    body: bytes,
    url: str,
    *,
    content_type: str | None = None,
    target_selector: str | None = None,
    whole_page: bool = False,
) -> Document:
    import html_to_markdown

    if b"\0" in body[:1024] or body.startswith(b"%PDF"):
        raise FetchyardError("unsupported_type", "This is not a text document.")
    if is_challenge(body):
        raise FetchyardError("challenge", "The site answered with a human-verification page.", blame="host")
    text = decode(body, content_type, markup=True)
    if content_type and "html" not in content_type:
        return Document(text, url, media_type=content_type.partition(";")[0])
    tree = LexborHTMLParser(text)
    urls = (urldefrag(urljoin(url, a.attributes["href"] or ""))[0] for a in tree.css("a[href]"))
    links = [Link(link) for link in dict.fromkeys(urls) if link.startswith("http")]
    title = tree.css_first("title")
    root = tree.css_first(target_selector or "main") or tree.body
    markdown = (html_to_markdown.convert((root and root.html) or "").content or "").strip()
    if not markdown:
        raise (ScriptShell if "<script" in text else FetchyardError)("no_content", "The page has no text.")
    return Document(markdown, title.text() if title else url, links=links)
