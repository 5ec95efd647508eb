"""Word F1 and CPU time of Fetchyard's extractor beside trafilatura's, on labelled pages.

    python benchmarks/extraction.py PAGES [--folds FOLDER]
    python benchmarks/extraction.py MANUAL --manual

PAGES is a folder of .jsonl or .jsonl.xz files with one page a line: {"url", "html", "content", "type"}. `content` is
the labelled main text, and `type` groups the report. With --folds, each page is extracted by a model that never saw
its domain (see scripts/train_content_model.py). Nothing is fetched.

Exits 1 unless Fetchyard's F1 is at least 0.87, it is within 0.01 of trafilatura's or better on every type of page, and
it takes at most half of trafilatura's CPU time.

With --manual, the folder holds a manual's HTML files, which need no labels. Up to 200 are sampled, and the report gives
the share of their code blocks that come out fenced and verbatim, and of their headings that come out as headings.
"""

import argparse
import json
import lzma
import random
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
from selectolax.lexbor import LexborHTMLParser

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

    return trafilatura.extract(body.decode(errors="replace"), url=url, output_format="markdown") or ""


EXTRACTORS = (with_fetchyard, with_trafilatura)


def run_both(body: bytes, url: str, seconds: list[float]) -> list[str]:
    """Each extractor's markdown. Adds the CPU time of each to `seconds`."""
    results = []
    for column, extractor in enumerate(EXTRACTORS):
        started = time.process_time()
        results.append(extractor(body, url))
        seconds[column] += time.process_time() - started
    return results


def print_times(seconds: list[float], pages: int) -> None:
    ours, theirs = (1000 * total / pages for total in seconds)
    print(f"{'CPU ms a page':21}{ours:11.1f}{theirs:13.1f}   ratio {ours / theirs:.2f}")


def structures(html: str | bytes) -> dict[str, Counter[str]]:
    dom = LexborHTMLParser(html)
    dom.strip_tags(["nav"])
    for menu in dom.css("[role=navigation]")[::-1]:
        menu.decompose()
    code = (node.text().replace("\xa0", " ").rstrip().lstrip("\n") for node in dom.css("pre"))
    headings = (re.sub(r"[\W_]", "", node.text()) for node in dom.css("h1, h2, h3, h4, h5, h6"))
    return {"code blocks": Counter(filter(None, code)), "headings": Counter(filter(None, headings))}


def report_manual(folder: Path) -> None:
    files = sorted(folder.rglob("*.html")) or sys.exit(f"{folder} holds no .html file.")
    files = random.Random(0).sample(files, min(200, len(files)))
    seconds = [0.0, 0.0]
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for file in files:
        body = file.read_bytes()
        results = run_both(body, f"https://example.org/{file.name}", seconds)
        wanted, *found = map(structures, [body, *map(_READER.render, results)])
        for kind, items in wanted.items():
            for column, got in enumerate([wanted, *found]):
                counts[kind][column] += (items & got[kind]).total()
    print(f"{len(files)} pages of {mean(file.stat().st_size for file in files) / 1000:.0f} kB on average")
    print(f"{'':15}{'count':>6}{'Fetchyard':>11}{'trafilatura':>13}")
    for kind, (total, ours, theirs) in counts.items():
        print(f"{kind:15}{total:6}{ours / max(total, 1):11.1%}{theirs / max(total, 1):13.1%}")
    print_times(seconds, len(files))


def report_labelled(folder: Path, folds: Path | None) -> bool:
    """Whether the targets hold."""
    models = [model.ContentModel.load(folds / f"{index}.npz") if folds else model.shipped() for index in range(FOLDS)]
    scores: dict[str, list[list[float]]] = defaultdict(list)
    seconds = [0.0, 0.0]
    for page in read_pages(folder):
        with mock.patch.object(model, "shipped", return_value=models[fold(page["url"])]):
            results = run_both(page["html"].encode("utf-8", "replace"), page["url"], seconds)
        scores[page.get("type", "page")].append([f1(markdown, page["content"]) for markdown in results])

    scores["all"] = [row for rows in scores.values() for row in rows]
    means = {kind: [mean(column) for column in zip(*rows, strict=True)] for kind, rows in scores.items()}
    print(f"{'':15}{'pages':>6}{'Fetchyard':>11}{'trafilatura':>13}")
    for kind, (ours, theirs) in means.items():
        print(f"{kind:15}{len(scores[kind]):6}{ours:11.3f}{theirs:13.3f}")
    print_times(seconds, len(scores["all"]))
    level = all(ours >= theirs - 0.01 for ours, theirs in means.values())
    return means["all"][0] >= 0.87 and level and seconds[0] <= seconds[1] / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--folds", type=Path)
    parser.add_argument("--manual", action="store_true")
    arguments = parser.parse_args()
    run_both(b"<p>Imports are not timed.</p>", "https://example.org/", [0.0, 0.0])
    if arguments.manual:
        report_manual(arguments.pages)
    elif not report_labelled(arguments.pages, arguments.folds):
        sys.exit(1)


if __name__ == "__main__":
    main()
