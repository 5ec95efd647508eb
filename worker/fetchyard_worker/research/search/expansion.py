"""Other phrasings of a query, made by the language model."""

import re

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.search import search_cache
from fetchyard_worker.research.answer.chat import HOW_TO_SET_UP, Chat, ChatRequest
from fetchyard_worker.research.ranking.reranker import Report

_INSTRUCTIONS = (
    "You write search queries. Give three other short queries that would find what the user's query asks for, in its"
    " language. Keep names, numbers and identifiers as they are. Write one query a line, and nothing else."
)
_MOST_NEW, _MOST_QUERIES, _LONGEST = 3, 6, 200
_DECORATION = re.compile(r"^\s*(?:[-*•]|\d+[.)])?\s*[\"“`*]*|[\"”`*]*\s*$")


def expand(settings: Settings, database: Database, chat: Chat | None, queries: list[str], report: Report) -> list[str]:
    """They are cached, since new phrasings each time would defeat the cache of their results."""
    if chat is None:
        report.warn(f"The query was not expanded, since no language model is set up; {HOW_TO_SET_UP}.")
        return queries
    key = urls.digest("phrasings", str(chat), queries[0])
    with database.read() as connection:
        phrasings: list[str] | None = search_cache.get(connection, key)
    if phrasings is None:
        try:
            written = chat.complete(ChatRequest(_INSTRUCTIONS, queries[0], most_tokens=120, bulk=report.bulk))
        except FetchyardError as error:
            report.wait_out(error)
            report.warn(f"The query was not expanded: {error.message}")
            return queries
        lines = [_DECORATION.sub("", line) for line in written.text.splitlines()][: -1 if written.cut_short else None]
        phrasings = [line for line in lines if 2 < len(line) <= _LONGEST and not line.endswith(":")][:_MOST_NEW]
        if not phrasings:
            report.warn(f"The query was not expanded: {written.model} gave no other phrasing.")
            return queries
        with database.write(durable=False) as connection:
            search_cache.put(connection, key, phrasings, settings.cache_ttl_seconds)
    known = {query.casefold() for query in queries}
    return [*queries, *(each for each in dict.fromkeys(phrasings) if each.casefold() not in known)][:_MOST_QUERIES]
