"""Settings of the HTTP API and the MCP bridge."""

from pydantic import Field, SecretStr

from fetchyard.settings._fields import CommaList, SettingsGroup


class DoorSettings(SettingsGroup):
    api_token: SecretStr | None = None
    server_names: CommaList = ()
    mcp_wait_seconds: float = Field(45, gt=0)
