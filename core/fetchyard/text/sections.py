"""Finds the part of a page that a heading, a defined term or a URL's anchor names."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from fetchyard.text.passages import Block, blocks, label
from fetchyard.text.windows import outline

_WORD = re.compile(r"[^\W_]+")
_SECTION_NUMBER = re.compile(r"^(?:[A-Z]\.)?\d[\d.]* ")
_GITHUB_PREFIX = "user-content-"
_LONGEST_LINK_TEXT = 200


class Section(NamedTuple):
    title: str
    start: int
    end: int
    is_term: bool = False
    guessed: bool = False
    """It was found by an anchor's words, not by its place in the page."""


def named(markdown: str, name: str, offset: int = 0) -> Section | None:
    """The heading or term called `name`, or else one that holds it. `offset` chooses among several."""
    wanted = _comparable(name.strip().lstrip("#"))
    if not wanted:
        return None
    headings, terms = _headings(markdown), _terms(markdown)
    as_a_word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
    found = (
        [each for each in headings if _comparable(each.title) == wanted]
        # Options such as -v and -V differ only in case.
        or [each for each in terms if label(name).removesuffix("()") in _names(each.title)]
        or [each for each in terms if wanted.removesuffix("()") in _names(_comparable(each.title))]
        or [each for each in headings if wanted in _comparable(each.title)]
        or [each for each in terms if as_a_word.search(_comparable(each.title).partition("(")[0])]
    )
    return next((each for each in found if each.end > offset), found[-1] if found else None)


def anchored(markdown: str, anchor: str, anchors: Mapping[str, int], url: str) -> Section | None:
    """`anchors` gives the offset of each id that extraction saw. Other anchors are looked for by their words."""
    for name in (anchor, unquote(anchor), _GITHUB_PREFIX + unquote(anchor)):
        if name in anchors and (section := _starting_at(markdown, anchors[name])):
            return section
    words, sections = _WORD.findall(unquote(anchor).casefold()), [*_headings(markdown), *_terms(markdown)]
    by_letters = {letters: each for each in reversed(sections) for letters in _spellings(each) if letters}
    # Generators put a prefix before a name, as in GUC-WORK-MEM. Where ids are known, such an anchor is simply wrong.
    endings = ["".join(words[at:]) for at in range(0 if anchors else 1, 0 if anchors else len(words))]
    for letters in ("".join(words), *map(_letters, _link_texts(markdown, f"{url}#{anchor}")), *endings):
        if letters in by_letters:
            return by_letters[letters]._replace(guessed=True)
    return None


def _headings(markdown: str) -> list[Section]:
    return [Section(heading.title, heading.start, heading.end) for heading in outline(markdown)]


def _terms(markdown: str) -> list[Section]:
    """Each with its definition, which is what is indented under it. A term without one shares what follows it."""
    terms: list[Section] = []
    unclosed: list[tuple[int, int]] = []
    previous: Block | None = None
    for block in blocks(markdown):
        shares = previous is not None and _is_bare_term(previous) and block.kind != "heading"
        while unclosed and unclosed[-1][0] >= block.indent + shares:
            _, index = unclosed.pop()
            terms[index] = terms[index]._replace(end=block.start - block.indent)
        if block.kind == "term":
            unclosed.append((block.indent, len(terms)))
            terms.append(Section(label(block.first_line[2:]), block.start, len(markdown), is_term=True))
        previous = block
    return terms


def _is_bare_term(block: Block) -> bool:
    return block.kind == "term" and block.end - block.start == len(block.first_line)


def _starting_at(markdown: str, offset: int) -> Section | None:
    """What is neither a heading nor a term runs to the next heading. An id at the very top is the whole page's."""
    if offset >= len(markdown):
        return None
    if not offset:
        return Section("", 0, len(markdown))
    line_start, headings = markdown.rfind("\n", 0, offset) + 1, _headings(markdown)
    end = next((each.start for each in headings if each.start > offset), len(markdown))
    on_the_line = (each for each in (*headings, *_terms(markdown)) if line_start <= each.start <= offset)
    return next(on_the_line, Section("", line_start, end))


def _names(term: str) -> set[str]:
    """What a term goes by: `class os.PathLike(x)` also by os.PathLike and PathLike, `-v, --verbose` by either."""
    head = term.partition("(")[0].strip()
    options = re.findall(r"(?<![\w-])--?\w[\w-]*", head) if head.startswith("-") else []
    last = head.rpartition(" ")[2] if "(" in term or "." in head else head
    return {term, head, *(options or (last, last.rpartition(".")[2]))}


def _spellings(section: Section) -> Iterator[str]:
    names = _names(section.title) if section.is_term else (section.title, _SECTION_NUMBER.sub("", section.title))
    return map(_letters, names)


def _link_texts(markdown: str, target: str) -> Iterator[str]:
    """A page's own link to an anchor mostly repeats the heading there."""
    if (end := markdown.find(f"]({target})")) >= 0:
        yield markdown[max(end - _LONGEST_LINK_TEXT, 0) : end].rpartition("[")[2]


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.casefold()))


def _comparable(title: str) -> str:
    return " ".join(label(title).casefold().split())
