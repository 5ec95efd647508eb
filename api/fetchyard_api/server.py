"""Listening on a port, until a signal says to stop."""

import asyncio
import errno
import ipaddress
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard_api.service import Service

_BACKLOG = 2048
_GRACE_SECONDS = 3
# After the supervisor has killed its last worker, and before Docker would kill us.
_STOP_SECONDS = 9.7


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    """A listening socket. Without a token it is on loopback, or there is none."""
    try:
        found = socket.getaddrinfo(host.strip("[]") or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not (settings.api_token or ipaddress.ip_address(address[0]).is_loopback):
            message = f"Other machines can reach {address[0]}. Set FETCHYARD_API_TOKEN, or use --host 127.0.0.1."
            raise FetchyardError("bad_setting", message, blame="us")
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        cure = "it is in use. Choose another with --port" if in_use else f"{error}. Check --host and --port"
        raise FetchyardError("bad_setting", f"Cannot listen on {host} port {port}: {cure}.", blame="us") from None
    # Connections inherit this. Without it a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def name_of(host: str) -> str:
    """The name to put in a URL for a server that listens on `host`."""
    name = host.strip("[]").lower()
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    return f"[{name}]" if ":" in name else name


def stop_on_signals() -> threading.Event:
    """Once it is set, the process ends in time even if a thread is stuck on a database that does not answer."""
    stop = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stop.set())

    def end_in_time() -> None:
        stop.wait()
        time.sleep(_STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=end_in_time, daemon=True).start()
    return stop


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # Uvicorn would take the signals for itself, and the workers must hear them too.
        yield


async def run(app: ASGIApp, service: Service, listener: socket.socket, stop: threading.Event) -> None:
    """Serve until `stop` is set. Callers that are waiting then get their jobs as they stand."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        backlog=_BACKLOG,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    serving = asyncio.ensure_future(server.serve([listener]))
    while not (stop.is_set() or serving.done()):
        await asyncio.wait([serving], timeout=0.1)
    service.stopping.set()
    server.should_exit = True
    await serving
