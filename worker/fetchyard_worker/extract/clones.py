"""What the parser's copies of unclosed formatting tags and links cost.

It opens such a tag again, with all its attributes, after every tag that closes something around it. Of identical tags
it remembers three, and of links one. A cost of 1 is about 150 bytes, which is one short attribute.
"""

import re
from collections import Counter, defaultdict

MAX_COST = 600_000
FORMATTING = frozenset((
    "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
))  # fmt: skip
CLONED = FORMATTING | {"a"}

_ELEMENT_COST, _CHARS_A_COST = 3, 150
_MOST_IDENTICAL = 3
# The parser gives up on an end tag that has so many elements, or one of these, between it and its start tag.
_MOST_BETWEEN = 8
_BARRIERS = frozenset((
    "applet", "caption", "iframe", "marquee", "math", "noembed", "noframes", "object", "select", "svg", "table",
    "template", "textarea", "title", "xmp",
))  # fmt: skip
_ATTRIBUTE = re.compile(r"""[^\s/][^\s/=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?+""", re.ASCII)
_PLAIN_ATTRIBUTES = r"""(?:[^<>=]++|=\s*+(?:"[^"<]*+"|'[^'<]*+'|(?!["'])[^\s<>]*+))*+"""
_TEXT_AND_SPANS = rf"[^<]*+(?:<span(?=[ >]){_PLAIN_ATTRIBUTES}>[^<]*+</span>[^<]*+)*+"
# Leaves out those that hold only text and spans. A match stops short of its ">" if the tag has a "<" in it.
_MAY_STAY_OPEN = re.compile(
    rf"<(?=[abcefinstuABCEFINSTU])((?i:{'|'.join(sorted(CLONED))}))(?=[\s/>])"
    rf"({_PLAIN_ATTRIBUTES}>?+)(?!(?<=>){_TEXT_AND_SPANS}</\1>)",
    re.ASCII,
)


def count_attributes(attributes: str) -> int:
    return _ATTRIBUTE.subn("", attributes)[1]


def are_surely_few(html: str, tags: int) -> bool:
    """True if the copies are cheap even should no end tag take effect."""
    formatting = link = 0
    for (name, rest), times in Counter(_MAY_STAY_OPEN.findall(html)).items():
        if not rest.endswith(">"):
            return False
        if name in ("a", "A"):
            link = max(link, _cost(rest[:-1]))
        else:
            formatting += _cost(rest[:-1]) * min(times, _MOST_IDENTICAL)
    return tags * (formatting + link) <= MAX_COST


class Unclosed:
    """The tags that the parser would copy at this point of a page. `cost` is that of copying each once."""

    def __init__(self) -> None:
        self.cost = 0
        self._by_name: defaultdict[str, list[tuple[str, int, int]]] = defaultdict(list)
        self._identical: Counter[tuple[str, str]] = Counter()

    def open(self, name: str, attributes: str, stack: list[str]) -> None:
        if name == "a":
            self.close(name, stack)
        self._identical[name, attributes] += 1
        cost = _cost(attributes) if self._identical[name, attributes] <= _MOST_IDENTICAL else 0
        self._by_name[name].append((attributes, cost, len(stack)))
        self.cost += cost

    def close(self, name: str, stack: list[str]) -> None:
        if not self._by_name[name]:
            return
        attributes, cost, depth = self._by_name[name][-1]
        if len(stack) - depth < _MOST_BETWEEN and _BARRIERS.isdisjoint(stack[depth:]):
            self._by_name[name].pop()
            self._identical[name, attributes] -= 1
            self.cost -= cost


def _cost(attributes: str) -> int:
    return _ELEMENT_COST + count_attributes(attributes) + len(attributes) // _CHARS_A_COST
