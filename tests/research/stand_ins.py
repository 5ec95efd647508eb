"""Stand-ins for the services that cannot run in a test: SearXNG, chat servers and a remote reranker."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.site import Site


def as_json(body, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(body)


def too_many_requests(retry_after=None):
    status, headers, body = as_json({"error": {"message": "Too many tokens, please wait before trying again."}}, 429)
    return status, headers | ({} if retry_after is None else {"Retry-After": retry_after}), body


def recorded(name):
    """A reply that a real SearXNG gave."""
    reply = json.loads((Path(__file__).parent / "searxng" / f"{name}.json").read_text())
    body = reply["body"]
    return reply["status"], reply["headers"], body if isinstance(body, str) else json.dumps(body)


def results(*rows):
    """Each row is (url, title, content), and optionally a date."""
    fields = ("url", "title", "content", "publishedDate")
    found = [{"engines": ["docs"], **dict(zip(fields, row, strict=False))} for row in rows]
    return as_json({"results": found, "answers": [], "infoboxes": [], "unresponsive_engines": []})


class Searxng(Site):
    """`reply` is a reply, or a function of the request's parameters. They are kept in `asked`."""

    def __init__(self, reply=None, prefix=""):
        super().__init__({f"{prefix}/search": self._search, f"{prefix}/config": recorded("config")})
        self.reply, self.asked = reply or recorded("normal"), []

    def _search(self, request):
        parameters = dict(parse_qsl(urlsplit(request.path).query))
        self.asked.append(parameters)
        return self.reply(parameters) if callable(self.reply) else self.reply


class ChatServer(Site):
    """Speaks both of Ollama's chat routes. `reply` is the text, a whole HTTP reply, or a function of the request."""

    def __init__(self, reply):
        super().__init__(
            {
                "/api/chat": self._chat,
                "/v1/chat/completions": self._chat,
                "/api/tags": as_json({"models": [{"name": "an-embedder"}, {"name": "all-minilm"}, {"name": "talker"}]}),
                "/v1/models": as_json({"data": [{"id": name} for name in ("dall-e-3", "whisper-1", "talker")]}),
            }
        )
        self.reply, self.asked, self.finish = reply, [], "stop"

    @property
    def prompts(self):
        return ["\n".join(message["content"] for message in body["messages"]) for body in self.asked]

    def _chat(self, request):
        self.asked.append(body := json.loads(request.body))
        reply = self.reply(body) if callable(self.reply) else self.reply
        if not isinstance(reply, str):
            return reply
        message = {"role": "assistant", "content": reply}
        if request.path == "/api/chat":
            return as_json({"message": message, "done": True, "done_reason": self.finish})
        return as_json({"choices": [{"message": message, "finish_reason": self.finish}]})


class RerankServer(Site):
    """Likes "noon". It takes "documents" as Jina and Cohere do, or "texts" as text-embeddings-inference does."""

    def __init__(self, route="/v1/rerank", takes="documents"):
        super().__init__({route: self._rerank})
        self.takes, self.refusal = takes, None

    def _rerank(self, request):
        texts = json.loads(request.body).get(self.takes)
        if self.refusal:
            return self.refusal
        if texts is None:
            return 422, {}, f"Failed to deserialize the JSON body into the target type: missing field `{self.takes}`"
        scores = [(at, 0.9 if "noon" in text else 0.001) for at, text in enumerate(texts)][::-1]
        if self.takes == "documents":
            return as_json({"results": [{"index": at, "relevance_score": score} for at, score in scores]})
        if len(texts) > 32:
            return as_json({"error": f"batch size {len(texts)} > maximum allowed batch size 32"}, 413)
        return as_json([{"index": at, "score": score} for at, score in scores])
