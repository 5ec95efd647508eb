"""A reranker behind a Jina-style `/v1/rerank`."""

import math
from collections.abc import Sequence

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.settings.research import DEFAULT_RERANKER
from fetchyard_worker.net.breaker import Breaker
from fetchyard_worker.net.endpoint import Endpoint
from fetchyard_worker.research.ranking.loading import model_failure


class RemoteReranker:
    UNNAMED = "remote"

    def __init__(self, settings: Settings) -> None:
        assert settings.reranker_url
        address = settings.reranker_url.get_secret_value().removesuffix("/rerank").removesuffix("/v1")
        self._endpoint = Endpoint(
            settings, address, "RERANKER_URL", settings.search_timeout_seconds, settings.reranker_api_key
        )
        named = settings.reranker_model not in (DEFAULT_RERANKER, "off")
        self._model = {"model": settings.reranker_model} if named else {}
        self.name = settings.reranker_model if named else self.UNNAMED
        self._breaker = Breaker()

    def logits(self, query: str, texts: Sequence[str], *, bulk: bool) -> list[float]:
        request = {**self._model, "query": query, "documents": list(texts), "top_n": len(texts)}
        with self._breaker.attempt(insist=not bulk and self._breaker.fails_fast):
            reply = self._endpoint.call("POST", "/v1/rerank", json=request)
            if reply.status != 200:
                message = f"{self._endpoint} answered {reply.status}; check RERANKER_URL and its key."
                raise FetchyardError("model_unavailable", message, blame="tier", transient=reply.status >= 500)
        try:
            by_index = {row["index"]: float(row["relevance_score"]) for row in reply.json()["results"]}
            scores = [by_index[index] for index in range(len(texts))]
            if not all(map(math.isfinite, scores)):
                raise ValueError
        except (ValueError, KeyError, TypeError):
            raise model_failure(f"{self._endpoint} did not score each document; check RERANKER_URL") from None
        # Most servers give probabilities, and llama.cpp gives log-odds.
        if all(0 <= score <= 1 for score in scores):
            return [math.log((score + 1e-5) / (1 - score + 1e-5)) for score in scores]
        return scores
