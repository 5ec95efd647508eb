"""The MCP bridge: it builds requests, calls the client, and renders results for a model's context."""
