"""Settings of the embedder, and of where models run. They belong to a worker, since all jobs share its vectors."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import Field, SecretStr, field_validator

from fetchyard.settings._fields import SettingsGroup
from fetchyard.settings.research import ModelName, SecretUrl

DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-30m-english"


class ModelSettings(SettingsGroup):
    embedder_model: ModelName = DEFAULT_EMBEDDER
    embedder_url: SecretUrl | None = None
    embedder_api_key: SecretStr | None = None
    embedder_multilingual: bool | None = None
    embedder_query_prefix: str | None = None
    embedder_passage_prefix: str | None = None
    embedder_max_tokens: int = Field(128, ge=16, le=512)
    index_max_passages: int = Field(200_000, ge=0)
    model_device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    model_cache: Path = Field(default_factory=lambda: user_cache_path("fetchyard", appauthor=False) / "models")

    @field_validator("model_cache")
    @classmethod
    def _absolute_cache(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()
