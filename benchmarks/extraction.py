"""Word F1 and CPU time of Fetchyard's extractor beside trafilatura's, on labelled pages.

    python benchmarks/extraction.py PAGES [--folds FOLDER]

PAGES is a folder of .jsonl or .jsonl.xz files with one page a line: {"url", "html", "content", "type"}. `content` is
the labelled main text, and `type` groups the report. With --folds, each page is extracted by a model that never saw
its domain (see scripts/train_content_model.py). Nothing is fetched.

Exits 1 unless Fetchyard's F1 is at least 0.87, it is within 0.01 of trafilatura's or better on every type of page, and
it takes at most half of trafilatura's CPU time.
"""

import argparse
import json
import lzma
import re
import sys
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from unittest import mock
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import extract, model

FOLDS = 5
_READER = MarkdownIt("commonmark").enable("table")


def read_pages(folder: Path) -> Iterator[dict[str, str]]:
    files = sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.xz")])
    if not files:
        sys.exit(f"{folder} holds no .jsonl or .jsonl.xz file.")
    for file in files:
        with lzma.open(file) if file.suffix == ".xz" else file.open("rb") as lines:
            yield from (json.loads(line) for line in lines if line.strip())


def domain(url: str) -> str:
    """The site's own name, so that its subdomains and country sites fall in one fold."""
    labels = (urlsplit(url).hostname or "").split(".")
    named = [label for label in labels[:-1] if label not in ("co", "com", "org", "net", "gov", "ac", "edu")]
    return named[-1] if named else labels[0]


def fold(url: str) -> int:
    return zlib.crc32(domain(url).encode()) % FOLDS


def visible_text(markdown: str) -> str:
    parts = []
    for token in _READER.parse(markdown):
        if token.children is None:
            parts.append(token.content)
        else:
            parts.append("".join(_inline_text(child.type, child.content) for child in token.children))
    return "\n".join(parts)


def _inline_text(kind: str, content: str) -> str:
    return content if kind in ("text", "code_inline") else "" if kind.endswith(("_open", "_close")) else " "


def f1(markdown: str, label: str) -> float:
    got, wanted = (Counter(re.findall(r"\w+", text.lower())) for text in (visible_text(markdown), label))
    return 2 * (got & wanted).total() / max(1, got.total() + wanted.total())


def with_fetchyard(body: bytes, url: str) -> str:
    try:
        return extract(body, url, content_type="text/html; charset=utf-8").markdown
    except FetchyardError:
        return ""


def with_trafilatura(body: bytes, url: str) -> str:
    import trafilatura

    return trafilatura.extract(body.decode(), url=url, output_format="markdown") or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--folds", type=Path)
    arguments = parser.parse_args()
    models = [
        model.Model.load(arguments.folds / f"{index}.npz") if arguments.folds else model.shipped()
        for index in range(FOLDS)
    ]
    extractors = (with_fetchyard, with_trafilatura)
    for extractor in extractors:
        extractor(b"<p>Imports are not timed.</p>", "https://example.org/")

    scores: dict[str, list[list[float]]] = defaultdict(list)
    seconds = [0.0, 0.0]
    for page in read_pages(arguments.pages):
        body, row = page["html"].encode("utf-8", "replace"), []
        with mock.patch.object(model, "shipped", return_value=models[fold(page["url"])]):
            for column, extractor in enumerate(extractors):
                started = time.process_time()
                markdown = extractor(body, page["url"])
                seconds[column] += time.process_time() - started
                row.append(f1(markdown, page["content"]))
        scores[page.get("type", "page")].append(row)

    scores["all"] = [row for rows in scores.values() for row in rows]
    means = {kind: [mean(column) for column in zip(*rows, strict=True)] for kind, rows in scores.items()}
    print(f"{'':15}{'pages':>6}{'Fetchyard':>11}{'trafilatura':>13}")
    for kind, (ours, theirs) in means.items():
        print(f"{kind:15}{len(scores[kind]):6}{ours:11.3f}{theirs:13.3f}")
    our_ms, their_ms = (1000 * total / len(scores["all"]) for total in seconds)
    print(f"{'CPU ms a page':21}{our_ms:11.1f}{their_ms:13.1f}   ratio {our_ms / their_ms:.2f}")
    level = all(ours >= theirs - 0.01 for ours, theirs in means.values())
    sys.exit(0 if means["all"][0] >= 0.87 and level and our_ms <= their_ms / 2 else 1)


if __name__ == "__main__":
    main()
