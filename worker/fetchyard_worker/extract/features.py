"""A page's blocks as arrays for the content model. Training and extraction share this code."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fetchyard_worker.extract.metadata import Metadata
from fetchyard_worker.extract.tree import HEADINGS, Node

Floats = NDArray[np.float32]
Integers = NDArray[np.intp]

_NAME_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_WORD = re.compile(r"[^\W\d_]+|[0-9]|[$£€©%|:?»→]")
_NAMING_ATTRIBUTES = frozenset(("class", "id", "role", "itemprop", "itemtype", "data-testid", "rel"))
_WORDS_READ_CHARS = 80
_SENTENCE_ENDS = tuple('.!?。！？"”')


@dataclass
class Outline:
    """The blocks that hold text, in document order. A chain of wrappers around one block counts as that block."""

    nodes: list[Node]
    parents: list[int]
    ends: list[int]
    """The index after each block's last descendant."""
    texts: list[str]
    """Empty unless the block is a leaf."""
    names: list[list[str]]
    """Tokens for the markup: tags, and the words in class names and the like."""
    wrappers: list[int]
    inline_counts: list[int]


@dataclass
class Features:
    numbers: Floats
    tokens: list[list[str]]
    page_tokens: list[str]
    weights: Floats
    """Each leaf's share in an average over blocks; 0 for other blocks."""
    parents: Integers
    ends: Integers
    neighbours: Integers
    """For each block, its previous and next sibling and the previous and next leaf; itself where there is none."""


def outline(root: Node) -> Outline:
    page = Outline([], [], [], [], [], [], [])
    _add(page, root, 0)
    return page


def _add(page: Outline, node: Node, parent: int) -> None:
    names: list[str] = []
    _name(node, names)
    wrappers = inline = 0
    children: list[Node] = []
    while not node.leaf:
        blocks = node.elements()
        children = [child for child in blocks if child.size]
        if len(children) < len(blocks):
            names.append("@textless-child")
        if len(children) != 1:
            break
        node = children[0]
        _name(node, names)
        wrappers += 1
    if node.leaf:
        inline = _name_inline(node, node.size, names)
    index = len(page.nodes)
    page.nodes.append(node)
    page.parents.append(parent)
    page.ends.append(index + 1)
    page.texts.append(node.text() if node.leaf else "")
    page.names.append(names)
    page.wrappers.append(wrappers)
    page.inline_counts.append(inline)
    if not node.leaf:
        for child in children:
            _add(page, child, index)
        page.ends[index] = len(page.nodes)


def _name_inline(node: Node, leaf_size: int, names: list[str]) -> int:
    """An inline element that holds most of a leaf names it. Returns how many were seen."""
    count = 0
    for child in node.children:
        if not isinstance(child, str):
            count += 1
            if 2 * child.size > leaf_size:
                _name(child, names)
                count += _name_inline(child, leaf_size, names)
            else:
                names.append("in:" + child.tag)
    return count


def _name(node: Node, names: list[str]) -> None:
    names.append("<" + node.tag)
    if node.tag == "body":
        return  # its classes describe the page and its theme, not this block
    for attribute, value in node.attrs.items():
        if attribute in _NAMING_ATTRIBUTES:
            names += _name_parts(value[:200]) if value else ()
        elif attribute == "href" and value:
            names.append("@fragment" if value[0] == "#" else "@absolute" if value[0] == "h" else "@relative")
        elif attribute in ("hidden", "style") and node.is_hidden():
            names.append("@hidden")
        elif attribute == "aria-hidden" and value == "true":
            names.append("@aria-hidden")


@lru_cache(maxsize=8192)
def _name_parts(value: str) -> tuple[str, ...]:
    return tuple(["." + part.lower() for part in _NAME_PART.findall(value)[:16]])


def describe(page: Outline, metadata: Metadata, title: str) -> Features:
    count = len(page.nodes)
    parents, ends, index = np.array(page.parents), np.array(page.ends), np.arange(count)
    tokens, own = _read_leaves(page, metadata, title)
    size, linked, is_leaf, is_heading, is_h1, like_title = own[:, :6].T
    prose = np.where(size > 80, size - linked, 0)

    def running(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([np.zeros_like(values[:1]), values.cumsum(0)])

    sums = running(np.column_stack([size, prose, is_leaf, linked, is_heading, is_h1, own[:, 6:8] * size[:, None]]))
    inside, total = sums[ends] - sums[:-1], sums[-1] + 1
    share, before = inside[:, :3] / total[:3], sums[:-1, :3] / total[:3]
    # The block that best gathers paragraphs as its own children is, on an article, the article.
    gathered = np.bincount(parents, prose, count)
    heart = int(gathered.argmax())
    headline = int((is_h1 + 2 * like_title * is_heading).argmax())
    depth = (1 - np.bincount(ends, minlength=count + 1)[:-1]).cumsum()
    siblings = np.bincount(parents[1:], minlength=count)
    shape_ids: dict[tuple[str, ...], int] = {}
    shapes = np.array([shape_ids.setdefault(tuple(names[:5]), len(shape_ids)) for names in page.names])
    kinds = np.unique(shapes * count + parents, return_inverse=True)[1]

    def distance(anchor: int, column: int) -> NDArray[np.float64]:
        gap = sums[:-1, column] - sums[anchor, column]
        return np.sign(gap) * np.log1p(np.abs(gap)) / 4  # type: ignore[no-any-return]

    numbers = np.column_stack([
        own[:, 2:], np.log1p(inside[:, :6]) / 4, share, np.sqrt(share), before, 1 - before - share,
        inside[:, [1, 3, 6, 7]] / (inside[:, :1] + 1), np.log1p(inside[:, 0] / (inside[:, 2] + 1e-3)) / 4,
        inside[:, 0] / (inside[parents, 0] + 1), gathered / (gathered[heart] + 1), gathered / total[1],
        (index >= heart) & (index < ends[heart]), (index <= heart) & (ends > heart), index >= ends[heart],
        (index <= headline) & (ends > headline), index > headline,
        distance(headline, 2), distance(headline, 1), distance(heart, 2), distance(ends[heart], 2),
        np.log1p(depth) / 2, np.log1p(siblings) / 2, np.log1p(siblings[parents]) / 2,
        np.log(np.bincount(kinds)[kinds]) / 2, np.log(np.bincount(shapes)[shapes]) / 2,
        np.sqrt(np.bincount(shapes, share[:, 0])[shapes]), np.sqrt(np.bincount(kinds, share[:, 0])[kinds]),
        np.log1p(page.wrappers), np.log1p(page.inline_counts) / 2,
        np.tile([*np.log(total[:3]) / 4 - 2, total[3] / total[0], gathered[heart] / total[1]], (count, 1)),
    ])  # fmt: skip
    page_tokens = ["type:" + kind for kind in metadata.types] + ["og:" + metadata.meta.get("og:type", "").lower()]
    weights = (np.sqrt(size) * is_leaf).astype(np.float32)
    return Features(
        numbers.astype(np.float32), tokens, page_tokens, weights, parents, ends, _neighbours(parents, ends, is_leaf > 0)
    )


def _read_leaves(page: Outline, metadata: Metadata, title: str) -> tuple[list[list[str]], NDArray[np.float64]]:
    title_words = set(_WORD.findall(title.lower()))
    summary = metadata.descriptions().lower()
    summary_words = set(_WORD.findall(summary))
    last_seen = {text: index for index, text in enumerate(page.texts)}
    seen: set[str] = set()
    tokens, rows = [], []
    not_a_leaf = (0.0,) * 17
    for index, (node, text, names) in enumerate(zip(page.nodes, page.texts, page.names, strict=True)):
        if not text:
            tokens.append(names)
            rows.append(not_a_leaf)
            continue
        start = text[:_WORDS_READ_CHARS]
        words = _WORD.findall(start.lower())
        distinct = set(words)
        # A character of Chinese or Japanese says about as much as three letters.
        size = (
            len(text) if text.isascii() else max(len(text), 3 * (len(text.encode("utf-8", "ignore")) - 2 * len(text)))
        )
        tokens.append([*names, *distinct, "^" + words[0]] if words else names)
        rows.append((
            size, size * min(1, node.linked / node.size), 1, node.tag in HEADINGS, node.tag == "h1",
            len(distinct & title_words) / (len(distinct | title_words) or 1), text in seen,
            text.endswith(_SENTENCE_ENDS), last_seen[text] > index, len(distinct & title_words) / (len(distinct) + 2),
            len(distinct & summary_words) / (len(distinct) + 2), text.endswith(("...", "…", "…]")),
            min(text.count(",") + text.count("，"), 8) / 4, min(text.count(". ") + text.count("。"), 8) / 4,
            start.isupper(), start.istitle(), start[0].islower(),
        ))  # fmt: skip
        seen.add(text)
    return tokens, np.array(rows, dtype=np.float64)


def _neighbours(parents: Integers, ends: Integers, is_leaf: NDArray[np.bool_]) -> Integers:
    count = len(parents)
    index = np.arange(count)
    following = np.minimum(ends, count - 1)
    has_next = (ends < count) & (parents[following] == parents)
    previous = index.copy()
    previous[following[has_next]] = index[has_next]
    leaves = np.flatnonzero(is_leaf) if is_leaf.any() else index
    before, after = np.searchsorted(leaves, index) - 1, np.searchsorted(leaves, ends)
    return np.column_stack([
        previous,
        np.where(has_next, following, index),
        np.where(before >= 0, leaves[before], index),
        np.where(after < len(leaves), leaves[np.minimum(after, len(leaves) - 1)], index),
    ])  # fmt: skip
