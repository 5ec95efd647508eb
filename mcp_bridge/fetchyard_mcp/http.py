"""MCP over streamable HTTP."""

from contextlib import AbstractAsyncContextManager

from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp

from fetchyard.client.asynchronous import AsyncClient
from fetchyard_mcp.server import create_server


def mcp_endpoint(client: AsyncClient) -> tuple[ASGIApp, AbstractAsyncContextManager[None]]:
    """An app that serves /mcp, and the lifespan to enter while it does. The caller checks token, Host and Origin."""

    async def connect() -> AsyncClient:
        return client

    server = create_server(client.settings, connect)
    # Without sessions, a client carries on across a restart and between servers, and one that vanishes leaves nothing.
    app = server.streamable_http_app(
        stateless_http=True,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        max_request_body_size=client.settings.max_request_bytes,
    )
    return app, server.session_manager.run()
