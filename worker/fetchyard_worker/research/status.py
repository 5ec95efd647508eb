"""What search and answering can do under these settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.status import Capability
from fetchyard_worker.research.answer.chat import HOW_TO_SET_UP, Chat, ChatRequest
from fetchyard_worker.research.answer.support import Judge
from fetchyard_worker.research.answer.writer import choose_chats
from fetchyard_worker.research.ranking.loading import INSTALL_MODELS, has_models_extra, installed
from fetchyard_worker.research.ranking.reranker import Reranker
from fetchyard_worker.research.search.failover import Failover, Guarded
from fetchyard_worker.research.search.keyless import INSTALL_DDGS
from fetchyard_worker.research.search.replies import WebQuery


class _Part(NamedTuple):
    name: str
    detail: str
    trial: Callable[[], object] | None = None
    """None when the part is off. It raises FetchyardError when the part fails."""
    is_service: bool = False


def capabilities(settings: Settings) -> list[Capability]:
    """From the settings alone. A service is unverified, since nothing has asked it yet."""
    return [
        Capability(name=name, state="off" if not trial else "unverified" if is_service else "on", detail=detail)
        for name, detail, trial, is_service in _parts(settings)
    ]


def diagnose(settings: Settings) -> list[Capability]:
    """Tries each part that is set up."""
    return [_tried(part) for part in _parts(settings)]


def _tried(part: _Part) -> Capability:
    if part.trial is None:
        return Capability(name=part.name, state="off", detail=part.detail)
    try:
        note = part.trial()
    except FetchyardError as error:
        return Capability(name=part.name, state="unverified", detail=error.message)
    return Capability(name=part.name, state="on", detail=note if note and isinstance(note, str) else part.detail)


def _parts(settings: Settings) -> Iterator[_Part]:
    yield from _search_parts(settings)
    reranker = Reranker(settings)
    if not reranker.enabled:
        yield _Part("reranker", "BM25 ranks alone; unset FETCHYARD_RERANKER_MODEL to rerank.")
    elif settings.reranker_url or has_models_extra():
        trial = partial(reranker.score, "a query", ["A text."], bulk=False)
        yield _Part("reranker", reranker.name, trial, is_service=bool(settings.reranker_url))
    else:
        yield _Part("reranker", f"BM25 ranks alone; {INSTALL_MODELS}, or set RERANKER_URL.")
    chat, _ = choose_chats(settings)
    if chat is None:
        yield _Part("language_model", f"Answers quote their sources; {HOW_TO_SET_UP} to have them written.")
        return
    yield _Part("language_model", str(chat), partial(_try_chat, chat), is_service=True)
    if settings.entailment_model == "off" or not has_models_extra():
        cure = "unset FETCHYARD_ENTAILMENT_MODEL" if has_models_extra() else INSTALL_MODELS
        yield _Part("entailment", f"Written sentences are checked by their numbers and words only; {cure}.")
    else:
        yield _Part(
            "entailment", settings.entailment_model, partial(Judge(settings).entails, "Yes.", "Yes.", bulk=False)
        )


def _search_parts(settings: Settings) -> Iterator[_Part]:
    back_ends = Failover(settings)
    for guarded in back_ends.searxng:
        yield _Part("searxng", str(guarded.back_end), partial(_try_search, guarded), is_service=True)
    if not back_ends.searxng:
        yield _Part("searxng", "Set SEARXNG_URL to search the web.")
    if not back_ends.keyless:
        yield _Part("ddgs", "Set FETCHYARD_DDGS_ENGINES=duckduckgo,mojeek,brave to search the web without SearXNG.")
    elif installed("ddgs"):
        [guarded] = back_ends.keyless
        yield _Part("ddgs", str(guarded.back_end), partial(_try_search, guarded), is_service=True)
    else:
        yield _Part("ddgs", INSTALL_DDGS)


def _try_search(guarded: Guarded) -> str:
    return " ".join(guarded.search(WebQuery("weather"), insist=True).warnings)


def _try_chat(chat: Chat) -> None:
    chat.complete(ChatRequest("Reply with one word.", "Say yes.", most_tokens=200))
