"""Settings of the HTTP API and the MCP bridge."""

import re
from typing import Literal

from pydantic import Field, PositiveInt, SecretStr, field_validator

from fetchyard.settings._fields import CommaList, SettingsGroup

HOST_HEADER = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?"


class DoorSettings(SettingsGroup):
    api_token: SecretStr | None = None
    server_names: CommaList = ()
    max_request_bytes: PositiveInt = 32_000_000
    max_queued_jobs: PositiveInt = 10_000
    mcp_wait_seconds: float = Field(45, gt=0)
    mcp_tools: Literal["all", "lean"] = "all"
    mcp_max_reply_tokens: int = Field(20_000, ge=4000)

    @field_validator("api_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("expected ASCII letters, digits and punctuation, with no spaces")
        return token

    @field_validator("server_names")
    @classmethod
    def _bare_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(HOST_HEADER, name.lower()) for name in names):
            raise ValueError("expected names such as api,fetch.example.org, with no scheme, path or wildcard")
        return tuple(name.lower() for name in names)
