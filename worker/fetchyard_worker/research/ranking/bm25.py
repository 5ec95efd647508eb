"""A query's terms, and BM25 over a passage's terms."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fetchyard.text.terms import PREFIX_MARK, STOP_WORDS, reads_as_english, terms_of

_STOP_TERMS = frozenset(terms_of(" ".join(STOP_WORDS), english=True).split())
# Question words are rare in pages, so BM25 would take them for the heart of the question.
_ASKING = re.compile(
    r"(?i)\b(?:how (?:much|many)|wer|wen|wem|wann|wie|wo|warum|welche[mnrs]?|viele?|quel(?:le)?s?|quand|combien"
    r"|pourquoi|où|qué|quién(?:es)?|cuál(?:es)?|cuándo|cuánt[oa]s?|cómo|dónde|quem|qual|quando|quant[oaie]s?"
    r"|кто|что|когда|где|как(?:ой|ая|ие|ое)?|сколько|почему)\b"
    r"|什[么麼]时候|[为為]?什[么麼]|哪[个里些一]?|多少|如何|怎[么麼样]|[谁誰]|[吗呢]|ですか|ますか"
)
# Where a stop word is meant as a word: SELECT INTO, `in`, "to be", the with statement.
_STRESSED = re.compile(r'\b[A-Z]{2,}\b|`[^`]*`|"[^"]*"|(?:(?<=\b[Tt]he )|(?<=\b[Aa] )|(?<=\b[Aa]n ))\w+')
_MOST_TERMS = 48
_K1, _B = 1.2, 0.6
_NAME_COUNT, _CONTEXT_COUNT = 2.0, 0.6
"""How many occurrences in the text a term is worth in the nearest heading, and in the title or an outer heading."""
_PHRASE_WEIGHT = 0.2


@dataclass(frozen=True)
class Query:
    text: str
    weights: dict[str, float]
    """Of the terms that are searched for."""
    phrases: tuple[tuple[str, str], ...]
    """Terms that stand side by side."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        english = reads_as_english(text)
        terms = terms_of(_ASKING.sub(" ", text), english=english).split() or terms_of(text, english=english).split()
        ignored = _STOP_TERMS - set(terms_of(" ".join(_STRESSED.findall(text)), english=True).split())
        kept = list(dict.fromkeys([term for term in terms if term not in ignored] or terms))[:_MOST_TERMS]
        weights = {term: 0.6 if term.endswith(PREFIX_MARK) or _is_character(term) else 1.0 for term in kept}
        pairs = pairwise(terms_of(text, english=True).split())
        return cls(text, weights, tuple(dict.fromkeys(pair for pair in pairs if weights.keys() & pair))[:_MOST_TERMS])


def _is_character(term: str) -> bool:
    return len(term) == 1 and not term.isascii()


def rarity(holders: float, total: float) -> float:
    return math.log(1 + (max(total, holders) - holders + 0.5) / (holders + 0.5))


class Scorer:
    """`rarities` holds each query term's inverse document frequency."""

    def __init__(self, query: Query, rarities: Mapping[str, float], average_length: float) -> None:
        self.worth = {term: weight * rarities[term] for term, weight in query.weights.items()}
        self._terms = [(f" {term} ", worth) for term, worth in self.worth.items()]
        self._phrases = [
            (f" {first} {second} ", _PHRASE_WEIGHT * (self.worth.get(first, 0) + self.worth.get(second, 0)) / 2)
            for first, second in query.phrases
        ]
        self._average_length = max(average_length, 1)

    @classmethod
    def over(cls, query: Query, bodies: Sequence[str]) -> "Scorer":
        """For texts that are a collection of their own."""
        padded = [f" {body} " for body in bodies]
        rarities = {term: rarity(sum(f" {term} " in body for body in padded), len(bodies)) for term in query.weights}
        return cls(query, rarities, sum(body.count(" ") + 1 for body in bodies) / max(len(bodies), 1))

    def score(self, body: str, name: str = "", context: str = "") -> float:
        """Each argument is terms with one space between them."""
        damping = 1 - _B + _B * (body.count(" ") + 1) / self._average_length
        body, name, context = f" {body} ", f" {name} ", f" {context} "
        total = sum(worth for phrase, worth in self._phrases if phrase in body or phrase in name)
        for term, worth in self._terms:
            count = body.count(term) / damping + _NAME_COUNT * (term in name) + _CONTEXT_COUNT * (term in context)
            total += worth * count * (_K1 + 1) / (count + _K1)
        return total

    def coverage(self, terms: str) -> float:
        """How much of the query these terms hold, from 0 to 1. Rare terms count for more."""
        terms = f" {terms} "
        whole = [(term, worth) for term, worth in self._terms if not term.endswith(PREFIX_MARK + " ")]
        held = sum(worth for term, worth in whole if term in terms or f"{term[:6]}{PREFIX_MARK} " in terms)
        return held / (sum(worth for _, worth in whole) or 1)
