"""Ends a browser process with all that it started, and clears up its files."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

_PREFIX = "fetchyard-browser-"


def new_scratch_folder() -> str:
    """Also removes those that were left when a worker and its browser were killed together."""
    import psutil

    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        worker = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if worker.isdecimal() and not psutil.pid_exists(int(worker)):
            shutil.rmtree(folder, ignore_errors=True)
    return tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")


def end_family(pid: int | None, folder: str) -> None:
    """Kill `pid` and its descendants, and remove their scratch folder. A process may call this on itself."""
    import psutil

    if pid:
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(pid)
            # Chromium has a process group of its own, so a signal to the group would miss it.
            for member in (*root.children(recursive=True), *([] if pid == os.getpid() else [root])):
                with contextlib.suppress(psutil.Error):
                    member.kill()
    shutil.rmtree(folder, ignore_errors=True)
