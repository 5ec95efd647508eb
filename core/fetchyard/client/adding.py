"""Sends local files to the workers: compares them with what a collection holds, and uploads the rest."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from fetchyard import local_files, urls
from fetchyard.failures import FetchyardError, invalid
from fetchyard.kinds import add
from fetchyard.kinds.add import AddContext, AddSpec, FilePayload, file_step
from fetchyard.kinds.base import validated
from fetchyard.local_files import Found
from fetchyard.results import Change
from fetchyard.store.collections import filling, reading, uploads
from fetchyard.store.db.database import Database
from fetchyard.store.db.tables import storable
from fetchyard.store.pages import page_store
from fetchyard.work import NewJob

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_BYTES_AT_ONCE, _FILES_AT_ONCE = 8_000_000, 500


@contextmanager
def uploaded(database: Database, paths: Paths, collection: str, fresh: bool) -> Iterator[tuple[AddSpec, NewJob]]:
    """The job for these files, to be stored within the block. If that fails, the uploads are taken back."""
    settings = database.settings
    given = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    roots = [local_files.existing(path) for path in given]
    spec = validated(
        add.KIND, {"paths": [storable(str(root)) for root in roots], "collection": collection, "fresh": fresh}
    )
    found = dict(islice(local_files.find(roots, settings.home), settings.max_batch_items + 1))
    if len(found) > settings.max_batch_items:
        cause = f"There are more than {settings.max_batch_items:,} files."
        raise invalid(cause, "Add their folders one at a time, or raise FETCHYARD_MAX_BATCH_ITEMS.")
    with database.read() as connection:
        held = reading.file_digests(connection, spec.collection)
    gone = _gone(held.keys() - map(local_files.address, found), roots)
    if not (found or gone):
        raise invalid(
            f"There is no file to add in {add.KIND.label(spec)}.", "Hidden files count only if you name them."
        )
    job = add.KIND.plan(spec, settings)
    try:
        unchanged = _upload(database, job, found.items(), held, fresh)
        assert isinstance(job.context, AddContext)
        job.context.changes = dict(Counter(unchanged=unchanged, removed=len(gone)))
        with database.write() as connection:
            uploads.remove_abandoned(connection)
            page_store.mark_gone(connection, gone)
            filling.remove(connection, spec.collection, keys=gone)
        yield spec, job
    except BaseException:
        with database.write() as connection:
            uploads.remove_all(connection, [job.id])
        raise


def _gone(unseen: Iterable[str], roots: Iterable[Path]) -> dict[str, str]:
    """By key, the addresses of the files that were in one of these folders."""
    folders = tuple(local_files.address(root).removesuffix("/") + "/" for root in roots)
    return {urls.key(url): url for url in unseen if url.startswith(folders) and local_files.is_gone(url)}


def _upload(database: Database, job: NewJob, found: Iterable[Found], held: dict[str, str], fresh: bool) -> int:
    """Give the job a step for each file that is new, changed or not readable, and say how many are none of these."""
    bodies: dict[str, bytes] = {}
    unchanged = size = 0
    for path, objection in found:
        url = local_files.address(path)
        try:
            if objection:
                raise objection
            body = local_files.read(path, database.settings.max_pdf_bytes)
        except FetchyardError as error:
            job.steps.append((file_step(FilePayload(url=url)), error))
            continue
        digest = hashlib.sha256(body).hexdigest()
        change: Change = "new" if url not in held else "unchanged" if held[url] == digest else "changed"
        if change == "unchanged" and not fresh:
            unchanged += 1
            continue
        step = file_step(FilePayload(url=url, file_digest=digest, change=change))
        job.steps.append((step, None))
        bodies[step.key], size = body, size + len(body)
        if size >= _BYTES_AT_ONCE or len(bodies) >= _FILES_AT_ONCE:
            uploads.write(database, job.id, bodies)
            bodies, size = {}, 0
    uploads.write(database, job.id, bodies)
    return unchanged
