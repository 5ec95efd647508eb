"""Remove navigation, banners and footers by the conventions of HTML, for pages whose content is plain to see."""

import re
from functools import lru_cache

from fetchyard_worker.extract import tables
from fetchyard_worker.extract.tree import HEADINGS, Node

_TAGS = frozenset(("nav", "dialog", "search", "button"))
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"))
_OWNS_ITS_MARGINS = frozenset(("article", "main", "section", "blockquote", "figure"))
_NAME_PARTS = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_SURE_NAME = re.compile(
    r"footer\b|breadcrumb|masthead|\b(?:cookies? ?(?:banner|bar|notice|consent|popup|law|message)|consent|gdpr|onetrust"
    r"|ads?|advert\w*|adsbygoogle|newsletter|skip ?(?:link|nav|to)|sr only|visually ?hidden|pagination|sharing"
    r"|share (?:buttons?|bar|links?)|social (?:share|links?|icons?)|search ?(?:box|form|bar)|catlinks|navbox|ft)\b"
)
_LIKELY_NAME = re.compile(
    r"(?<!u)nav(?![aey])|menu|side ?bar|tool ?bar|top ?bar|\b(?:header|hd|head|banner|related|pager|path|tabs|top"
    r"|quickview|toplang|bottomlang|share|social|edit|logo)\b"
)
_PAGER_LABEL = re.compile(r"\W*(?:next|prev|previous|up|home|top|contents|table of contents|index|back)?\W*", re.I)
_COOKIE_NOTICE = re.compile(r"\b(?:we|site|website) uses? cookies\b", re.I)
_COLOPHON = re.compile(r"©|copyright\b|\(c\) ?\d{4}|(?:generated|powered|built|created) (?:by|with|on|using)\b", re.I)
_SHORT_CHARS = 300
_NOTICE_CHARS = 1500


def strip(root: Node) -> None:
    pruner = _Pruner(root)
    pruner.prune(root, root.tag in _OWNS_ITS_MARGINS)
    _trim_edges(root)
    if pruner.largest_list and all(node.tag in HEADINGS for node in root.walk() if node.leaf and node.size):
        root.children.append(pruner.largest_list)  # on a page with nothing else, the list of links is the content


class _Pruner:
    def __init__(self, root: Node) -> None:
        self._prose = root.size - root.linked
        self._past_heading = False
        self.largest_list: Node | None = None

    def prune(self, parent: Node, in_content: bool) -> int:
        """Remove the chrome under `parent`, and say how many characters went."""
        if parent.leaf or (parent.tag == "table" and tables.is_data(parent)):
            return 0
        kept: list[Node | str] = []
        removed = 0
        for node in parent.elements():
            if self._is_chrome(node, in_content):
                removed += node.size
                if node.linked > (self.largest_list.linked if self.largest_list else 0):
                    self.largest_list = node
                continue
            self._past_heading = self._past_heading or node.tag in HEADINGS
            gone = self.prune(node, in_content or node.tag in _OWNS_ITS_MARGINS)
            removed += gone
            # What is left of a menu's wrapper before the first heading is a logo or a motto.
            if self._past_heading or not gone or node.size - gone > min(gone, 80) or not self._is_minor(node):
                kept.append(node)
        parent.children = kept
        return removed

    def _is_minor(self, node: Node) -> bool:
        """Whether the block can go without taking the page's substance along."""
        return 2 * (node.size - node.linked) <= max(self._prose, 1) and not node.holds(("pre", "main"))

    def _is_chrome(self, node: Node, in_content: bool) -> bool:
        tag = node.tag
        if tag == "pre" or (tag == "p" and not node.attrs and not node.linked):
            return False
        if tag in _TAGS or node.get("role") in _ROLES or (tag == "footer" and not in_content):
            if tag == "button":
                return not node.text().endswith("?") and not node.holds(HEADINGS)  # a question opens its answer
            return (node.size < _NOTICE_CHARS or self._is_minor(node)) and (tag == "nav" or not node.holds(("h1",)))
        if tag == "noscript":
            return node.size < _SHORT_CHARS
        if tag in ("header", "aside") and not in_content and node.linked and not node.holds(("h1",)):
            return node.size < _SHORT_CHARS or (_is_link_list(node) and self._is_minor(node))
        if node.attrs and tag not in HEADINGS and tag != "dt" and tag != "li" and self._is_named_chrome(node):
            return True
        return 0 < node.size < _SHORT_CHARS and tag not in ("li", "dt", "dd", "ul") and _is_pager(node)

    def _is_named_chrome(self, node: Node) -> bool:
        if node.is_hidden():
            # Tabs and folded answers are hidden too, and are content.
            return node.get("role") != "tabpanel" and self._is_minor(node) and not node.holds(("table", *HEADINGS))
        classes = node.get("class")
        sure, likely, cookies = _read_name(classes[:200])
        if not sure and not likely and (name := node.get("id")) and not _is_anchor(node):
            sure, likely, cookies = _read_name(name[:200])
        if not (sure or likely or cookies) or node.holds(("h1", "pre", "main")):
            return False
        if node.size < _NOTICE_CHARS and (sure or (cookies and _COOKIE_NOTICE.search(node.text()))):
            return node.size < _SHORT_CHARS or self._is_minor(node)
        if classes == "menu" and self._past_heading:
            return False  # Texinfo's list of a node's children
        if _is_link_list(node):
            return (sure or likely) and (self._is_minor(node) or node.size - node.linked < _SHORT_CHARS)
        return likely and node.size < _SHORT_CHARS and _has_link(node) and not self._holds_title(node)

    def _holds_title(self, node: Node) -> bool:
        return any(part.tag in HEADINGS or part.get("class") == "title" for part in node.walk())


@lru_cache(maxsize=2048)
def _read_name(name: str) -> tuple[bool, bool, bool]:
    """Whether a class or id surely names chrome, may do so, and mentions cookies."""
    words = " ".join(_NAME_PARTS.findall(name)).lower()
    return bool(_SURE_NAME.search(words)), bool(_LIKELY_NAME.search(words)), "cookie" in words


def _is_anchor(node: Node) -> bool:
    """Whether the id is made from the block's own heading, like "menu-widgets", and so says nothing of its role."""
    if node.tag in ("section", "dl", "p", "table") or "section" in node.get("class"):
        return True
    first = next((part for part in node.walk() if part.leaf and part.size), node)
    return first.tag in HEADINGS and not _is_link_list(node)


def _is_link_list(node: Node) -> bool:
    return node.linked > 0.4 * node.size


def _anchors(node: Node) -> list[Node]:
    return [part for part in node.walk(inline=True) if part.tag == "a" and "href" in part.attrs]


def _has_link(node: Node) -> bool:
    return bool(node.linked or _anchors(node))


def _is_pager(node: Node) -> bool:
    """Whether this is a bar of links like "Previous | Up | Next"."""
    if not node.linked or node.tag in HEADINGS:
        return False
    anchors = _anchors(node)
    turns = sum(
        anchor.get("rel") in ("next", "prev", "up")
        or "accesskey" in anchor.attrs
        or (0 < anchor.size < 20 and bool(_PAGER_LABEL.fullmatch(anchor.text())))
        for anchor in anchors
    )
    is_bar = turns >= 2 and 2 * turns >= len(anchors) and node.size - node.linked < 60
    return is_bar and not node.holds(HEADINGS) and all(part.tag != "code" for part in node.walk(inline=True))


def _trim_edges(root: Node) -> None:
    """Drop unmarked rows of links above the first heading, and such rows and the small print at the very end."""
    leaves = [node for node in root.walk() if node.leaf and node.size]
    opening = next((index for index, leaf in enumerate(leaves[:40]) if leaf.tag in HEADINGS), 0)
    lead = leaves[:opening]
    doomed = (
        [leaf for leaf in lead if _is_link_list(leaf)] if sum(leaf.size - leaf.linked for leaf in lead) < 150 else []
    )
    if root.size - root.linked > _SHORT_CHARS:
        for leaf in reversed(leaves[max(opening + 2, len(leaves) - 4) :]):
            is_row = leaf.linked > 0.7 * leaf.size and len(_anchors(leaf)) > 2 and "|" in leaf.raw_text()
            if leaf.tag == "pre" or leaf.size > _SHORT_CHARS or not (is_row or _COLOPHON.match(leaf.text())):
                break
            doomed.append(leaf)
    for leaf in doomed:
        leaf.children, leaf.size = [], 0
