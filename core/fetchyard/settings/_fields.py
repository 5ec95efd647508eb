"""What the groups of settings share: where values come from, and a few field types."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class SettingsGroup(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FETCHYARD_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        validate_by_name=True,
        defer_build=True,
    )


def usual_name(name: str, default: Any = None, **constraints: Any) -> Any:
    """A setting that keeps the name that other tools gave it, without the FETCHYARD_ prefix."""
    return Field(default, validation_alias=name, **constraints)


def _split_commas(value: object) -> object:
    return tuple(part.strip() for part in value.split(",") if part.strip()) if isinstance(value, str) else value


def check_service_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected an address such as http://localhost:8080")
    return url.strip().rstrip("/")


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
ServiceUrl = Annotated[str, AfterValidator(check_service_url)]
File = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
"""Made absolute at once, since workers start in another folder."""
