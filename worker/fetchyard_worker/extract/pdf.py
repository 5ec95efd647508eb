"""A PDF as a Document. PDFium is not thread-safe and can crash, so each file gets a process of its own."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import sniffing
from fetchyard_worker.extract.document import Document
from fetchyard_worker.extract.metadata import iso_date, one_line, title_from_url

DEADLINE_SECONDS = 60.0
_MAX_CHARS = 20_000_000
_READER = Path(__file__).with_name("pdf_reader.py")
# Every reader holds a whole file in memory.
_READERS = threading.BoundedSemaphore(4)

_LIGATURES = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl", 0xA0: " ", 0xF0B7: "•"}
# PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
_BROKEN_WORD = re.compile(r"(?<!\w)(\w+)(?:[\ufffe\x02\xad]\n?|-\n)(\w+)")
_DOT_LEADER = re.compile(r" ?(?:\. ?){6,}")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\xad\ufffe]")
_WORD = re.compile(r"\w+(?:-\w+)*")
# Only what would swallow or restyle the following text is escaped: a PDF's code and formulas stay readable.
_BLOCK_SYNTAX = re.compile(r"^ *(?=#{1,6} |```|~~~|[-=]+$|<[a-zA-Z/!?])", re.M)
_NOT_A_TITLE = re.compile(r"^untitled|^microsoft (?:word|powerpoint) - |\.(?:docx?|pdf|dvi|tex|indd|qx[dp]|rtf)$", re.I)


def read(body: bytes, url: str) -> Document:
    details, pages = _run_reader(body)
    total = details["pages"]
    texts = [page.replace("\r\n", "\n").replace("\r", "\n").translate(_LIGATURES) for page in pages]
    vocabulary = {word for text in texts for word in _WORD.findall(text.lower())}
    texts = [
        _CONTROL.sub("", _BROKEN_WORD.sub(lambda found: _rejoin(found, vocabulary), text)).strip() for text in texts
    ]
    if not any(texts):
        raise FetchyardError(
            "no_content", "The PDF has no text layer: it is probably scanned.", "Run it through OCR, such as OCRmyPDF."
        )
    warnings = []
    if len(texts) < total:
        warnings.append(f"Only the first {len(texts):,} of the PDF's {total:,} pages could be read. Split the file.")
    if blank := texts.count(""):
        warnings.append(f"{blank:,} of the PDF's {total:,} pages have no text layer: they are blank or scanned.")
    title = one_line(details.get("Title"))
    if not title or _NOT_A_TITLE.search(title):
        title = _opening_line(next(filter(None, texts)))
    return Document(
        "\n\n".join(f"[Page {number}]\n\n{_as_markdown(text)}" for number, text in enumerate(texts, 1) if text),
        title or title_from_url(url),
        byline=one_line(details.get("Author")) or None,
        published=iso_date(details.get("CreationDate")),
        media_type=sniffing.PDF,
        warnings=warnings,
    )


def _run_reader(body: bytes) -> tuple[dict[str, Any], list[str]]:
    """The file's details, and as many pages as were read before any crash or the deadline."""
    command = [sys.executable, "-P", str(_READER), str(int(DEADLINE_SECONDS) + 5), str(_MAX_CHARS)]
    try:
        with _READERS:
            run = subprocess.run(command, input=body, capture_output=True, timeout=DEADLINE_SECONDS, check=False)
        output, timed_out = run.stdout, False
    except subprocess.TimeoutExpired as error:
        output, timed_out = error.stdout or b"", True
    details, *pages = [json.loads(line) for line in output.split(b"\n")[:-1]] or [{}]
    if pages:
        return details, pages
    if timed_out:
        raise FetchyardError("too_large", f"The PDF gave no text in {DEADLINE_SECONDS:g} seconds.", "Split the file.")
    if details.get("error") == "encrypted":
        raise FetchyardError("unsupported_type", "The PDF is encrypted with a password.", "Use a copy without one.")
    raise FetchyardError(
        "unsupported_type", "The PDF is damaged or cut short, and cannot be read.", "Get another copy."
    )


def _opening_line(page: str) -> str:
    lines = [line for line in page.split("\n", 6)[:6] if len(line) < 200 and re.search(r"[^\W\d]{2}", line)]
    runs_on = len(lines) > 1 and lines[1][0].islower()
    return one_line(" ".join(lines[: 1 + runs_on]))


def _rejoin(found: re.Match[str], vocabulary: set[str]) -> str:
    """Drop a line-end hyphen, unless the word is a compound. The rest of the document is the dictionary."""
    head, tail = found.groups()
    if (head + tail).lower() in vocabulary and not tail[0].isdigit():
        return head + tail
    is_compound = f"{head}-{tail}".lower() in vocabulary or not (head[-1].isalpha() and tail[0].islower())
    return f"{head}-{tail}" if is_compound else head + tail


def _as_markdown(text: str) -> str:
    """A line that ends a sentence well short of the margin ends its paragraph."""
    lines = [line.rstrip() for line in _BLOCK_SYNTAX.sub(r"\\", _DOT_LEADER.sub(" … ", text)).split("\n")]
    margin = sorted(map(len, lines))[len(lines) * 3 // 4]
    ends = [line.endswith((".", "!", "?", ":", "。")) and len(line) < 0.8 * margin for line in lines]
    return "\n".join(line + "\n" * end for line, end in zip(lines, ends, strict=True)).strip()
