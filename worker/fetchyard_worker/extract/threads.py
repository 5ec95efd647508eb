"""Find a discussion's posts by their shared template, so that each is kept with its author however short it is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from fetchyard_worker.extract.tree import Node

_AUTHOR_NAME = re.compile(r"author|user-?_?name|creator|poster|hnuser|comment-user|^(?:user|fn|name|postleft)$", re.I)
_PROFILE = re.compile(r"(?:^|/)(?:u|~\w+|(?:users?|members?|memberlist|profiles?)(?:\.php)?)(?:[/?]|$)", re.I)
_NOT_A_NAME = re.compile(r"^@|[:|]|^\W*\d[\d\W]*\w?$")
_EDIT_NOTE = re.compile(r"(?:last )?edited\b", re.I)
_NUMBERS = re.compile(r"\d+")
_MAX_NAME_CHARS = 40
_MAX_BYLINE_CHARS = 120
_MAX_TEMPLATES = 8
_KEPT_WEIGHT = 10

_Posts = dict[Node, Node]
"""Each post's body, with its byline."""


def complete(root: Node, kept: set[Node], is_declared: bool) -> bool:
    """If the page is a thread, add every post's body and author to the kept leaves, and say so.

    It is one if it has posts, and either says that it is or has most of its kept text in them.
    """
    page = _ThreadLayout(root, kept)
    repeated = sorted((bylines for bylines in page.templates.values() if len(bylines) > 1), key=len, reverse=True)
    posts = max(map(page.posts, repeated[:_MAX_TEMPLATES]), key=page.score, default={})
    if len(posts) < 2:
        return False
    posts |= page.other_posts(posts)
    in_posts = sum(leaf.size for body in posts for leaf in body.walk() if leaf in kept)
    if not is_declared and 2 * in_posts <= sum(leaf.size for leaf in kept):
        return False
    kept -= page.editors  # beside a post, a bare name reads as its author's
    kept.update(page.opening_byline(posts))
    for body, byline in posts.items():
        kept.add(byline)
        kept.update(_own_words(body))
        page.lay_out(body, byline)
    return True


class _ThreadLayout:
    def __init__(self, root: Node, kept: set[Node]) -> None:
        self._kept = kept
        self._parents: dict[Node, Node] = {}
        self._places: dict[Node, int] = {}
        self._weights: dict[Node, int] = {}
        """How much prose each block holds, with kept text counting for far more."""
        self._bylines: list[Node] = []
        self.templates: defaultdict[tuple[str, ...], list[Node]] = defaultdict(list)
        """Leaves that name a person, grouped by their markup."""
        self.editors: set[Node] = set()
        self._last_leaf = Node("p")
        self._survey(root, ("", ""))

    def _survey(self, node: Node, names: tuple[str, str]) -> int:
        self._places[node] = len(self._places)
        if name := _name(node):
            names = (names[1], name)
        weight = 0
        if node.leaf:
            weight = _KEPT_WEIGHT * node.size if node in self._kept else node.size - node.linked
            if 1 < node.size < _MAX_BYLINE_CHARS and _is_byline(node, names[1]):
                if self._is_editor(node):
                    self.editors.add(node)
                else:
                    self._bylines.append(node)
                    self.templates[(node.tag, *names)].append(node)
            self._last_leaf = node
        else:
            for child in node.elements():
                if child.size:
                    self._parents[child] = node
                    weight += self._survey(child, names)
        self._weights[node] = weight
        return weight

    def _upwards(self, node: Node) -> Iterator[Node]:
        yield node
        while node in self._parents:
            node = self._parents[node]
            yield node

    def _is_editor(self, leaf: Node) -> bool:
        if not any(_EDIT_NOTE.match(node.text()) for node in (self._last_leaf, leaf)):
            return False
        cards = islice(self._upwards(leaf), 3)
        return any(card.size < _MAX_BYLINE_CHARS and _EDIT_NOTE.match(card.text()) for card in cards)

    def _counts(self, nodes: Iterable[Node]) -> defaultdict[Node, int]:
        """Whether each block holds none, one or several (2) of the nodes."""
        counts: defaultdict[Node, int] = defaultdict(int)
        for node in nodes:
            for holder in self._upwards(node):
                if counts[holder] == 2:
                    break
                counts[holder] += 1
        return counts

    def posts(self, bylines: list[Node]) -> _Posts:
        """A post is the largest block with one of the bylines. Its body is the named part that weighs most in all."""
        counts = self._counts(bylines)
        parts: defaultdict[str, dict[Node, Node]] = defaultdict(dict)
        for byline in bylines:
            post = byline
            while counts[self._parents[post]] == 1:
                post = self._parents[post]
            for part in post.walk():
                if part in self._weights and not counts[part] and (name := _name(part)):
                    found = parts[name]
                    if byline not in found or self._weights[part] > self._weights[found[byline]]:
                        found[byline] = part
        choices = [{body: byline for byline, body in found.items()} for found in parts.values() if len(found) > 1]
        most = max(map(self._weight, choices), default=0)
        # A wrapper around the body weighs as much, and holds the signature and buttons too.
        fitting = [posts for posts in choices if self._weight(posts) > 0.8 * most]
        return min(fitting, key=lambda posts: (-len(posts), sum(body.size for body in posts)), default={})

    def _weight(self, posts: _Posts) -> int:
        return sum(map(self._weights.__getitem__, posts))

    def score(self, posts: _Posts) -> float:
        return sum(self._weights[body] * self._fitness(byline, body) for body, byline in posts.items())

    def _fitness(self, byline: Node, body: Node) -> float:
        """Of a post's several names, one in a list is more likely a commenter's, and one that is kept is tidier."""
        if any(holder.tag == "li" for holder in set(self._upwards(byline)).difference(self._upwards(body))):
            return 0.7
        return 1.05 if byline in self._kept else 1

    def other_posts(self, posts: _Posts) -> _Posts:
        """Those with the same kind of body and another kind of byline, as the thread's starter often has."""
        name = _name(next(iter(posts)))
        claimed = self._counts(posts)
        bodies = [node for node in self._places if not claimed[node] and _name(node) == name]
        bodies = [body for body in bodies if posts.keys().isdisjoint(self._upwards(body))]
        counts = self._counts([*posts, *bodies])
        others = {}
        bylines = set(self._bylines)
        for body in bodies:
            inside = set(body.walk())
            own = [holder for holder in self._upwards(body) if counts[holder] == 1]
            near = (leaf for leaf in own[-1].walk() if leaf in bylines and leaf not in inside) if own else iter(())
            if byline := next(near, None):
                others[body] = byline
        return others

    def opening_byline(self, posts: _Posts) -> list[Node]:
        """The author of an opening post that has a template of its own, under the headline."""
        first = min(self._places[node] for post in posts.items() for node in post)
        before = [node for node, place in self._places.items() if place < first and node.leaf]
        opening = next((node for node in before if node in self._kept and node.size > _MAX_BYLINE_CHARS), None)
        headline = next((node for node in before if node.tag == "h1"), None)
        if opening is None or headline is None:
            return []
        return [leaf for leaf in self._bylines if self._places[headline] < self._places[leaf] < first][:1]

    def lay_out(self, body: Node, byline: Node) -> None:
        """Put the author first, where a reader expects one, and keep the post out of a table's cell."""
        if self._places[byline] > self._places[body]:
            self._parents[byline].children.remove(byline)
            siblings = self._parents[body].children
            siblings.insert(siblings.index(body), byline)
        for holder in self._upwards(body):
            if holder.tag == "table":
                holder.attrs = {**holder.attrs, "role": "presentation"}


def _name(node: Node) -> str:
    """What stays the same from post to post. Later classes and numbers tell one post from another."""
    names = node.attrs.get("class") or node.attrs.get("id") or node.attrs.get("itemprop")
    return _first_name(names[:80]) if names else ""


@lru_cache(maxsize=4096)
def _first_name(names: str) -> str:
    return _NUMBERS.sub("", "".join(names.split()[:1]))


def _is_byline(leaf: Node, holder: str) -> bool:
    pending = [leaf]
    for node in pending:
        pending += [child for child in node.children if not isinstance(child, str) and child.size > 1]
        if node.size < _MAX_NAME_CHARS:
            marked = (
                (node is leaf and _names_an_author(holder))
                or _names_an_author(f"{node.get('itemprop')} {node.get('class')}"[:200])
                or (node.linked and _PROFILE.search(node.get("href")[:200]))
            )
            if marked and not _NOT_A_NAME.search(name := node.text()):
                return leaf.text().find(name) < _MAX_NAME_CHARS  # further on, it ends a sentence
    return False


@lru_cache(maxsize=4096)
def _names_an_author(names: str) -> bool:
    return any(map(_AUTHOR_NAME.search, names.split()))


def _own_words(node: Node) -> Iterator[Node]:
    """The leaves of a post, but for its signature and what it quotes from earlier posts."""
    classes = node.get("class").lower()
    is_quote = "quote" in classes or (
        node.tag == "blockquote" and any(part.tag == "cite" for part in node.walk(inline=True))
    )
    if is_quote or node.tag == "button" or node.is_hidden() or "signature" in classes:
        return
    if node.leaf:
        yield node
    else:
        for child in node.elements():
            yield from _own_words(child)
