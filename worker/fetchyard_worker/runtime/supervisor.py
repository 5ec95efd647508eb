"""Keeps worker processes running. It watches them through pipes, so a blocked database cannot blind it."""

import contextlib
import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import IO

from fetchyard.broker_check import wait_for_broker
from fetchyard.roles import ROLES
from fetchyard.settings import Settings, dump_for_child
from fetchyard_worker.cores import allowed_cores, core_count

STOP_SECONDS = 9
_START_UP_SECONDS = 120
# With five connections each, these fit the 100 that a stock Postgres allows.
_MOST_FETCH_WORKERS = 16
_log = logging.getLogger(__name__)


def new_worker_id(roles: Collection[str]) -> str:
    return f"{'-'.join(roles)}-{secrets.token_hex(4)}@{socket.gethostname()}"


def spawn(module: str, settings: Settings, *arguments: str) -> "subprocess.Popen[bytes]":
    """A child that gets its settings on standard input, and leaves when that closes."""
    # One malloc arena for each of many threads would double a worker's memory.
    environment = {"MALLOC_ARENA_MAX": "2", **os.environ}
    command = [sys.executable, "-P", "-m", module, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    assert process.stdin
    with contextlib.suppress(OSError):  # A child that died at once is noticed like any other.
        process.stdin.write(dump_for_child(settings))
        process.stdin.flush()
    return process


def take_stdout() -> IO[bytes]:
    """A child's pipe to its parent. Whatever a library prints goes to the log instead."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


class _Child:
    def __init__(
        self, settings: Settings, role: str, core: int | None, pool: str | None, replaces: "_Child | None" = None
    ) -> None:
        self.role, self.core = role, core
        self.id = new_worker_id([role])
        self.quick_deaths: int = replaces.quick_deaths if replaces else 0
        self.restart_at: float | None = None
        self.started_at = time.monotonic()
        self.silent_seconds = -float(_START_UP_SECONDS)
        arguments = (role, self.id, pool or "", replaces.id if replaces else "", "" if core is None else str(core))
        self.process = spawn("fetchyard_worker.runtime.process", settings, *arguments)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as beats:
            while beats.read(1):
                self.silent_seconds = 0

    def ask_to_stop(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()


def supervise(
    settings: Settings, should_stop: Callable[[], bool], *, roles: Collection[str] = ROLES, pool: str | None = None
) -> None:
    """Of these roles, run a fetch worker for each core and one research worker, until `should_stop()`."""
    wait_for_broker(settings, should_stop)
    if should_stop():
        return
    cores = {"fetch": _cores_of_fetch_workers(settings), "research": [None]}
    children = [_Child(settings, role, core, pool) for role in roles for core in cores[role]]
    tick, longest_silence = 0.1, max(10, 2 * settings.lease_seconds)
    try:
        while not should_stop():
            for position, child in enumerate(children):
                # Counted in ticks, not by the clock, so that a machine's sleep does not look like silence.
                child.silent_seconds += tick
                if child.process.poll() is None:
                    if child.silent_seconds > longest_silence:
                        _log.warning("Worker %s has been silent for %.0f s; killing it", child.id, longest_silence)
                        child.process.kill()
                elif child.restart_at is None:
                    _plan_restart(child)
                elif time.monotonic() >= child.restart_at:
                    children[position] = _Child(settings, child.role, child.core, pool, child)
            time.sleep(tick)
    finally:
        _stop(children)


def _cores_of_fetch_workers(settings: Settings) -> Sequence[int | None]:
    """An entry for each worker. Unless every core gets one, two supervisors on a host would crowd the same few."""
    count, cores = settings.worker_processes or min(core_count(), _MOST_FETCH_WORKERS), allowed_cores()
    return cores if len(cores) == count else [None] * count


def _plan_restart(child: _Child) -> None:
    child.ask_to_stop()
    now = time.monotonic()
    child.quick_deaths = child.quick_deaths + 1 if now - child.started_at < 3 else 0
    delay = min(0.1 * 2 ** min(child.quick_deaths, 10), 10)
    _log.warning(
        "Worker %s ended with status %s; starting another in %.1f s", child.id, child.process.returncode, delay
    )
    child.restart_at = now + delay


def _stop(children: list[_Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        try:
            child.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()
            child.process.wait()
