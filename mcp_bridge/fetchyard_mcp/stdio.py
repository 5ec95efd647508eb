"""MCP over standard input and output."""

import asyncio
import contextlib
import logging
import sys
from typing import TYPE_CHECKING

from mcp.server.stdio import stdio_server

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings, input_warnings
from fetchyard_mcp.resources import Expected
from fetchyard_mcp.server import create_server

if TYPE_CHECKING:
    from fetchyard.client.asynchronous import AsyncClient

_log = logging.getLogger(__name__)


async def serve_stdio(settings: Settings, expected: Expected) -> None:
    """Serve until the client closes standard input."""
    store = _Store(settings)
    server = create_server(settings, store.connect, expected, input_warnings())
    async with contextlib.aclosing(store), stdio_server() as (incoming, outgoing):
        # The SDK guards the descriptor, but what `print` had buffered would reach the client at exit.
        with contextlib.redirect_stdout(sys.stderr):
            store.start_opening()
            await server.run(incoming, outgoing, server.create_initialization_options())


class _Store:
    """Opens the database beside the handshake, which never waits for it, and again after each failure."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._opening: asyncio.Task[AsyncClient | FetchyardError] | None = None

    def start_opening(self) -> "asyncio.Task[AsyncClient | FetchyardError]":
        if not self._opening or (self._opening.done() and isinstance(self._opening.result(), FetchyardError)):
            self._opening = asyncio.create_task(asyncio.to_thread(self._open))
        return self._opening

    async def connect(self) -> "AsyncClient":
        opened = await asyncio.shield(self.start_opening())
        if isinstance(opened, FetchyardError):
            raise opened
        return opened

    async def aclose(self) -> None:
        if self._opening and not isinstance(opened := await self._opening, FetchyardError):
            await opened.close()

    def _open(self) -> "AsyncClient | FetchyardError":
        from fetchyard.client.for_servers import BridgeClient

        try:
            return BridgeClient(self._settings)
        except FetchyardError as error:
            _log.error("%s", error.message)
            return error
