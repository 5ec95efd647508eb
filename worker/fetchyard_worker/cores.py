"""Which cores this process may use. Only Linux tells which, and lets a thread choose."""

import contextlib
import os


def allowed_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def core_count() -> int:
    return len(allowed_cores()) or os.cpu_count() or 1


def pin_thread(core: int | None) -> None:
    """Threads that hand the interpreter to each other lose their caches, and leave cores idle, if they move about."""
    if core is not None:
        with contextlib.suppress(OSError):  # The core has been taken from us.
            os.sched_setaffinity(0, {core})


def unpin_child() -> None:
    """A process that a pinned thread has started calls this, to get the cores of its parent's main thread."""
    if allowed_cores():
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
