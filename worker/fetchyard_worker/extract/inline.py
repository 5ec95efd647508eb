"""The text of one leaf as inline markdown."""

import re
from functools import lru_cache
from urllib.parse import quote

from fetchyard_worker.extract.code import raised_or_lowered
from fetchyard_worker.extract.links import Resolver
from fetchyard_worker.extract.tree import Node

BREAK = "\n"
"""Stands for a <br>. Every other run of white space becomes one space."""

_MARKS = {
    "b": "**",
    "strong": "**",
    "i": "*",
    "em": "*",
    "dfn": "*",
    "var": "*",
    "del": "~~",
    "s": "~~",
    "strike": "~~",
}
_CODE = frozenset(("code", "kbd", "samp", "tt"))
_STYLED_AS = (
    ("del", re.compile(r"line-through|strike-?(?:through|out)|(?:^| )strike(?: |$)")),
    ("sup", re.compile(r"vertical-align: ?super|(?:^| )(?:sup|superscript|align-super)(?: |$)")),
    ("sub", re.compile(r"vertical-align: ?sub|(?:^| )(?:subscript|align-sub)(?: |$)")),
)
_SPACE = re.compile(r"[\t\r\f\v\xa0\x1c-\x1f\x85\u2028\u2029]+")
_SPACES = re.compile("  +")
_ONE_WORD = re.compile(r"[!-_a-~]+")
"""Printable ASCII without a space or a backtick. Most inline code is that, and needs no further look."""
_MAY_NEED_ESCAPE = re.compile(r"[\\*_`<&\]~]")
_SYNTAX = re.compile(
    # TeX that the page leaves for MathJax comes first, and is kept.
    r"(\\\((?:[^\\]|\\[^()]){1,800}+\\\)|\\\[(?:[^\\]|\\[^\[\]]){1,800}+\\\]|\$\$[^$]{1,800}\$\$"
    r"|\$(?=[^$]{0,200}?(?:\\[a-zA-Z]|[_^]\{))[^\s$][^$]{1,200}+(?<! )\$(?!\w))"
    r"|\\(?![\w ])|\\(?=_)|`|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?=[a-zA-Z/!?])|&(?=#?\w+;)|(?<=\])\(|~(?=~)"
)
_BRACKET = re.compile(r"(\\.|`[^`]*`|!\[[^\[\]]*\]\([^()]*\))|[\[\]]")
_UNSAFE_IN_TARGET = re.compile(r"[\s()<>\\|\"`]")
_KEPT_SCHEMES = ("http:", "https:", "mailto:", "tel:", "ftp:", "file:")
_SCREEN_READER_ONLY = re.compile(r"sr-only|visually-?hidden|screen-reader")
_CHUNK_CHARS = 500_000
_IMAGE_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "srcset")


def escape(text: str) -> str:
    """Keep text from being read as inline markdown or HTML."""
    if len(text) > _CHUNK_CHARS:  # substitution holds every piece of its result at once
        return "".join(escape(text[at : at + _CHUNK_CHARS]) for at in range(0, len(text), _CHUNK_CHARS))
    return _SYNTAX.sub(_escape_match, text) if _MAY_NEED_ESCAPE.search(text) else text


def code_span(text: str) -> str:
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def link(label: str, url: str) -> str:
    """`label` is markdown already."""
    if not url.startswith(_KEPT_SCHEMES):
        return label
    if "[" in label or "]" in label:
        label = _BRACKET.sub(lambda found: found[1] or "\\" + found[0], label)
    return f"[{label}]({_UNSAFE_IN_TARGET.sub(lambda found: quote(found[0]), url)})"


def meant_tag(node: Node) -> str:
    """The tag that a style or a class stands in for, where that changes what the text means."""
    if node.tag in ("s", "strike"):
        return "del"
    classes, style = node.attrs.get("class") or "", node.attrs.get("style") or ""
    return ((classes or style) and _styled_as(classes[:300], style[:300])) or node.tag


@lru_cache(maxsize=4096)
def _styled_as(classes: str, style: str) -> str:
    # A class like "hover:line-through" applies only at times.
    always = " ".join(name for name in classes.split() if ":" not in name)
    # A variable such as --strikethrough-color styles nothing by itself.
    rules = ";".join(rule for rule in style.split(";") if not rule.lstrip().startswith("--"))
    return next((tag for tag, pattern in _STYLED_AS if pattern.search(f"{always} {rules}")), "")


def code_text(node: Node) -> str:
    """The text of inline code, where 2<sup>31</sup> must not become 231."""
    text = ""
    for child in node.children:
        if isinstance(child, str):
            text += child
        elif child.tag in ("sup", "sub"):
            text += raised_or_lowered(child.tag, child.raw_text())
        else:
            text += f"~~{child.text()}~~" if _MARKS.get(child.tag) == "~~" and child.size else code_text(child)
    return f" {text} " if node.block or node.tag == "br" else text


class InlineWriter:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    def write(self, leaf: Node, marks: str = "") -> str:
        """`marks` lists what is in force around the leaf, so is not repeated: "**", "[" and "#". "~~" strikes it."""
        text = self._children(leaf, tuple(marks.split()))
        if "  " in text:
            text = _SPACES.sub(" ", text)
        if "~~" in marks:
            text = _emphasised(text, "~~")
        if BREAK in text:
            text = text.replace(" \n", BREAK).replace("\n ", BREAK)
        return text.strip()

    def _children(self, parent: Node, marks: tuple[str, ...]) -> str:
        parts: list[str] = []
        previous: Node | None = None
        for child in parent.children:
            if isinstance(child, str):
                text = _spaced(child)
                parts.append(escape(text) if _MAY_NEED_ESCAPE.search(text) else text)
                previous = None
            elif text := self._element(child, marks):
                if previous is not None:
                    text = _after_element(parts, previous, child, text)
                elif text[0] == "[" and parts and parts[-1].endswith("!"):
                    parts[-1] = parts[-1][:-1] + "\\!"
                parts.append(text)
                previous = child
        return "".join(parts)

    def _element(self, node: Node, marks: tuple[str, ...]) -> str:
        tag = node.tag
        if tag in _CODE or tag == "pre":
            return self._code(node, marks)
        if tag == "br":
            return BREAK
        if tag == "img":
            return self._image(node, "[" in marks)
        if tag == "math":
            return f"$${node.text()}$$" if node.get("display") else f"${node.text()}$"
        if tag == "checkbox":
            return f"[{node.get('mark')}] "
        if tag == "span" and node.attrs and (node.is_hidden() or _SCREEN_READER_ONLY.search(node.get("class"))):
            return (
                " " if not node.size or node.is_hidden() or node.text()[:1].isalpha() else self._children(node, marks)
            )
        if tag == "a" and "href" in node.attrs and "[" not in marks:
            return self._link(node, marks)
        if node.attrs and (meant := meant_tag(node)) != tag and tag not in ("sup", "sub"):
            tag = meant
        mark = _MARKS.get(tag)
        if mark and mark not in marks:
            return _emphasised(self._children(node, (*marks, mark)), mark)
        text = self._children(node, marks)
        if tag in ("sup", "sub") and text.strip() and not (node.linked and "](" in text):
            return _wrapped(text, f"<{tag}>", f"</{tag}>")
        if tag == "q":
            return _wrapped(text, "“", "”")
        if tag == "rt":
            return _wrapped(text, "(", ")")
        return f" {text} " if node.block else text

    def _code(self, node: Node, marks: tuple[str, ...]) -> str:
        only = node.children[0] if len(node.children) == 1 else None
        if isinstance(only, str) and not (node.block or node.linked) and _ONE_WORD.fullmatch(only):
            return f"`{only}`"
        raw = _spaced(only if isinstance(only, str) and not node.block else code_text(node))
        if not raw.strip():
            return raw
        if isinstance(only, Node) and _MARKS.get(only.tag) == "~~":
            return _wrapped(self._code(only, marks), "~~", "~~")
        text = code_span(raw.strip())
        if node.linked and node.linked == node.size and "[" not in marks:
            anchors = [child for child in node.walk(inline=True) if child.tag == "a" and child.size]
            if len(anchors) == 1:
                text = link(text, self.resolver.absolute(anchors[0].get("href")))
        return _padded_like(raw, text)

    def _link(self, node: Node, marks: tuple[str, ...]) -> str:
        href = node.get("href").strip()
        text = self._children(node, (*marks, "[")).replace(BREAK, " ")
        # A heading's link to its own page is a permalink.
        if not text.strip() or href in ("", "#") or ("#" in marks and href[0] == "#"):
            return text
        return _padded_like(text, link(text.strip(), self.resolver.absolute(href)))

    def _image(self, node: Node, in_link: bool) -> str:
        alt = " ".join(node.get("alt").replace("[", "(").replace("]", ")").split())
        is_decoration = not alt and (in_link or "alt" in node.attrs)
        if is_decoration or node.get("width") in ("0", "1") or "avatar" in node.get("class"):
            return ""
        if "emoji" in node.get("class") or "smilie" in node.get("class"):
            return escape(alt)
        for attribute in _IMAGE_SOURCES:
            source = node.get(attribute).strip()
            if attribute == "srcset":
                source = source.partition(" ")[0].rstrip(",")
            if source and source[:5].lower() != "data:":
                url = self.resolver.absolute(source)
                if url.startswith(_KEPT_SCHEMES):
                    return "!" + link(escape(alt), url)
        return f" {escape(alt)} "


def _spaced(text: str) -> str:
    """White space as plain spaces. Most text has no other kind, and the test is faster than the substitution."""
    if text.isprintable():
        return text
    text = text.replace("\n", " ").replace("\xad", "")  # a soft hyphen would keep its word from being found
    return text if text.isprintable() else _SPACE.sub(" ", text)


def _after_element(parts: list[str], previous: Node, node: Node, text: str) -> str:
    """What to write for an element that touches the one before it. May shorten the last part, to join the two."""
    last = parts[-1]
    if last[-1].isspace() or text[0].isspace():
        return text
    if node.tag == "label":
        return " " + text
    for mark in ("`", "**", "*"):
        if last.endswith(mark) and text.startswith(mark):
            before, after = last[-len(mark) - 1 : -len(mark)], text[len(mark) : len(mark) + 1]
            if mark[0] in (before, after) or before == "\\":
                return " " + text
            parts[-1] = last[: -len(mark)]
            return text[len(mark) :]
    # Style sheets set labels, prices and links apart; without a space they would fuse into one word.
    first = text.lstrip("[*")[:1]
    apart = "a" in (previous.tag, node.tag) or first.isupper() or first.isdigit() or first in "$£€"
    if (
        apart
        and not text.startswith(("<sup>", "<sub>"))
        and node.tag not in ("sup", "sub")
        and (last[-1].isalnum() or last[-1] in ")*:")
        and previous.size > 1
    ):
        return " " + text if first.isalnum() or first in "$£€" else text
    return text


def _emphasised(text: str, mark: str) -> str:
    if BREAK in text:
        return BREAK.join(_emphasised(line, mark) for line in text.split(BREAK))
    return _wrapped(text, mark, mark) if any(map(str.isalnum, text)) else text


def _wrapped(text: str, opening: str, closing: str) -> str:
    return _padded_like(text, opening + text.strip() + closing) if text.strip() else text


def _padded_like(original: str, text: str) -> str:
    """Markdown's marks must touch the text, so its outer spaces move outside them."""
    return (" " if original[0].isspace() else "") + text + (" " if original[-1].isspace() else "")


def _escape_match(found: re.Match[str]) -> str:
    return found[1].replace("<", "< ") if found[1] else "\\" + found[0]
