"""Turns a page that was read into what its commit will write: the snapshot, and the facts that crawls need."""

import hashlib
import json
import re
from typing import Any

from fetchyard import urls
from fetchyard.kinds.fetch import FetchSpec, page_key
from fetchyard.results import Source
from fetchyard.store.db.compression import pack, pack_bytes
from fetchyard.store.pages import page_store
from fetchyard.store.pages.page_store import NewSnapshot, PageFacts, PageWrite, StoredPage
from fetchyard.store.search import passage_index
from fetchyard_worker import extract
from fetchyard_worker.fetching import with_login
from fetchyard_worker.fetching.tiers.base import Response

_SNIPPET_LENGTH = 200
SHAPE_THE_TEXT = ("target_selector", "wait_for_selector", "whole_page")
"""The fields of a request that change what is extracted."""
_PICTURE_OR_TARGET = re.compile(r"!(\[[^\[\]]*+\]\([^)\s]*+)|\]\((?:[^)\s?#/]*+/)*+([^)\s?#]*+)[^)\s]*+")
_DOWNLOADS = (".pdf", ".docx", ".xlsx", ".pptx", ".csv", ".zip", ".gz", ".exe", ".msi", ".dmg")
_NOT_PROSE = re.compile(r"```.*?(```|\Z)|^[ \t]*[#|][^\n]*|!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)?", re.DOTALL | re.MULTILINE)


def _library_key(spec: FetchSpec, final_url: str) -> str | None:
    return None if spec.target_selector else urls.key(final_url, spec.login)


def write_of(
    spec: FetchSpec, page: StoredPage | Response, id: str, digest: str, new: NewSnapshot | None = None
) -> PageWrite:
    library_key = _library_key(spec, page.final_url)
    return PageWrite(page_key(spec), id, digest, page.etag, page.last_modified, page.address, library_key, new)


def facts_of(spec: FetchSpec, page: Response) -> PageFacts:
    document = page.document
    markdown = document.markdown
    found = with_login.links_of(document, page.final_url) if spec.login else document.links
    return PageFacts(
        follow=[link.url for link in found if not link.nofollow],
        nofollow=[link.url for link in found if link.nofollow],
        feeds=document.feeds,
        canonical=document.canonical,
        fingerprint=_fingerprint(document.title, markdown, page.final_url),
        length=len(markdown),
        snippet=_snippet(markdown),
        anchors=document.anchors,
        language=document.language,
        translations=document.translations,
        extractor=extract.version(),
        options={name: value for name in SHAPE_THE_TEXT if (value := getattr(spec, name))} or None,
        needs_browser=extract.SCRIPTS_NOT_RUN in document.warnings,
    )


def prepare(
    spec: FetchSpec, page: Response, stored: StoredPage | None, attempts: list[dict[str, Any]]
) -> tuple[PageWrite, PageFacts]:
    """The write has a new snapshot only if the page differs from the stored one."""
    document, markdown, facts = page.document, page.document.markdown, facts_of(spec, page)
    columns = {
        "url": spec.url,
        "final_url": page.final_url,
        "title": document.title,
        "byline": document.byline,
        "published": document.published,
        "language": document.language,
        "tier": page.tier,
        "archived_at": page.archived_at,
        "warnings": [*document.warnings, *page.warnings],
        "library_key": _library_key(spec, page.final_url),
    }
    text_digest = urls.digest(markdown)
    # Without the anchors, since some sites make up new ids for every request.
    digest = urls.digest(
        text_digest,
        json.dumps(facts._replace(anchors=None)),
        *columns.values(),
        *filter(None, [document.next_url]),
    )
    if stored and stored.digest == digest and not page.screenshot and _source_stands(stored, spec, document.source):
        return write_of(spec, page, stored.snapshot_id, digest), facts
    not_in_digest = {
        "next_url": document.next_url,
        "attempts": attempts,
        "links": pack(json.dumps(facts._replace(modified=_is_modified(stored, page)))),
        "screenshot": page.screenshot,
        "login": spec.login,
        **_source_columns(document.source if spec.keep_source else None),
    }
    snapshot = NewSnapshot(
        columns | not_in_digest, text_digest, pack(markdown), passage_index.prepare(markdown, document.title)
    )
    return write_of(spec, page, page_store.new_snapshot_id(), digest, snapshot), facts


def _is_modified(stored: StoredPage | None, page: Response) -> bool:
    if not stored:
        return False
    old, new = (stored.etag, page.etag) if stored.etag else (stored.last_modified, page.last_modified)
    return bool(old and new and old != new)


def _source_stands(stored: StoredPage, spec: FetchSpec, source: Source | None) -> bool:
    """Markup can change while the markdown does not, as a price in JSON-LD does. That takes a new snapshot."""
    if not stored.source_digest:
        return not spec.keep_source
    return source is not None and stored.source_digest == _digest(source)


def _source_columns(source: Source | None) -> dict[str, Any]:
    if source is None:
        return dict.fromkeys(("source_digest", "source_type", "source"))
    return {"source_digest": _digest(source), "source_type": source.content_type, "source": pack_bytes(source.body)}


def _digest(source: Source) -> str:
    return hashlib.sha256(source.body).hexdigest()


def _fingerprint(title: str, markdown: str, url: str) -> str:
    """Links spell out the page's own address or a session's id, so only the last name of each target counts."""
    text = markdown.replace(url + "#", "#")
    return urls.digest(title, _PICTURE_OR_TARGET.sub(_telling_part, text))


def _telling_part(found: re.Match[str]) -> str:
    """Two pages may differ only in their pictures, or in the release whose files they offer."""
    if found[1]:
        return found[0]
    return found[0].partition("?")[0] if found[2].endswith(_DOWNLOADS) else found[2]


def _snippet(markdown: str) -> str:
    head = markdown[:1500]
    prose = re.sub(r"\\(?=\W|_)|[\[*`]", "", _NOT_PROSE.sub("", head)).split() or head.split()
    text = " ".join(prose)
    return text if len(text) <= _SNIPPET_LENGTH else text[:_SNIPPET_LENGTH].rsplit(" ", 1)[0] + "…"
