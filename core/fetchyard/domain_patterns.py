"""Patterns such as example.org/docs, as the domains file and a search's filters give them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from fetchyard import urls

# They say what a pattern means anyway: subdomains, and all under the path.
_OUTER_WILDCARDS = re.compile(r"^[*.]+|(?<=://)[*.]+|/\*{1,2}/?$")
_NETWORK = re.compile(r"\d+(\.\d+){3}/([12]?\d|3[0-2])")


class _Location(NamedTuple):
    host: str
    port: int | None
    path: str
    usual_port: int


@lru_cache(maxsize=4096)
def _place(text: str) -> _Location | None:
    """A pattern or a URL, in one spelling."""
    url = urls.try_normalize(text if "://" in text else f"http://{text}")
    if url is None:
        return None
    parts = urlsplit(url)
    path = "".join(f"/{segment}" for segment in unicodedata.normalize("NFC", unquote(parts.path)).split("/") if segment)
    return _Location(parts.hostname or "", parts.port, path, 443 if parts.scheme == "https" else 80)


def _bare(pattern: str) -> str:
    return _OUTER_WILDCARDS.sub("", pattern.strip().removeprefix("*://"))


def check_pattern(pattern: str) -> str:
    """Raises ValueError for one that could never cover what it was meant to."""
    bare, shown = _bare(pattern), repr(urls.without_credentials(pattern)[:200])
    if "*" in bare:
        raise ValueError(f"{shown} has a * inside. One may stand only at an end, as in *.example.org/docs/*")
    if _NETWORK.fullmatch(bare):
        raise ValueError(f"{shown} is a network, but a pattern names one domain or address")
    if "\ufffd" in bare:
        raise ValueError(f"{shown} has a letter that could not be read. Save it as UTF-8")
    if _place(bare) is None or re.search(r"[,;]\s|\s#", bare):
        raise ValueError(f"{shown} is not one domain with an optional path, such as example.org/docs")
    return pattern


class Patterns:
    """Domains with optional path prefixes. A domain covers its subdomains, and a path whole segments."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._by_host: dict[str, list[_Location]] = {}
        for place in filter(None, map(_place, map(_bare, patterns))):
            self._by_host.setdefault(place.host.removeprefix("www."), []).append(place)

    def __or__(self, other: "Patterns") -> "Patterns":
        both = Patterns()
        for host in self._by_host.keys() | other._by_host.keys():
            both._by_host[host] = [*self._by_host.get(host, ()), *other._by_host.get(host, ())]
        return both

    def __bool__(self) -> bool:
        return bool(self._by_host)

    def __call__(self, url: str) -> bool:
        place = _place(url) if self._by_host else None
        if place is None:
            return False
        labels = place.host.split(".")
        return any(
            pattern.port in (None, place.port or place.usual_port) and f"{place.path}/".startswith(f"{pattern.path}/")
            for start in range(len(labels))
            for pattern in self._by_host.get(".".join(labels[start:]), ())
        )


def matches(pattern: str, url: str) -> bool:
    return Patterns([pattern])(url)
