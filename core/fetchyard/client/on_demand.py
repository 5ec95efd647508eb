"""Starting and stopping the detached workers of the embedded deployment.

A supervisor holds a lock file named after its pool while it runs, and stops when a stop file appears beside it.
"""

import contextlib
import secrets
import subprocess
import sys
import threading
import time
from pathlib import Path

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings, dump_for_child, of_jobs
from fetchyard.store.db.database import keep_private, prepare_home

_LOG_BYTES = 10_000_000
_STOP_SECONDS = 30
_BELL = "new-job"


def lock_file(settings: Settings, pool: str) -> Path:
    return settings.home / "run" / f"{pool}.lock"


def log_file(settings: Settings) -> Path:
    return settings.home / "workers.log"


def is_running(settings: Settings, pool: str) -> bool:
    from filelock import FileLock, Timeout

    if not (file := lock_file(settings, pool)).exists():
        return False
    try:
        with FileLock(file, timeout=0):
            return False
    except Timeout:
        return True


def start(settings: Settings) -> None:
    """Start a supervisor that outlives us. If two start at once, the one that misses the lock leaves."""
    prepare_home(settings.home)
    log = log_file(settings)
    if log.exists() and log.stat().st_size > _LOG_BYTES:
        log.replace(log.with_suffix(".old.log"))
    keep_private(log, log.with_suffix(".old.log"))
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fetchyard_worker.runtime.detached", of_jobs.pool_of(settings)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert process.stdin
    with process.stdin:
        process.stdin.write(dump_for_child(of_jobs.for_on_demand_workers(settings)))
    threading.Thread(target=process.wait, daemon=True).start()


def stop_all(settings: Settings) -> int:
    """Stop the supervisors of every pool in this data folder, and say how many there were."""
    running = [file for file in (settings.home / "run").glob("*.lock") if is_running(settings, file.stem)]
    for file in running:
        file.with_suffix(".stop").touch()
    deadline = time.monotonic() + _STOP_SECONDS
    while any(is_running(settings, file.stem) for file in running):
        if time.monotonic() > deadline:
            message = f"The workers did not stop within {_STOP_SECONDS} s. See {log_file(settings)}."
            raise FetchyardError("timeout", message, blame="us")
        time.sleep(0.05)
    return len(running)


def ring(settings: Settings) -> None:
    """Tell idle workers that a job has come. They watch this file, which costs less than asking the database."""
    with contextlib.suppress(OSError):  # They also ask now and then.
        (settings.home / _BELL).write_text(secrets.token_hex(8))


def last_ring(settings: Settings) -> bytes:
    try:
        return (settings.home / _BELL).read_bytes()
    except OSError:
        return b""
