"""Code in markdown: kept as it is while the prose around it changes, and fenced again where a passage cuts it."""

import re
from collections.abc import Callable

from fetchyard.text.passages import blocks

FENCE = re.compile(r"`{3,}|~{3,}")
_INLINE = re.compile(r"(?<![`\\])(`++).+?(?<!`)\1(?!`)")
# A pattern for each, since a search for a literal start is many times as fast.
_FROM_A_FENCE = (re.compile("```.*"), re.compile("~~~.*"))
_MASK = re.compile("\0(\\d+)\0")


def outside_code(markdown: str, change: Callable[[str], str], *, within_a_block: bool = False) -> str:
    """Applies `change` while each fenced block and each span of code is hidden from it.

    `within_a_block` is for a piece of a paragraph, where no fence can open.
    """
    hidden: list[str] = []

    def mask(code: str) -> str:
        hidden.append(code)
        return f"\0{len(hidden) - 1}\0"

    markdown, pieces, position = markdown.replace("\0", ""), [], 0
    for block in () if within_a_block else blocks(markdown):
        if block.kind == "code":
            pieces += [markdown[position : block.start], mask(markdown[block.start : block.end])]
            position = block.end
    masked = _INLINE.sub(lambda span: mask(span[0]), "".join((*pieces, markdown[position:])))
    return _MASK.sub(lambda number: hidden[int(number[1])], change(masked))


def reopening(markdown: str, start: int) -> str:
    """What must go before `markdown[start:]` where that begins inside a fenced block: its fence and the indent."""
    if not (opening := _open_fence(markdown, start)):
        return ""
    before = markdown[markdown.rfind("\n", 0, start) + 1 : start]
    return opening + "\n" + ("" if before.strip(" >\t") else before)


def closed(markdown: str) -> str:
    """With a closing fence, if it ends inside a fenced block."""
    opening = _open_fence(markdown, len(markdown))
    return f"{markdown}\n{opening[: fence.end()]}" if (fence := FENCE.search(opening)) else markdown


def _open_fence(markdown: str, position: int) -> str:
    """The first line of the block that is open at `position`, with spaces for its bullet. Only fences are parsed."""
    found = (match for pattern in _FROM_A_FENCE for match in pattern.finditer(markdown, 0, position))
    spans = sorted({(markdown.rfind("\n", 0, match.start()) + 1, match.end()) for match in found})
    lines = "\n".join((*(markdown[start:end] for start, end in spans), "text"))
    *_, last = blocks(lines)
    if last.kind != "code" or not (fence := FENCE.search(last.first_line)):
        return ""
    return lines[last.start - last.indent : last.start] + " " * fence.start() + last.first_line[fence.start() :][:80]
