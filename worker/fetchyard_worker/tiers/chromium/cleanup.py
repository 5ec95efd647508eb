"""Ends a browser process with all that it started."""

import contextlib
import os
import shutil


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
