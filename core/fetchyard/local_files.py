"""Finds and reads the local files that `add` was given. Only a client does, never a worker."""

import mimetypes
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from fetchyard import urls
from fetchyard.failures import FetchyardError, invalid
from fetchyard.work import SKIPPED

# Python's own table, unlike the system's, is the same on every machine.
_MEDIA_TYPES = {**mimetypes.MimeTypes().types_map[True], ".md": "text/markdown", ".markdown": "text/markdown"}
_NEVER_TEXT = ("image/", "audio/", "video/", "font/")
# The second marks the lock file of an open Office document.
_HIDDEN = (".", "~$")
_VERSION_CONTROL = ("CVS", "RCS", "SCCS", "_darcs")

Found = tuple[Path, FetchyardError | None]
"""A file to read, or a file or folder with the reason why it cannot be."""


def media_type(name: str) -> str | None:
    return _MEDIA_TYPES.get(Path(name).suffix.lower())


def address(path: Path) -> str:
    return urls.of_file(path.as_uri())


def is_gone(file_address: str) -> bool:
    """A file that may not be looked at is not gone."""
    try:
        return not Path(url2pathname(urlsplit(file_address).path)).is_file()
    except OSError:
        return False


def existing(given: str | os.PathLike[str]) -> Path:
    """In one spelling, so that a file has one address from any working folder."""
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise invalid("Give the path of a file or a folder.")
    try:
        return Path(given).expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        cure = "To store a web page, fetch it with a collection." if "://" in str(given) else "Check the path."
        shown = urls.without_credentials(str(given))[:300]
        raise invalid(f"Cannot add {shown}: {getattr(error, 'strerror', error)}.", cure) from None


def find(roots: Iterable[Path], data_folder: Path) -> Iterator[Found]:
    """What was named is read even if it is hidden. The data folder holds secrets, so it is passed over."""
    for root in roots:
        yield from _under(root, data_folder.resolve()) if root.is_dir() else [(root, None)]


def read(path: Path, most_bytes: int) -> bytes:
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            raise FetchyardError(SKIPPED, "It is not a regular file.")
        if (stated := media_type(path.name)) and stated.startswith(_NEVER_TEXT):
            raise FetchyardError(SKIPPED, f"It is a file of type {stated}, which has no text to read.")
        if path.stat().st_size > most_bytes:
            cause = f"It is over the limit of {most_bytes:,} bytes."
            raise FetchyardError("too_large", cause, "Split it, or raise FETCHYARD_MAX_PDF_BYTES.")
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(error) from None


def _under(root: Path, data_folder: Path) -> Iterator[Found]:
    errors: list[OSError] = []
    for parent, folders, files in os.walk(root, onerror=errors.append):
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith(_HIDDEN) or name in _VERSION_CONTROL or Path(parent, name) == data_folder)
        )
        for name in sorted(name for name in files if not name.startswith(_HIDDEN)):
            yield Path(parent, name), _leads_outside(Path(parent, name), root)
        for name in folders:
            if objection := _leads_outside(Path(parent, name), root):
                yield Path(parent, name), objection
    yield from ((Path(error.filename), _unreadable(error)) for error in errors)


def _leads_outside(path: Path, root: Path) -> FetchyardError | None:
    """A link in a folder that someone else made must not publish the user's other files."""
    if Path(os.path.realpath(path)).is_relative_to(root):
        return None
    return FetchyardError(SKIPPED, "It is a link that leads out of the folder.", "Name it to add it.")


def _unreadable(error: OSError) -> FetchyardError:
    return FetchyardError("unreadable", f"It cannot be read: {error.strerror}.", "Check its permissions.")
