"""A stand-in for Ollama's /api/embed and for OpenAI's /v1/embeddings. A text's vector counts its words."""

import json
import zlib

from tests.support.site import Site


def vector_of(text):
    vector = [0.0] * 64
    for word in text.lower().split():
        vector[zlib.crc32(word.strip(".:?").encode()) % len(vector)] += 1
    return vector


class Embeddings(Site):
    """`before` is called with each request's texts. If it returns a reply, that is sent instead."""

    def __init__(self):
        self.calls, self.texts, self.before = [], [], lambda texts: None
        super().__init__({"/api/embed": self._embed, "/v1/embeddings": self._embed})

    def fail(self, status, body, **headers):
        self.before = lambda texts: (status, {"Content-Type": "application/json", **headers}, json.dumps(body))

    def _embed(self, request):
        asked = json.loads(request.body)
        self.calls.append((request.path, asked["model"], len(asked["input"])))
        if reply := self.before(asked["input"]):
            return reply
        self.texts += asked["input"]
        vectors = [vector_of(text) for text in asked["input"]]
        rows = [{"object": "embedding", "index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        body = {"embeddings": vectors} if request.path == "/api/embed" else {"object": "list", "data": rows[::-1]}
        return 200, {"Content-Type": "application/json"}, json.dumps({"model": asked["model"], **body})
