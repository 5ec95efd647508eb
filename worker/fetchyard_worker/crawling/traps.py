"""Defences against sites that make up pages without end."""

import re
from collections import Counter

_MOST_SEGMENTS = 24
_MOST_REPEATS = 3
_MOST_PARAMETERS = 12
_MOST_ECHOES = 200
_SAME_LENGTH = 24
_NUMBER = re.compile(r"\d+")


def is_malformed(path: str, query: str) -> bool:
    """A relative link that a server answers at any depth, or filters that pile up, make such addresses."""
    segments = [segment for segment in path.split("/") if segment]
    if len(segments) > _MOST_SEGMENTS or query.count("&") >= _MOST_PARAMETERS:
        return True
    words = [segment for segment in segments if not segment.isdigit()] + [pair for pair in query.split("&") if pair]
    return len(words) > _MOST_REPEATS and max(Counter(words).values()) > _MOST_REPEATS


class Trail:
    """Follows a chain of pages whose addresses differ only in their numbers and whose texts are all of one length.

    That is an endless calendar or an empty listing. Real pagination varies in length, which starts the count again.
    """

    def __init__(self, url: str, length: int, so_far: tuple[int, int] | None) -> None:
        echoes, previous_length = so_far or (0, length)
        self._echoes = echoes + 1 if abs(length - previous_length) <= _SAME_LENGTH else 0
        self._shape, self._length = _NUMBER.sub("0", url), length

    def onward(self, link: str) -> tuple[int, int] | None:
        """What the link's step must remember, if the link continues the chain."""
        return (self._echoes, self._length) if _NUMBER.sub("0", link) == self._shape else None

    def is_trap(self, link: str) -> bool:
        return self._echoes >= _MOST_ECHOES and self.onward(link) is not None
