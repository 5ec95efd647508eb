"""Keeps where a page's ids lie in its markdown, so that a URL's anchor can lead there."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from fetchyard_worker.extract.tree import HEADINGS, Node

_MOST_PLACES, _MOST_WAITING, _LONGEST_NAME = 5000, 50, 200
_MOST_MISSES = 20
"""Each costs a reading of the rest of the page."""
_TITLES = HEADINGS | {"dt"}
_MARGIN = re.compile(r"(?:[ >]|- |\d{1,9}\. )*")
_WIDEST_MARGIN = 80


@dataclass
class _Place:
    names: list[str]
    written_before: int
    """Equal for an element and the one that it starts with, but not for two that start with the same words."""
    first_line: str = ""


class Anchors:
    def __init__(self) -> None:
        self._places: list[_Place] = []
        self._written = 0
        self._waiting: list[str] = []
        """Ids of empty elements, which mark what follows."""

    def writing(self, node: Node, write: Callable[[Node], list[str]]) -> list[str]:
        names = _names(node)
        place = None
        if (names or self._waiting) and len(self._places) < _MOST_PLACES:
            place, self._waiting = _Place(self._waiting + names, self._written), []
            self._places.append(place)
        blocks = write(node)
        self._written += bool(blocks)
        if place and blocks:
            place.first_line = blocks[0].partition("\n")[0].rstrip()
        elif place:
            self._waiting = (place.names + self._waiting)[-_MOST_WAITING:]
        return blocks

    def offsets(self, markdown: str) -> dict[str, int]:
        found: dict[str, int] = {}
        position = misses = 0
        written = (place for place in self._places if place.first_line)
        for _, together in groupby(written, key=lambda place: place.written_before):
            places = list(together)
            line = places[-1].first_line
            if (offset := _find_line(markdown, line, position)) >= 0:
                position = offset + len(line)
                found |= {name: offset for place in places for name in place.names if name not in found}
            elif (misses := misses + 1) > _MOST_MISSES:
                break
        return found


def _names(node: Node) -> list[str]:
    """Running text is most of a page, so it is searched only at its start."""
    marked: Iterable[Node]
    if node.leaf and (not node.size or node.tag in _TITLES):
        marked = node.walk(inline=True)
    elif node.leaf and node.children and isinstance(first := node.children[0], Node):
        marked = (node, first)
    else:
        marked = (node,)
    names = []
    for each in marked:
        name = each.attrs.get("id") or (each.tag == "a" and each.attrs.get("name"))
        if name and len(name) <= _LONGEST_NAME:
            names.append(name)
    return names


def _find_line(markdown: str, line: str, position: int) -> int:
    """Where it next stands alone, but for the marks of lists and quotations."""
    while (offset := markdown.find(line, position)) >= 0:
        position = offset + len(line)
        margin = markdown[max(offset - _WIDEST_MARGIN, 0) : offset].rpartition("\n")[2]
        if _MARGIN.fullmatch(margin) and markdown[position : position + 3].lstrip(" ")[:1] in ("", "\n"):
            return offset
    return -1
