"""The child process that reads one document.

On stdin come a line of JSON and the file. On stdout go lines of JSON: a Document, or a PDF's details and then each of
its pages. The last line may be an error.
"""

import contextlib
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from typing import Any

from fetchyard.failures import FetchyardError
from fetchyard_worker.cores import unpin_child
from fetchyard_worker.extract import sniffing
from fetchyard_worker.extract.documents import archives, errors

_MAX_MEMORY_BYTES = 2 << 30
_MAX_CHARS = 30_000_000
# Each has a function `read`, and is imported only for its own type, since the libraries are slow to load.
_MODULES = {
    sniffing.DOCX: "word",
    sniffing.PPTX: "slides",
    sniffing.XLSX: "sheets",
    sniffing.EPUB: "epub",
    sniffing.NOTEBOOK: "notebook",
}


def main() -> None:
    unpin_child()
    _limit_resources(int(sys.argv[1]))
    url, media_type, max_unpacked_bytes = json.loads(sys.stdin.buffer.readline())
    room = _MAX_CHARS
    try:
        for message in _messages(sys.stdin.buffer.read(), url, media_type, max_unpacked_bytes):
            line = json.dumps(message, ensure_ascii=False)
            if (room := room - len(line)) < 0:
                raise errors.too_large(media_type, f"has over {_MAX_CHARS:,} characters of text")
            _send(line)
    except FetchyardError as error:
        _send_error(error)
    except MemoryError:
        _send_error(errors.too_large(media_type, f"needs over {_MAX_MEMORY_BYTES >> 30} GB of memory"))


def _messages(body: bytes, url: str, media_type: str, max_unpacked_bytes: int) -> Iterator[dict[str, Any]]:
    if media_type == sniffing.PDF:
        from fetchyard_worker.extract.documents.pdf import pages

        yield from pages.read(body)
        return
    if media_type != sniffing.NOTEBOOK:
        archives.check_size(body, media_type, max_unpacked_bytes)
    document = import_module(f"{__package__}.{_MODULES[media_type]}").read(body, url)
    if not document.markdown.strip():
        cause = f"The {sniffing.DOCUMENT_NAMES[media_type]} has no text: it is empty, or holds only pictures."
        raise FetchyardError("no_content", cause, "Run any pictures of text through OCR.")
    document.media_type = media_type
    yield asdict(document)


def _limit_resources(seconds: int) -> None:
    """The limit on CPU time ends this process even if its parent has died."""
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_DATA, _MAX_MEMORY_BYTES)):
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def _send_error(error: FetchyardError) -> None:
    _send(json.dumps({"error": [error.code, error.cause, error.cure]}))


def _send(line: str) -> None:
    # PDFium gives some characters as two surrogates, which a round trip through UTF-16 joins.
    whole = line.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
    sys.stdout.buffer.write(whole.encode() + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
