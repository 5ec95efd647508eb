"""The page as a light tree of what a reader can see, measured once for every later step.

A block holds either blocks alone, or text and inline nodes alone. The second kind is a leaf.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache

from selectolax.lexbor import LexborNode

from fetchyard_worker.extract import code, formulas

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
RUN = "run"
"""The tag of a leaf made for loose text that stands between blocks."""
PART, GROUP, NAME = "data-fetchyard-part", "data-fetchyard-group", "data-fetchyard-name"
"""Attributes for the parts of tabs and folded sections. A "panel" is content even if hidden, and may have a name to
stand before it. A "title" is content where it stands. A "tab" is left out. Those of one widget share a group."""

_BLOCKS = HEADINGS | frozenset((
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "dir", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li", "main",
    "menu", "nav", "noframes", "noscript", "ol", "p", "search", "section", "summary", "table", "tbody", "td", "tfoot",
    "th", "thead", "tr", "ul",
))  # fmt: skip
_UNSEEN = frozenset((
    "-comment", "-doctype", "area", "audio", "base", "canvas", "colgroup", "datalist", "embed", "frame", "head",
    "iframe", "link", "map", "meta", "noembed", "param", "rp", "select", "source", "style", "svg", "template",
    "textarea", "title", "track", "video", "wbr", "mjx-assistive-mml",
))  # fmt: skip
_SPECIAL = frozenset(("code", "input", "math", "mjx-container", "script", *code.TAGS))
_SPECIAL_CLASSES = formulas.CLASSES | code.CLASSES
_UNSEEN_CLASSES = frozenset((
    "MathJax", "MathJax_CHTML", "MathJax_Display", "MathJax_Preview", "MathJax_SVG", "blob-num", "headerlink",
    "hideme", "hljs-ln-numbers", "linenodiv", "linenos", "listing_lines", "material-icons", "material-icons-outlined",
    "material-symbols-outlined", "material-symbols-rounded", "mw-editsection", "rouge-gutter", "viewcode-link",
))  # fmt: skip
_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "⚓", "∞", "\u200b", "\uf0c1"))
_PERMALINK_WORDS = frozenset(("permalink", "anchor", "top"))
_ICONS = {"check": "✓", "checkmark": "✓", "tick": "✓", "cross": "✗", "times": "✗", "xmark": "✗"}
_WRAPPERS = frozenset(("div", "span", "font", "center", "section", "b", "i", "strong", "em"))
# Later steps recurse, so deeper elements are unwrapped: first mere wrappers, then all.
_WRAPPER_DEPTH, _MAX_DEPTH = 100, 130
_NO_ATTRIBUTES: Mapping[str, str | None] = {}


class Node:
    __slots__ = ("attrs", "block", "children", "leaf", "linked", "size", "tag")

    def __init__(self, tag: str, attrs: Mapping[str, str | None] = _NO_ATTRIBUTES, text: str = "") -> None:
        self.tag = tag
        self.attrs = attrs
        self.children: list[Node | str] = [text] if text else []
        self.block = False
        self.leaf = True
        self.size = len(text)
        """Characters of text as built; removing children does not update it."""
        self.linked = 0
        """How many of them are in links."""

    def get(self, attribute: str) -> str:
        return self.attrs.get(attribute) or ""

    def elements(self) -> list["Node"]:
        if self.leaf:
            return [child for child in self.children if not isinstance(child, str)]
        return self.children[:]  # type: ignore[return-value]

    def walk(self, *, inline: bool = False) -> Iterator["Node"]:
        """This node and the blocks under it in document order, with the inline nodes if asked."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if not node.leaf:
                stack += node.children[::-1]  # type: ignore[arg-type]
            elif inline:
                stack += [child for child in reversed(node.children) if not isinstance(child, str)]

    def holds(self, tags: Container[str]) -> bool:
        """Whether this is, or has in it, a block with one of the tags."""
        return self.tag in tags or (not self.leaf and any(node.tag in tags for node in self.walk()))

    def raw_text(self) -> str:
        text = ""
        for child in self.children:
            text += child if isinstance(child, str) else child.raw_text()
        return f" {text} " if self.block or self.tag == "br" else text

    def text(self) -> str:
        return " ".join(self.raw_text().split())

    def is_hidden(self) -> bool:
        return is_hidden(self.attrs) and PART not in self.attrs


def is_hidden(attrs: Mapping[str, str | None]) -> bool:
    style = attrs.get("style")
    return "hidden" in attrs or bool(style and "display:none" in style.replace(" ", ""))


def is_unseen(source: LexborNode) -> bool:
    """Whether the element is an icon, a script or the like, whose text a reader does not see."""
    if source.tag in _UNSEEN or source.tag == "script" or not source.is_element_node:
        return True
    return _read_class((source.attributes.get("class") or "")[:300])[0]


def build(sources: Iterable[LexborNode | None], *, skim: bool = False) -> Node:
    """A root that holds these elements, each as a block. `skim` leaves out menus, which are often half of a page."""
    root = Node("div")
    for source in sources:
        holder = Node("div")
        _fill(holder, source, 0, skim)
        holder.block = True
        root.children += [holder] if holder.leaf else holder.children
        root.size += holder.size
        root.linked += holder.linked
    root.block, root.leaf = True, False
    return root


def _fill(parent: Node, source: LexborNode | None, depth: int, skim: bool) -> None:
    """Give `parent` the node `source` and, below the top, its later siblings. This loop is most of a page's cost."""
    children = parent.children
    resume: list[LexborNode | None] = []
    size = linked = 0
    has_blocks = False
    while source is not None or resume:
        if source is None:
            source = resume.pop()
            children.append(Node("br"))
            continue
        current, source = source, source.next if depth else None
        text = current.text_content
        if text is not None:
            children.append(text)
            size += len(text.strip())
            continue
        tag = current.tag
        if tag is None or tag in _UNSEEN:
            continue
        attrs = current.attributes
        special, part = tag in _SPECIAL, None
        if tag == "code" and not code.may_be_block(attrs, parent.tag):
            special = False
        elif classes := attrs.get("class"):
            unseen, has_special_class = _read_class(classes[:300])
            if unseen and tag not in ("pre", "code", "mjx-container"):
                continue
            special = special or has_special_class
        if PART in attrs and (part := attrs[PART]) == "tab" and depth:
            continue
        node = _special(current, tag, attrs, parent) if special else None
        if node is None:
            if tag == "script" or tag == "input":
                continue
            if skim and (tag == "nav" or tag == "footer" or "role" in attrs) and _is_menu(current, tag, attrs):
                continue
            if depth > _WRAPPER_DEPTH and (tag in _WRAPPERS or depth > _MAX_DEPTH):
                children.append(Node("br"))
                resume.append(source)
                source = current.first_child
                continue
            node = Node(tag, attrs)
            first = current.first_child
            if first is not None:
                text = first.text_content
                if text is not None and first.next is None:
                    node.children.append(text)
                    node.size = len(text.strip())
                else:
                    _fill(node, first, depth + 1, skim)
            if part:
                starts_line = not size or tag == "button" or tag == "label"
                node.block = node.block or part == "panel" or tag in _BLOCKS or (starts_line and parent.tag != "p")
                if tag == "a":
                    node.tag, node.attrs = "span", {**attrs, "href": None}
            elif tag == "a" and "href" in attrs:
                if node.size < 10 and _is_permalink(node, parent):
                    continue
                node.linked = node.size
            elif tag in _BLOCKS:
                node.block = True
                if tag == "td" and not node.size and first is not None and (meaning := _icon_meaning(current)):
                    node.children, node.size, node.leaf = [meaning], len(meaning), True
            elif tag == "button":
                if size and parent.tag in HEADINGS:
                    continue  # it copies a link or the like; a heading that is all button is an accordion's
                node.block = node.block or parent.tag != "p"
        if part and NAME in attrs:
            node = _under_its_name(node, attrs)
        children.append(node)
        size += node.size
        linked += node.linked
        has_blocks = has_blocks or node.block
    parent.size, parent.linked = size, linked
    if has_blocks and parent.tag not in HEADINGS:
        parent.block, parent.leaf = True, False
        parent.children = _as_blocks(children)


def _under_its_name(panel: Node, attrs: Mapping[str, str | None]) -> Node:
    name = attrs[NAME] or ""
    opening = next((node for node in panel.walk() if node.leaf and node.size), panel)
    if opening.tag != "pre" and opening.size <= len(name) and opening.text() == name:
        return panel
    title = Node("p")
    title.children, title.size, title.block = [Node("b", text=name)], len(name), True
    named = Node("div", {PART: "panel", GROUP: attrs.get(GROUP), "id": attrs.get("id")})
    named.children, named.block, named.leaf = [title, panel], True, False
    named.size, named.linked = title.size + panel.size, panel.linked
    return named


@lru_cache(maxsize=4096)
def _read_class(classes: str) -> tuple[bool, bool]:
    """Whether the classes mark something that readers do not see as text, and something that may be special."""
    names = classes.split()
    return not _UNSEEN_CLASSES.isdisjoint(names), not _SPECIAL_CLASSES.isdisjoint(names)


def _is_menu(source: LexborNode, tag: str, attrs: Mapping[str, str | None]) -> bool:
    if tag == "footer":
        marked = source.css_first("li a") is not None and source.css_first("[id*=fn], [class*=footnote]") is None
    else:
        marked = tag == "nav" or attrs["role"] == "navigation"
    # A menu that was never closed holds the rest of the page.
    return marked and source.css_first("h1, main, pre, p + p + p") is None


def _special(source: LexborNode, tag: str, attrs: Mapping[str, str | None], parent: Node) -> Node | None:
    """The node for a formula, a code block or a check box; None for anything else."""
    if tag == "input":
        ticked = "checked" in attrs
        return Node("checkbox", {"mark": "x" if ticked else " "}) if "task-list" in (attrs.get("class") or "") else None
    if tag == "td" and code.is_gutter(source, attrs):
        cell = Node("td")
        cell.block = True
        return cell
    if formula := formulas.read(source, tag, attrs):
        return Node("math", {"display": "block" if formula.display else None}, formula.tex)
    if code.is_block(source, tag, attrs, parent.tag):
        node = Node("pre", {**attrs, "language": code.language(source)}, code.verbatim(source))
        node.block = True
        return node
    return None


def _icon_meaning(cell: LexborNode) -> str:
    """What a cell says with an icon alone, as comparison tables do."""
    icon = cell.css_first("svg, i, span[class], [role=img]")
    if icon is None or cell.css_first("a, button, img, pre, table") is not None:
        return ""
    attrs = icon.attributes
    label = attrs.get("aria-label") or attrs.get("title") or (icon.tag == "svg" and icon.text().strip())
    if label:
        return label[:80]
    words = (attrs.get("class") or "").replace("-", " ").replace("_", " ").split()
    return next((_ICONS[word] for word in words if word in _ICONS), "")


def _is_permalink(link: Node, parent: Node) -> bool:
    if "#" not in link.get("href"):
        return False
    mark = link.text().lower()
    return mark in _PERMALINK_MARKS or (mark in _PERMALINK_WORDS and parent.tag in HEADINGS and bool(parent.children))


def _as_blocks(children: list[Node | str]) -> list[Node | str]:
    blocks: list[Node | str] = []
    run: list[Node | str] = []
    for child in children:
        if isinstance(child, str):
            if run or not child.isspace():
                run.append(child)
        elif child.block:
            if run:
                blocks.append(_as_run(run))
                run = []
            blocks.append(child)
        else:
            run.append(child)
    if run:
        blocks.append(_as_run(run))
    return blocks


def _as_run(children: list[Node | str]) -> Node:
    run = Node(RUN)
    run.children, run.block = children, True
    for child in children:
        if isinstance(child, str):
            run.size += len(child.strip())
        else:
            run.size += child.size
            run.linked += child.linked
    return run
