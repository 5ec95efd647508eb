"""Reads a batch's questions or URLs from a file, as people save them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from w3lib.encoding import html_encoding

from fetchyard.failures import invalid
from fetchyard.text.decoding import decode
from fetchyard_cli.batch_files import grids, records, tables

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
# Programs save these, and no browser reads them: UTF-16 without its mark, and UTF-32.
_WIDE_ENCODINGS = ["utf_16_le", "utf_16_be", "utf_32"]


def read_items(
    file: str, *, column: str | None, sheet: str | None, note: Callable[[str], None]
) -> list[dict[str, Any]]:
    """Items for a batch request. `note` hears of every guess: an encoding, or a line taken as a title or a header."""
    name, suffix = "standard input" if file == "-" else file, Path(file).suffix.lower()
    try:
        content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise invalid(f"Cannot read {name}: {error.strerror}. Check its name.") from None
    if content.startswith(b"PK\x03\x04"):
        items = tables.items(grids.from_workbook(content, name, sheet), column, note)
    else:
        text = decode(content)
        if _is_binary(text) and (wide := from_bytes(content, cp_isolation=_WIDE_ENCODINGS).best()):
            text = str(wide)
        if content.startswith((_OLD_OFFICE, b"%PDF", b"\x1f\x8b")) or _is_binary(text):
            raise invalid(f"{name} is not a kind of file that a batch reads. Save it as .xlsx, .csv or .txt.")
        if b"\0" not in content and not (encoding := html_encoding(None, content)).startswith("utf"):
            note(f"Read {name} as {encoding}, which is a guess. If letters come out wrong, save it as UTF-8.")
        text = text.replace("\0", "")
        if suffix in (".json", ".jsonl", ".ndjson") or (
            suffix not in (".csv", ".tsv") and records.looks_like_json(text)
        ):
            items = records.items(text, name, column, one_document=suffix == ".json")
        else:
            items = tables.items(grids.from_text(text, column, is_table=suffix in (".csv", ".tsv")), column, note)
    if not items:
        raise invalid(f"{name} has no questions or URLs. Put one on each line.")
    return items


def _is_binary(text: str) -> bool:
    """A stray NUL or two must not cost the whole file."""
    return text.count("\0") > 2 + len(text) // 1000
