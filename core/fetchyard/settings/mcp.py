"""Settings of what the MCP bridge offers and how much it says."""

from typing import Literal

from pydantic import Field

from fetchyard.settings._fields import SettingsGroup


class McpSettings(SettingsGroup):
    mcp_tools: Literal["all", "lean"] = "all"
    mcp_max_reply_tokens: int = Field(20_000, ge=4000)
