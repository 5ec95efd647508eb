"""Finds the words of a query that no page has, and the pages' own words that they are slips for.

There is no dictionary, so a real word that the pages lack looks like a slip. Hence the shorter a word is, the fewer
kinds of slip are tried: among short words, one letter more or another letter mostly makes another real word.
"""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence

from fetchyard.store.db.database import Connection
from fetchyard.store.pages import page_store
from fetchyard.store.search import passage_search
from fetchyard.store.search.passage_index import NUMBER_BITS, entry_from
from fetchyard.store.search.passage_search import Match, SearchScope
from fetchyard.text.terms import PREFIX_MARK, STOP_WORDS, UNSPACED, terms_of
from fetchyard_worker.research.ranking.bm25 import Query

_EDGE = r"""\s\-–—/\\,;:=()\[\]{}<>|"“”„«»`*!?¿¡，。、？！；："""
_WORD = re.compile(rf"\w(?:[^{_EDGE}]*[^{_EDGE}.'’])?")
_POSSESSIVE, _CONTRACTION = re.compile(r"['’]s$"), re.compile(r"['’]")
_LETTERS = re.compile(r"[^\W\d_]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_VOWELS = "aeiouy"
_MOST_WORDS, _MOST_CORRECTIONS = 48, 3
_SHORTEST, _FOR_ONE_LETTER_MORE_OR_LESS, _FOR_ANY_LETTER, _LONGEST = 5, 7, 10, 24
_POSTINGS, _TEXTS_READ, _AROUND_A_PASSAGE = 200, 12, 10_000
_ENGLISH_SHARE = 0.2
"""Of passages that hold "the"."""


def unknown_words(connection: Connection, scope: SearchScope, query_text: str) -> list[str]:
    """The query's content words, as typed, that no passage holds in any form."""
    searched = Query.parse(query_text).weights
    typed: dict[str, str] = {}
    for word in (_POSSESSIVE.sub("", word) for word in _WORD.findall(query_text)):
        if word.casefold() not in STOP_WORDS and not _CONTRACTION.search(word) and searched.keys() & _terms(word):
            typed.setdefault(word.casefold(), word)
    return _absent(connection, scope, list(typed.values())[:_MOST_WORDS])


def corrected(connection: Connection, scope: SearchScope, query_text: str) -> str | None:
    """The query with its slips mended, or None if it has none. In an identifier, each part is a word."""
    unknown = [word for word in unknown_words(connection, scope, query_text) if not any(map(str.isdigit, word))]
    parts = dict.fromkeys(part for word in unknown for part in _LETTERS.findall(word))
    doubtful = [part for part in parts if _SHORTEST <= len(part) <= _LONGEST and not _UNSPACED.search(part)]
    meant = {
        part: _in_the_case_of(part, word)
        for part in _absent(connection, scope, doubtful)[:_MOST_CORRECTIONS]
        if (word := _commonest(connection, scope, set(_one_slip_from(part.lower()))))
    }
    return _LETTERS.sub(lambda part: meant.get(part[0], part[0]), query_text) if meant else None


def _terms(word: str, *, english: bool = True) -> list[str]:
    return terms_of(word, english=english).split()


def _absent(connection: Connection, scope: SearchScope, words: Sequence[str]) -> list[str]:
    if not words:
        return []
    [with_the] = _holders(connection, scope, [Match(["the"])])
    in_english = len(with_the) >= min(_POSTINGS / 2, _ENGLISH_SHARE * scope.passages)
    forms = [(word, form) for word in words for form in _forms(word, english=in_english and word.isascii())]
    holders = _holders(connection, scope, [form for _, form in forms])
    held = {word for (word, _), ids in zip(forms, holders, strict=True) if ids}
    return [word for word in words if word not in held]


def _forms(word: str, *, english: bool) -> Iterator[Match]:
    """How a passage may hold the word: whole, as all of its parts, or in other languages by its first letters."""
    whole, *parts = terms = _terms(word)
    if _UNSPACED.search(word):
        yield Match([], terms[:_MOST_WORDS])
        return
    prefixes = [] if english or parts else [term for term in _terms(word, english=False) if term.endswith(PREFIX_MARK)]
    yield Match([], [whole, *_terms(word.lower())[:1], *prefixes])
    if parts:
        yield Match(parts[:_MOST_WORDS])


def _holders(connection: Connection, scope: SearchScope, matches: Sequence[Match]) -> list[list[int]]:
    return [
        # A full list may go on into the scope, though none of it lies there.
        [id for id in ids if scope.text_ids is None or id >> NUMBER_BITS in scope.text_ids]
        or (ids if len(ids) == _POSTINGS else [])
        for ids in passage_search.matching(connection, scope, matches, _POSTINGS)
    ]


def _one_slip_from(word: str) -> Iterator[str]:
    """What may have been meant. The first letter is seldom wrong, and it tells many real words apart."""
    alphabet = {*string.ascii_lowercase, *word}
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail[:1] + letter + tail[1:]
        yield head + letter * 2 + tail
        if letter == head[-1]:
            yield head + tail
            yield head + tail[:1] + tail  # The wrong letter was doubled.
            yield head[:-1] + head[-2:-1] + letter + tail
        if len(word) >= _FOR_ONE_LETTER_MORE_OR_LESS:
            yield from (head + missing + letter + tail for missing in alphabet)
            yield from (head + other + tail for other in _VOWELS if letter in _VOWELS and tail)
            if tail:
                yield head + tail
        if len(word) >= _FOR_ANY_LETTER:
            yield from (head + other + tail for other in alphabet)


def _commonest(connection: Connection, scope: SearchScope, words: set[str]) -> str | None:
    """The index holds stems, which many non-words share, so the pages' own text decides."""
    [ids] = _holders(connection, scope, [Match([], sorted({term for word in words for term in _terms(word)}))])
    places = dict(divmod(id, 1 << NUMBER_BITS) for id in ids)
    chosen = [text_id for text_id in places if scope.text_ids is None or text_id in scope.text_ids][:_TEXTS_READ]
    texts, uses = page_store.read_texts(connection, chosen), Counter[str]()
    for text_id, lines in passage_search.passage_lines(connection, texts).items():
        start = entry_from(lines[places[text_id]]).start
        nearby = texts[text_id][max(start - _AROUND_A_PASSAGE, 0) : start + _AROUND_A_PASSAGE]
        uses.update(word for word in _LETTERS.findall(nearby.lower()) if word in words)
    return max(sorted(uses), key=uses.__getitem__, default=None)


def _in_the_case_of(typed: str, word: str) -> str:
    return word.upper() if typed.isupper() else word.capitalize() if typed.istitle() else word
