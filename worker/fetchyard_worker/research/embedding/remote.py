"""An embedder behind HTTP: Ollama's /api/embed, or /embeddings in OpenAI's form."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard_worker.net.breaker import Breaker
from fetchyard_worker.net.endpoint import Endpoint
from fetchyard_worker.research.ranking.loading import model_failure

_SETTING = "FETCHYARD_EMBEDDER_URL"
_OLLAMA_ROUTE = "/api/embed"
_BULK_SECONDS = 120


class RemoteEmbedder:
    batch_size = 32
    """The most that text-embeddings-inference takes by default."""

    def __init__(self, settings: Settings) -> None:
        assert settings.embedder_url
        parts = urlsplit(settings.embedder_url.get_secret_value())
        address, key = f"{parts.scheme}://{parts.netloc}", settings.embedder_api_key
        self._model, self._route = settings.embedder_model, _route(parts.path)
        # Nobody waits for bulk work, and its request may be the one that makes the server load its model.
        self._endpoints = {
            bulk: Endpoint(settings, address, _SETTING, _BULK_SECONDS if bulk else settings.search_timeout_seconds, key)
            for bulk in (False, True)
        }
        self._breaker = Breaker()

    def rows(self, texts: Sequence[str], *, bulk: bool) -> list[list[float]]:
        endpoint = self._endpoints[bulk]
        with self._breaker.attempt(insist=not bulk and self._breaker.fails_fast):
            reply = endpoint.call("POST", self._route, json={"model": self._model, "input": list(texts)})
            if reply.status != 200:
                cause, cure = f"{endpoint.describe(reply)}.", f"Check {_SETTING}, its key and FETCHYARD_EMBEDDER_MODEL."
                raise FetchyardError("model_unavailable", cause, cure, blame="tier", transient=reply.status >= 500)
        try:
            return self._in_order(reply.json(), len(texts))
        except (ValueError, LookupError, TypeError):
            raise model_failure(f"{endpoint} did not give a vector for each text; check {_SETTING}") from None

    def _in_order(self, body: Any, count: int) -> list[list[float]]:
        if self._route.endswith(_OLLAMA_ROUTE):
            by_index = dict(enumerate(body["embeddings"]))
        else:
            by_index = {row.get("index", at): row["embedding"] for at, row in enumerate(map(dict, body["data"]))}
        rows = [[float(value) for value in by_index[index]] for index in range(count)]
        if len(by_index) != count:
            raise ValueError
        return rows


def _route(path: str) -> str:
    """The setting is a full address, a base such as /v1, or only a server's. Ollama has OpenAI's route too."""
    if path.endswith((_OLLAMA_ROUTE, "/embeddings")):
        return path.replace("/api/embeddings", _OLLAMA_ROUTE)  # Ollama's older route takes one text at a time.
    return f"{path or '/v1'}/embeddings"
