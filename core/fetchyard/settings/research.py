"""Settings of web search, ranking and answers."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt, SecretStr, field_validator

from fetchyard.settings._fields import CommaList, SettingsGroup, check_service_url, usual_name

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_DDGS_ENGINES = ("duckduckgo", "mojeek", "brave")


def _service_urls(value: SecretStr) -> SecretStr:
    listed = re.split(r";|,\s*(?=https?://)", value.get_secret_value().strip("; "))
    return SecretStr(";".join(map(check_service_url, listed)))


def _service_url(value: SecretStr) -> SecretStr:
    return SecretStr(check_service_url(value.get_secret_value()))


def _model_name(name: str) -> str:
    """A folder is made absolute here, since workers may start elsewhere."""
    if name.lower() in ("off", "none", "false"):
        return "off"
    return str(Path(name).expanduser().absolute()) if name[:1] in "~." or Path(name).is_dir() else name


# Any of these addresses may hold a password.
SecretUrl = Annotated[SecretStr, AfterValidator(_service_url)]
ModelName = Annotated[str, AfterValidator(_model_name)]


class ResearchSettings(SettingsGroup):
    cache_ttl_seconds: float = usual_name("CACHE_TTL_SECONDS", 3600, ge=0)
    searxng_url: Annotated[SecretStr, AfterValidator(_service_urls)] | None = usual_name("SEARXNG_URL")
    searxng_requests_per_minute: float = Field(120, gt=0)
    search_timeout_seconds: float = Field(15, gt=0)
    ddgs_engines: CommaList = ()
    expand_queries: bool = usual_name("EXPAND_QUERIES", False)

    reranker_model: ModelName = DEFAULT_RERANKER
    reranker_url: SecretUrl | None = usual_name("RERANKER_URL")
    reranker_api_key: SecretStr | None = None
    reranker_multilingual: bool | None = None
    rerank_depth: int = Field(20, ge=1, le=500)
    rerank_recency_weight: float = usual_name("RERANK_RECENCY_WEIGHT", 0.15, ge=0, le=1)

    ollama_url: SecretUrl | None = usual_name("OLLAMA_URL")
    ollama_api_key: SecretStr | None = usual_name("OLLAMA_API_KEY")
    ollama_expand_model: str | None = usual_name("OLLAMA_EXPAND_MODEL")
    ollama_summarize_model: str | None = usual_name("OLLAMA_SUMMARIZE_MODEL")
    llm_base_url: SecretUrl | None = usual_name("LLM_BASE_URL")
    llm_model: str | None = usual_name("LLM_MODEL")
    llm_api_key: SecretStr | None = usual_name("LLM_API_KEY")
    llm_disable_thinking: bool = usual_name("LLM_DISABLE_THINKING", False)
    llm_local_model: ModelName = "off"
    llm_context_tokens: int = Field(4096, ge=512)
    llm_timeout_seconds: PositiveInt = 120
    entailment_model: ModelName = "cross-encoder/nli-deberta-v3-xsmall"

    @field_validator("ddgs_engines")
    @classmethod
    def _known_engines(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not set(names) <= set(_DDGS_ENGINES):
            raise ValueError(f"expected some of {','.join(_DDGS_ENGINES)}")
        return names
