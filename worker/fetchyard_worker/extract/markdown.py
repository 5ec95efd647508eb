"""A tree as CommonMark with pipe tables."""

import re

from fetchyard_worker.extract import badges, tables
from fetchyard_worker.extract.anchors import Anchors
from fetchyard_worker.extract.inline import BREAK, InlineWriter, code_span, code_text, link, meant_tag
from fetchyard_worker.extract.links import Resolver
from fetchyard_worker.extract.tree import HEADINGS, RUN, Node

_LISTS = frozenset(("ul", "ol", "menu", "dir"))
_WRITTEN_APART = HEADINGS | _LISTS | {"a", "blockquote", "dl", "pre", "table"}
"""Any other leaf without a role is a plain paragraph. A tag that gets its own treatment must be added here."""
_TABLE_ROLES = ("table", "grid")
# Every level copies the text under it, so deeper ones are not indented.
_MAX_NESTING = 12
_BLOCK_SYNTAX = re.compile(
    r"^(?:(\d{1,9})(?=[.)](?: |$))|(?=#{1,6}(?: |$)|[-+*](?: |$)|>|[-=|: ]+$|\[[^\]\n]+\]:))", re.M
)
_PARAGRAPH_BREAK = re.compile(r"\n{2,}")
_LIST_START = re.compile(r"- |1\. ")
_NOT_PROSE = re.compile(r"[-#>|]|```|\d+\. |\$\$")


def write(root: Node, resolver: Resolver, anchors: Anchors | None = None) -> str:
    return "\n\n".join(_BlockWriter(resolver, anchors or Anchors()).blocks(root))


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def paragraphs(text: str) -> list[str]:
    """Inline markdown as paragraphs, none of whose lines starts another kind of block."""
    if text and BREAK not in text and not _BLOCK_SYNTAX.match(text):
        return [text]
    text = _BLOCK_SYNTAX.sub(r"\1\\", text)
    return [part.replace(BREAK, "  \n") for part in _PARAGRAPH_BREAK.split(text) if part]


class _BlockWriter:
    def __init__(self, resolver: Resolver, anchors: Anchors) -> None:
        self._anchors = anchors
        self._inline = InlineWriter(resolver)
        self._nesting = 0
        self._is_struck = False
        self._card: tuple[Node, str] | None = None
        """For a link that wraps blocks: the leaf that is to carry it, and its address."""

    def blocks(self, node: Node) -> list[str]:
        return self._anchors.writing(node, self._blocks)

    def _blocks(self, node: Node) -> list[str]:
        tag = node.tag
        if node.leaf and tag not in _WRITTEN_APART and "role" not in node.attrs:
            return paragraphs(self._line(node)) if node.children else []
        if not node.leaf and not self._is_struck and meant_tag(node) == "del":
            self._is_struck = True
            blocks = self._blocks(node)
            self._is_struck = False
            return blocks
        if tag == "pre":
            return [fenced(text, node.get("language"))] if (text := "".join(map(str, node.children))) else []
        if tag in HEADINGS:
            text = self._line(node, "# **").replace(BREAK, " ")
            # A closing run of # would be read as part of the heading's syntax.
            return ["#" * int(tag[1]) + " " + re.sub(r" (?=#+$)", r" \\", text)] if text else []
        grid = node if tag == "table" else tables.from_roles(node) if node.get("role") in _TABLE_ROLES else None
        if grid and (table := tables.write(grid, self._cell, self._content)) is not None:
            return table
        if tag == "a" and node.get("href")[:1] not in ("", "#"):
            self._card = _card_title(node), self._inline.resolver.absolute(node.get("href"))
        if self._nesting >= _MAX_NESTING or not (tag in _LISTS or tag in ("dl", "blockquote")):
            return self._content(node)
        self._nesting += 1
        write_nested = {"blockquote": self._quote, "dl": self._definitions}.get(tag, self._list)
        blocks = write_nested(node)
        self._nesting -= 1
        return blocks

    def _content(self, node: Node) -> list[str]:
        if node.leaf:
            return paragraphs(self._line(node)) if node.children else []
        children = badges.without_badges(node.elements()) if node.tag in ("div", "figure") else node.elements()
        blocks = []
        for child in children:
            blocks += self._anchors.writing(child, self._blocks)
        return blocks

    def _line(self, leaf: Node, marks: str = "") -> str:
        if self._is_struck or (leaf.attrs and meant_tag(leaf) == "del"):
            marks += " ~~"
        if self._card and self._card[0] is leaf:
            text = self._inline.write(leaf, marks + " [").replace(BREAK, " ")
            return text and link(text, self._card[1])
        return self._inline.write(leaf, marks)

    def _cell(self, cell: Node, is_header: bool) -> str:
        if cell.leaf:
            text = self._line(cell, "**" if is_header else "")
        else:
            text = BREAK.join(self._cell_lines(cell, is_header))
        return "<br>".join(filter(None, text.split(BREAK)))

    def _cell_lines(self, node: Node, is_header: bool) -> list[str]:
        if node.tag == "pre":
            return [code_span(line) for line in node.raw_text().strip().split("\n") if line.strip()]
        if node.leaf:
            lines = [self._line(node, "**" if is_header else "")]
        else:
            lines = [line for child in node.elements() for line in self._cell_lines(child, is_header)]
        lines = [line for line in lines if line]
        return ["- " + lines[0], *lines[1:]] if lines and node.tag == "li" else lines

    def _quote(self, node: Node) -> list[str]:
        text = "\n\n".join(self._content(node))
        return ["\n".join("> " + line if line else ">" for line in text.split("\n"))] if text else []

    def _list(self, node: Node) -> list[str]:
        if node.leaf:
            return self._content(node)
        step = -1 if "reversed" in node.attrs else 1
        number = _number(node.get("start"), 1 if step > 0 else sum(child.tag == "li" for child in node.elements()))
        items: list[tuple[str, list[str]]] = []
        for child in node.elements():
            blocks = self.blocks(child)
            if child.tag == "li":
                number = _number(child.get("value"), number)
            if blocks and items and child.tag in (*_LISTS, RUN, "pre", "p"):
                items[-1][1].extend(blocks)  # authors put a sublist after its item, where it belongs inside
            elif blocks:
                items.append((f"{number}. " if node.tag == "ol" else "- ", blocks))
            number = max(0, number + step * (child.tag == "li"))
        return _items(items)

    def _definitions(self, node: Node) -> list[str]:
        """Each term is a list item that holds its definition, which any markdown reader keeps together."""
        if node.leaf:
            return self._content(node)
        items: list[tuple[str, list[str]]] = []
        loose: list[str] = []
        after_term = False
        children = [part for child in node.elements() for part in _unwrapped(child)]
        for child in children:
            is_term = child.tag == "dt"
            blocks = self._anchors.writing(child, self._term) if is_term else self.blocks(child)
            if not blocks:
                after_term = after_term and is_term
                continue
            if is_term:
                items.append(("- ", blocks))
            elif not items:
                loose += blocks
            else:
                held = items[-1][1]
                if after_term and not _NOT_PROSE.match(blocks[0]) and not _NOT_PROSE.match(held[-1]):
                    held[-1] += "  \n" + blocks.pop(0)
                held += blocks
            after_term = is_term
        return loose + _items(items)

    def _term(self, term: Node) -> list[str]:
        if not term.leaf:
            return self._content(term)
        if "sig" in term.get("class").split():  # Sphinx marks up each token of a signature
            return [code_span(" ".join(code_text(term).split()))] if term.size else []
        text = self._line(term, "**").replace(BREAK, " ")
        stands_out = not text or text[0] in "*`[" or text[-1] in "*\\"
        return paragraphs(text if stands_out else f"**{text}**")


def _items(items: list[tuple[str, list[str]]]) -> list[str]:
    written = []
    for marker, blocks in items:
        parts = [blocks[0]]
        for block in blocks[1:]:
            parts += ["\n" if _LIST_START.match(block) and not parts[-1].endswith("|") else "\n\n", block]
        indent = " " * len(marker)
        first, *rest = "".join(parts).split("\n")
        written.append("\n".join([marker + first, *(line and indent + line for line in rest)]))
    separator = "\n\n" if any("\n\n" in item for item in written) else "\n"
    return [separator.join(written)] if written else []


def _unwrapped(child: Node) -> list[Node]:
    """HTML allows a <div> around a term and its definition."""
    return child.elements() if child.tag == "div" and not child.leaf else [child]


def _card_title(card: Node) -> Node:
    leaves = [node for node in card.walk() if node.leaf and node.size]
    return next((leaf for leaf in leaves if leaf.tag in HEADINGS), leaves[0] if leaves else card)


def _number(value: str, default: int) -> int:
    return int(value) if value.isdecimal() and len(value) < 9 else default
