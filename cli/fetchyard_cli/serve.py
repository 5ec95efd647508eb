"""`fetchyard serve`, which joins the HTTP API, the MCP bridge and the workers."""

import threading
from typing import TYPE_CHECKING, Annotated

import typer

from fetchyard_cli.terminal import say

if TYPE_CHECKING:
    import socket

    from fetchyard.async_client import AsyncClient


def serve(
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="Beyond loopback, FETCHYARD_API_TOKEN must be set.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 takes a free one.")] = 8000,
    no_workers: Annotated[bool, typer.Option("--no-workers", help="Leave the jobs to `fetchyard worker`.")] = False,
) -> None:
    """Serve the HTTP API, MCP at /mcp and the dashboard, and run workers."""
    import asyncio

    from fetchyard import logs
    from fetchyard.async_client import AsyncClient
    from fetchyard.settings import load_settings
    from fetchyard_api import server
    from fetchyard_worker.supervisor import supervise

    settings = load_settings().model_copy(update={"autostart": False})
    logs.configure(settings)
    with server.listen(host, port, settings) as listener:
        client = AsyncClient(settings)
        stop = server.stop_on_signals()
        supervisor = threading.Thread(target=supervise, args=(settings, stop.is_set))
        if not no_workers:
            supervisor.start()
        try:
            asyncio.run(_answer(client, listener, stop))
        finally:
            stop.set()
            if not no_workers:
                supervisor.join()


async def _answer(client: "AsyncClient", listener: "socket.socket", stop: threading.Event) -> None:
    from fetchyard_api import server
    from fetchyard_api.app import create_app
    from fetchyard_api.service import Service

    async with client:
        service = Service(client)
        say(f"Serving on port {listener.getsockname()[1]}")
        await server.run(create_app(service), service, listener, stop)
