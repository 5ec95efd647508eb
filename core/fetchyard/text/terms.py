"""Text to search terms. Both databases index these same terms, so they find the same passages."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from itertools import repeat

import Stemmer

PREFIX_MARK = "*"
"""Ends a word's first letters, which stand in for a stem in languages other than English."""

STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could did do does doing for from had has have he
    her his how i if in into is it its me might must my of on or our s shall she should so some such t than that the
    their them then there these they this those to us was we were what when where which who whom whose why will with
    would you your""".split()  # noqa: SIM905
)
_ONLY_ENGLISH = frozenset(("the", "and", "with", "that", "this", "from", "what", "how", "which", "does", "are", "you"))

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Han, kana, Hangul (whose particles join their word), Thai, Lao, Myanmar and Khmer.
UNSPACED = _HAN + "\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:(?![{UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"([{UNSPACED}]+)|({_LETTER}+(?:\.{_LETTER}+)*(?:\+\+|#(?!\w))?)")
_ASCII_WORD = re.compile(r"()(\w+(?:\.\w+)*(?:\+\+|#(?!\w))?)")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d]")
_PARTS = re.compile(r"[._+#]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_JOINERS = str.maketrans("._+#", "    ")
_LINK_TARGET = re.compile(r"\]\((?:<[^>\n]*>|[^()\s]*+(?:\([^()\s]*+\)[^()\s]*+)*+)(?: \"[^\"\n]*\")?\)")
_PREFIX_LETTERS = 5
_LONGEST_TERM = 64
_REMEMBERED = 60_000
_PUNCTUATION = "`*()[]{}<>.,;:!?'\"|-=/“”‘’"


class _Vocabulary(dict[str, str]):
    """The terms of each run of non-space characters. Most runs recur, so most of a page is dictionary look-ups."""

    def __init__(self, *, prefixes: bool) -> None:
        self._prefixes = prefixes
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._stemming = threading.Lock()

    def __missing__(self, run: str) -> str:
        with self._stemming:
            is_plain = run.isascii() and not self._prefixes and (run.isdigit() or (run.isalpha() and run[1:].islower()))
            terms: str = self._stemmer.stemWord(run.lower()[:_LONGEST_TERM]) if is_plain else " ".join(self._terms(run))
        if len(run) <= _LONGEST_TERM:
            if len(self) >= _REMEMBERED:
                self.clear()
            self[run] = terms
        return terms

    def _terms(self, run: str) -> Iterator[str]:
        run = run.replace("\\_", "_")
        if not run.isascii():
            run = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", run)))
        for unspaced, word in (_ASCII_WORD if run.isascii() else _WORD).findall(run):
            if unspaced:
                yield from _character_terms(unspaced)
                continue
            whole = word.casefold()
            if whole == word:
                parts = word.translate(_JOINERS).split()
            else:
                parts = [part.casefold() for part in _PARTS.split(word) if part]
            if parts and (len(parts) > 1 or whole[-1] in "+#"):
                yield whole[:_LONGEST_TERM]
                if "." in whole:
                    yield from (name[:_LONGEST_TERM] for name in whole.split(".") if "_" in name.strip("_"))
            for part in parts:
                yield self._stemmer.stemWord(part[:_LONGEST_TERM])
                if self._prefixes and len(part) >= _PREFIX_LETTERS and not part.isdigit():
                    yield part[:_PREFIX_LETTERS] + PREFIX_MARK


def _character_terms(run: str) -> list[str]:
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return pairs + _HAN_CHARACTER.findall(run) or [run]


_VOCABULARIES = {True: _Vocabulary(prefixes=False), False: _Vocabulary(prefixes=True)}


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown) if "](" in markdown else markdown


def reads_as_english(text: str) -> bool:
    """Judged by words that other languages lack. A bare keyword or a page of code does not pass."""
    words = text[:4000].lower().split()
    return sum(word in _ONLY_ENGLISH for word in words) > len(words) / 40


def terms_of(markdown: str, *, english: bool) -> str:
    """The terms in reading order, with one space between them. An identifier gives itself, then its parts."""
    runs = map(str.strip, without_link_targets(markdown).split(), repeat(_PUNCTUATION))
    return " ".join(filter(None, map(_VOCABULARIES[english].__getitem__, runs)))
