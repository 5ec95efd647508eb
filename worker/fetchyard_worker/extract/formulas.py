"""Formulas as TeX, from MathML, KaTeX, MathJax and the wrappers of Sphinx, Pandoc and MediaWiki."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborNode

CLASSES = frozenset(("arithmatex", "katex", "katex-display", "latex", "math", "math-container", "mwe-math-element"))

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})|\$([^$]*)\$", re.S)
_COMMENT = re.compile(r"(?<!\\)%[^\n]*+\n")
_TEMPLATES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "msub": "{0}_{{{1}}}",
    "munder": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}
_WRAPPERS = ("span", "div", "img")
_MAX_DEPTH = 40


class Formula(NamedTuple):
    tex: str
    display: bool


def read(source: LexborNode, tag: str, attrs: Mapping[str, str | None]) -> Formula | None:
    classes = attrs.get("class") or ""
    if tag == "script":
        kind = attrs.get("type") or ""
        return _formula(source.text(), "display" in kind) if kind.startswith("math/tex") else None
    if tag not in ("math", "mjx-container") and (tag not in _WRAPPERS or CLASSES.isdisjoint(classes.split())):
        return None
    if tag == "img":
        return _formula(attrs.get("alt") or "", False)
    if tag == "div" and source.css_first("p ~ p, h1, h2, h3") is not None:
        return None  # a section about mathematics, not a formula
    display = tag == "div" or "display" in classes
    math = source if tag == "math" else source.css_first("math")
    if math is not None:
        annotation = math.css_first('annotation[encoding="application/x-tex"]')
        tex = annotation.text() if annotation else math.attributes.get("alttext") or _from_mathml(math, 0)
        return _formula(tex, display or math.attributes.get("display") == "block")
    # Sphinx puts an equation's number before it, so the delimiters are searched for near the start.
    text = source.text().strip()
    start = min((at for mark in ("\\", "$$") if 0 <= (at := text.find(mark)) < 12), default=0)
    if found := _DELIMITED.fullmatch(text, start):
        return _formula(found[found.lastindex or 0], found.lastindex in (2, 3, 4))
    image = source.css_first("img[alt]")
    return _formula(image.attributes["alt"] or "", display) if image else None


def _formula(tex: str, display: bool) -> Formula | None:
    if "\n" in tex:  # on one line, a comment would swallow the rest
        tex = _COMMENT.sub(" ", tex + "\n")
    tex = " ".join(tex.split())
    if tex.startswith("{\\displaystyle ") and tex.endswith("}"):
        tex = tex.removeprefix("{\\displaystyle ")[:-1].strip()
    return Formula(tex, display) if tex else None


def _from_mathml(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    children = [child for child in node.iter() if not (child.tag or "-").startswith(("annotation", "-"))]
    if not children or depth > _MAX_DEPTH:
        return rf"\text{{{node.text()}}}" if tag == "mtext" else node.text().strip()
    parts = [_from_mathml(child, depth + 1) for child in children]
    if tag in _TEMPLATES:
        return _TEMPLATES[tag].format(*parts, "", "")
    if tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    if tag == "mfenced":
        return f"({', '.join(parts)})"
    return (" & " if tag == "mtr" else "").join(parts)
