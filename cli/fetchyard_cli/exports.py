"""Writing a job's pages or results to files. Each is streamed, and appears whole or not at all."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from fetchyard.failures import FetchyardError, invalid
from fetchyard_cli.running import every
from fetchyard_cli.terminal import count, say

if TYPE_CHECKING:
    from fetchyard import Client
    from fetchyard.jobs import Job
    from fetchyard.kinds.fetch import FetchResult

_JSON_LINES = (".jsonl", ".ndjson")
_FOR_BATCHES = (".csv", ".tsv", ".xlsx", ".md")
_UNSAFE = re.compile(r"[^\w.+=,@-]+")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NAME_BYTES, _PATH_BYTES = 100, 180


def check_target(out: Path | None, kind: str, *, detach: bool = False) -> None:
    """Refuse a target now, not after hours of work."""
    from fetchyard.kinds import has_items

    if out is None:
        return
    if detach:
        raise invalid("--out needs the job's end, so it cannot go with --detach. Use `fetchyard jobs export` later.")
    form = _form(out)
    if form in (".json", ".xls", ".ods", ".html", ".pdf") or (form in _FOR_BATCHES and kind != "batch"):
        more = ", .csv, .tsv, .xlsx or .md" if kind == "batch" else ""
        single = "" if has_items(kind) else " For its text alone, redirect the output with >."
        raise invalid(
            f"A {kind} job cannot be written as {form}. Give a folder, or a file named .jsonl or .txt{more}.{single}"
        )
    is_folder = form not in (*_JSON_LINES, *_FOR_BATCHES, ".txt")
    start = out.absolute() if is_folder else out.absolute().parent
    nearest = next(place for place in (start, *start.parents) if os.path.lexists(place))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise invalid(f"Cannot write to {out}: {nearest} is not a writable folder. Choose another place.")


def holds_only_pages(out: Path) -> bool:
    return _form(out) not in (*_JSON_LINES, *_FOR_BATCHES)


def only_pages(out: Path) -> FetchyardError:
    return invalid(
        f"{out} holds only fetched pages, not the other results. Use .jsonl; or .csv, .xlsx or .md for a batch."
    )


def export(client: "Client", job: "Job", out: Path | None) -> None:
    from fetchyard.export_lines import export_line
    from fetchyard.kinds import items_are_pages

    if out is None:
        sys.stdout.writelines(map(export_line, client.export(job.id)))
        return None
    check_target(out, job.kind)
    form = _form(out)
    if holds_only_pages(out) and not items_are_pages(job.kind):
        rows = every(lambda cursor: client.items(job.id, cursor=cursor, limit=1000, state="done"))
        if any(row.kind != "fetch" for row in rows):
            raise only_pages(out)
    if form in _JSON_LINES:
        # A batch's failed rows are results too.
        items = client.export(job.id, state=None if job.kind == "batch" else "done")
        with _replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(map(export_line, items))
    elif form in _FOR_BATCHES:
        from fetchyard_cli import batch_results

        with _replacing(out) as draft:
            batch_results.write(client, job, form, draft)
    elif form == ".txt":
        with _replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            for page in _pages(client, job):
                file.write(f"# {' '.join(page.title.split())}\nURL: {page.final_url}\n\n{page.markdown}\n\n")
    else:
        return say(f"Wrote {count(_write_folder(client, job, out), 'page')} to {out}.")
    return say(f"Wrote {out}.")


def write_file(path: Path, content: bytes) -> None:
    with _replacing(path) as draft:
        draft.write_bytes(content)


def file_name(url: str, *, own_host: str) -> str:
    """A relative path, without its .md, that is safe on every file system."""
    from fetchyard.urls import digest

    parts = urlsplit(url)
    *folders, name = [unquote(segment) for segment in parts.path.split("/")[1:]]
    name = (re.sub(r"\.(html?|md)$", "", name) or "index") + (f"@{unquote(parts.query)}" if parts.query else "")
    folders = [*([parts.netloc] if parts.netloc != own_host else []), *filter(None, folders)]
    # No folder ends in .md, so none can clash with a file.
    safe = [*(re.sub(r"(?i)\.md$", "_md", _safe(folder)) for folder in folders), _safe(name)]
    path = "/".join(safe)
    return path if len(path.encode()) <= _PATH_BYTES else f"{safe[-1]}-{digest(url)[:8]}"


def _safe(name: str) -> str:
    short = _UNSAFE.sub("_", name).encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-") or "_"
    return "_" + short if _DEVICE.match(short) else short


def _form(out: Path) -> str:
    return "" if os.path.isdir(out) else out.suffix.lower()  # noqa: PTH112  Path.is_dir raises for a name too long.


def _pages(client: "Client", job: "Job") -> "Iterator[FetchResult]":
    from fetchyard.kinds.fetch import FetchResult

    return (item.result for item in client.export(job.id) if isinstance(item.result, FetchResult))


def _write_folder(client: "Client", job: "Job", folder: Path) -> int:
    from fetchyard.urls import digest

    taken: set[str] = set()
    own_host = ""
    for page in _pages(client, job):
        own_host = own_host or (urlsplit(page.final_url).netloc if job.kind != "batch" else "")
        name = file_name(page.final_url, own_host=own_host)
        # Some file systems ignore letter case.
        while digest(name.casefold()) in taken:
            name += "-" + digest(page.final_url)[:8]
        taken.add(digest(name.casefold()))
        fields = {"url": page.final_url, "title": page.title, "fetched_at": page.fetched_at.isoformat()}
        front = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        write_file(folder / f"{name}.md", f"---\n{front}---\n\n{page.markdown}\n".encode())
    return len(taken)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".fetchyard-{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. The job keeps its results: use `fetchyard jobs export`."
        raise FetchyardError("export_failed", message, blame="us") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
