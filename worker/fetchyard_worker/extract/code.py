"""Code blocks as their authors wrote them, whatever a highlighter did to them."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

TAGS = ("pre", "xmp", "listing", "plaintext")
CLASSES = frozenset(("fragment", "gutter", "js-file-line-container", "syntaxhighlighter"))
"""Doxygen, GitHub's gists and SyntaxHighlighter make code of lines, with no <pre>. A gutter holds line numbers."""

_NOT_CODE_TAGS = frozenset(("button", "script", "style", "svg", "-comment"))
_NOT_CODE_CLASS = re.compile(
    r"(?:^|\s)(?:linenos?|ln|lnt|line-?number|line-numbers-rows|gutter|copybutton|ttc|[\w-]+-line-number)(?:\s|$)"
)
_MORE_THAN_TOKENS = re.compile(
    r'<(?:br|div|p|li|tr|button|script|style|svg)[ >]| class="[^"]*(?:line|\blnt?\b|gutter|copybutton)'
)
_LINE_TAGS = frozenset(("div", "p", "li", "tr"))
_LINE_CLASS = re.compile(r"(?:^|\s)(?:line|code-line|token-line|cm-line)(?:\s|$)")
_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:language|lang|mw-highlight-lang|highlight-source|highlight|src)-|brush:\s*)([\w+#-]+)"
)
_LANGUAGE_ATTRIBUTES = ("data-language", "data-lang", "data-enlighter-language", "data-tagsearch-lang")
_LANGUAGE_NAME = re.compile(r"[a-z][\w+#-]{0,23}", re.ASCII)
_NO_LANGUAGE = frozenset(("default", "none", "plain", "plaintext", "auto", "undefined", "null", "wrapper", "container"))
# Pandoc, highlight.js and rustdoc give the language as a bare class.
_BARE_LANGUAGES = frozenset((
    "bash", "c", "clojure", "cpp", "csharp", "css", "diff", "dockerfile", "elixir", "erlang", "go", "haskell", "html",
    "ini", "java", "javascript", "js", "json", "julia", "kotlin", "lua", "makefile", "ocaml", "perl", "php",
    "powershell", "python", "r", "ruby", "rust", "scala", "sh", "shell", "sql", "swift", "toml", "ts", "typescript",
    "xml", "yaml",
))  # fmt: skip


def is_block(source: LexborNode, tag: str, attrs: Mapping[str, str | None], parent_tag: str) -> bool:
    if tag in TAGS:
        return True
    if tag == "code":
        styled = "pre" in (attrs.get("style") or "") or "language-" in (attrs.get("class") or "")
        return (styled or parent_tag in ("div", "figure")) and _stands_alone(source) and "\n" in verbatim(source)
    classes = attrs.get("class") or ""
    if tag == "table" and "js-file-line-container" in classes:
        return True
    has_lines = classes == "fragment" or classes.startswith("syntaxhighlighter ") or classes == "syntaxhighlighter"
    return has_lines and source.css_first("div.line") is not None


def is_gutter(cell: LexborNode, attrs: Mapping[str, str | None]) -> bool:
    return "gutter" in (attrs.get("class") or "") and "".join(cell.text().split()).isdecimal()


def verbatim(block: LexborNode) -> str:
    if block.tag == "table":
        text = "\n".join(cell.text().rstrip("\n") for cell in block.css("td.blob-code"))
    else:
        text = _assembled(block) if _MORE_THAN_TOKENS.search(block.html or "") else block.text()
    lines = text.replace("\xa0", " ").replace("\r\n", "\n").rstrip().split("\n")
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:])


def _assembled(block: LexborNode) -> str:
    """The text of a block that has elements for its lines, line numbers or buttons."""
    parts: list[str] = []
    # A line of its own in the markup ends with a line break, unless the text brings one.
    break_due = False
    stack: list[LexborNode | None] = [*reversed(list(block.iter(include_text=True)))]
    while stack:
        node = stack.pop()
        if node is None:
            break_due = True
            continue
        tag = node.tag
        if tag == "-text" or tag == "br":
            text = "\n" if tag == "br" else node.text_content or ""
            if break_due and parts and not parts[-1].endswith("\n") and not text.startswith("\n"):
                parts.append("\n")
            if text:
                parts.append(text)
                break_due = False
        elif tag not in _NOT_CODE_TAGS:
            classes = node.attributes.get("class") or ""
            if _NOT_CODE_CLASS.search(classes) and tag != "code":
                continue
            if tag in _LINE_TAGS or ("line" in classes and _LINE_CLASS.search(classes)):
                if parts and not parts[-1].endswith("\n"):
                    parts.append("\n")
                stack.append(None)
            stack += list(node.iter(include_text=True))[::-1]
    return "".join(parts)


def language(block: LexborNode) -> str:
    """The language that the block, its <code> or its nearest wrappers name."""
    near = [*[child for child in block.iter() if child.tag == "code"][:1], block]
    wrappers: list[LexborNode] = []
    wrapper = block.parent
    while wrapper is not None and len(wrappers) < 7 and wrapper.tag in ("div", "figure", "td", "tr", "tbody", "table"):
        wrappers.append(wrapper)
        wrapper = wrapper.parent
    if all(node.tag != "td" for node in wrappers[:2]):
        del wrappers[2:]  # only a table of line numbers puts the name further out
    for index, node in enumerate(near + wrappers):
        attrs = node.attributes
        classes = (attrs.get("class") or "").lower()
        names = [*map(attrs.get, _LANGUAGE_ATTRIBUTES), *_LANGUAGE_CLASS.findall(classes)]
        if index < len(near) or classes.startswith("highlight "):
            names += [name for name in (*classes.split(), attrs.get("lang")) if name in _BARE_LANGUAGES]
        for name in names:
            if name and _LANGUAGE_NAME.fullmatch(name := name.lower()) and name not in _NO_LANGUAGE:
                return "python" if name == "python3" else name
    return ""


def _stands_alone(node: LexborNode) -> bool:
    return all(
        sibling is None or sibling.tag != "-text" or not (sibling.text_content or "").strip()
        for sibling in (node.prev, node.next)
    )
