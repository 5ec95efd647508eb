"""What search and answering can do under these settings."""

from collections.abc import Callable, Iterator
from functools import partial

from fetchyard.settings import Settings
from fetchyard.status import Capability, verify
from fetchyard.vector_model import why_no_embedder
from fetchyard_worker.research.answer.chat import HOW_TO_SET_UP, ChatRequest
from fetchyard_worker.research.answer.support import Judge
from fetchyard_worker.research.answer.writer import choose_chats
from fetchyard_worker.research.embedding.embedder import Embedder
from fetchyard_worker.research.ranking.loading import has_models_extra, how_to_install_models, installed
from fetchyard_worker.research.ranking.reranker import Reranker
from fetchyard_worker.research.search.failover import Failover, Guarded
from fetchyard_worker.research.search.keyless import how_to_install_ddgs
from fetchyard_worker.research.search.replies import WebQuery

_Part = tuple[Capability, Callable[[], str | None]]


def capabilities(settings: Settings) -> list[Capability]:
    """From the settings alone."""
    return [capability for capability, _ in _parts(settings)]


def diagnose(settings: Settings) -> list[Capability]:
    return [verify(capability, check) for capability, check in _parts(settings)]


def _off(name: str, cure: str) -> _Part:
    return Capability(name=name, state="off", detail=cure), lambda: None


def _model(name: str, detail: str, use: Callable[[], object], *, remote: bool) -> _Part:
    def check() -> None:
        use()

    return Capability(name=name, state="unverified" if remote else "on", detail=detail), check


def _back_end(name: str, guarded: Guarded) -> _Part:
    capability = Capability(name=name, state="unverified", detail=str(guarded.back_end))
    return capability, lambda: " ".join(guarded.search(WebQuery("weather"), insist=True).warnings)


def _embedder(settings: Settings) -> _Part:
    if cure := why_no_embedder(settings):
        return _off("embedder", cure)
    embed = partial(Embedder(settings).embed_passages, ["A text."], bulk=False)
    return _model("embedder", settings.embedder_model, embed, remote=bool(settings.embedder_url))


def _parts(settings: Settings) -> Iterator[_Part]:
    back_ends = Failover(settings)
    yield from (_back_end("searxng", guarded) for guarded in back_ends.searxng)
    if not back_ends.searxng:
        yield _off("searxng", "Set SEARXNG_URL to search the web.")
    if not back_ends.keyless:
        yield _off("ddgs", "Set FETCHYARD_DDGS_ENGINES=duckduckgo,mojeek,brave to search the web without SearXNG.")
    else:
        yield _back_end("ddgs", back_ends.keyless[0]) if installed("ddgs") else _off("ddgs", how_to_install_ddgs())
    reranker = Reranker(settings)
    if not reranker.enabled:
        yield _off("reranker", "BM25 ranks alone; unset FETCHYARD_RERANKER_MODEL to rerank.")
    elif settings.reranker_url or has_models_extra():
        score = partial(reranker.score, "a query", ["A text."], bulk=False)
        yield _model("reranker", reranker.name, score, remote=bool(settings.reranker_url))
    else:
        yield _off("reranker", f"BM25 ranks alone; {how_to_install_models()}, or set RERANKER_URL.")
    yield _embedder(settings)
    chat, _ = choose_chats(settings)
    if chat is None:
        yield _off("language_model", f"Answers quote their sources; {HOW_TO_SET_UP} to have them written.")
        return
    request = ChatRequest("Reply with one word.", "Say yes.", most_tokens=200)
    yield _model("language_model", str(chat), partial(chat.complete, request), remote=True)
    if settings.entailment_model == "off" or not has_models_extra():
        cure = "unset FETCHYARD_ENTAILMENT_MODEL" if has_models_extra() else how_to_install_models()
        yield _off("entailment", f"Written sentences are checked by their numbers and words only; {cure}.")
    else:
        judge = partial(Judge(settings).entails, "Yes.", "Yes.", bulk=False)
        yield _model("entailment", settings.entailment_model, judge, remote=False)
