"""Bytes to text, as browsers read them."""

from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str | None = None, url: str | None = None) -> str:
    """By the byte order mark, then the header, then a declaration, then detection, which the URL's domain guides."""
    return html_to_unicode(content_type, body, url=url)[1]
