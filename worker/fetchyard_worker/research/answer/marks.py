"""The citation marks in a model's text, told apart from indexes, lists and links."""

import re
from functools import partial

from fetchyard_worker.research.ranking.code import outside_code
from fetchyard_worker.research.ranking.plain import without_links

_LISTED = r"(?:sources?[ :#]*)?\d{1,6}"
_MARK = re.compile(
    rf"(?<! )[ ]*+(?:[\[【]\^?(?P<listed>{_LISTED}(?:\s*(?:[,;–-]|and)\s*{_LISTED})*)[\]】]"
    rf"|\((?P<named>sources?[ :#]*\d{{1,6}}(?:\s*(?:[,;]|and)\s*{_LISTED})*)\)|\[(?:n|unsupported)\])",
    re.IGNORECASE,
)
_ON_A_FENCE = re.compile(r"^([ >]*+(?:`{3,}|~{3,})) *((?:\[[\d, ]+\] ?)+)\.?$", re.MULTILINE)
_LINKED_MARK = re.compile(r"(\[\d+\])\([^)\s\[]*+\)")
# These go even from code, since a renderer may not agree with us on what is code.
_WEB_LINK = re.compile(r"(?P<image>!)?\[(?P<text>[^\[\]\n]*+)\]\(\s*+<?(?:https?:|//)[^)\[\n]*+\)", re.IGNORECASE)
# What makes a link or an image in markdown's other forms, or in HTML.
_LINKING = re.compile(r"\](?=[(:])|<(?=[A-Za-z][^<>]*[=:])")

_NUMBERS = r"\[ ?\d+(?:, ?\d+)* ?\]"
_BRACKETS = re.compile(
    rf"(?<![\w.])(?P<name>[A-Za-z_][\w.]*+(?<!\.)(?:\([^()\s]*\))?)(?:{_NUMBERS})+(?:\([^()\s#]*\))?"
    rf"|(?P<nested>\[{_NUMBERS}(?:, ?{_NUMBERS})+\])|{_NUMBERS}",
    re.ASCII,
)
_OPERATOR_BEFORE = re.compile(r"(?:= ?|\w\()$")
_OPERATOR_AFTER = re.compile(r" ?[-+*/]?=| [+*] |\.[a-z_]+\(")
_VERB_BEFORE = re.compile(r"\b(?:is|was|be|becomes|equals|gives|returns|yields|prints|defaults to|set to) $")
_GOES_ON = re.compile(r" +[\w\[]")
_CITED_LATER = re.compile(r"[^.\n]{0,300}? \[\d+[\],]")
_HIGHEST_LIKELY_SOURCE = 20


def in_one_form(answer: str, sources_text: str) -> str:
    """Each citation as `[n]`, each index and list as code, and no link.

    A link or an image that a page talked the model into writing would reach the reader's browser.
    """
    answer = _WEB_LINK.sub(_unlinked, answer)
    as_code = partial(_as_code, sources_text.replace("\\", "").replace(", ", ","))
    answer = outside_code(_ON_A_FENCE.sub(r"\1\n\2", answer), partial(_BRACKETS.sub, as_code))
    return outside_code(answer, lambda prose: _MARK.sub(_numbered, without_links(_LINKED_MARK.sub(r"\1", prose))))


def split(sentence: str) -> tuple[str, list[int]]:
    """What a sentence of prose claims, and the sources that it names."""
    named: list[int] = []

    def take(mark: re.Match[str]) -> str:
        named.extend(map(int, re.findall(r"\d+", mark["listed"] or "")))
        return ""

    def unmarked(prose: str) -> str:
        return _LINKING.sub(lambda match: {"]": "] ", "<": "‹"}[match[0]], _MARK.sub(take, prose))

    return outside_code(sentence, unmarked, within_a_block=True).strip(), named


def _unlinked(link: re.Match[str]) -> str:
    return "" if link["image"] else f"[{link['text']}]" if link["text"].isdecimal() else link["text"]


def _numbered(mark: re.Match[str]) -> str:
    listed = mark["listed"] or mark["named"] or ""
    if bounds := re.fullmatch(r"(\d)\s*[–-]\s*(\d)", listed):
        listed = " ".join(map(str, range(int(bounds[1]), int(bounds[2]) + 1)))
    marks = "".join(f"[{number}]" for number in re.findall(r"\d+", listed))
    return marks and " " * mark[0].startswith(" ") + marks


def _as_code(said: str, found: re.Match[str]) -> str:
    before, after = (
        found.string[max(found.start() - 20, 0) : found.start()],
        found.string[found.end() : found.end() + 400],
    )
    is_code = found["nested"] or _OPERATOR_BEFORE.search(before) or _OPERATOR_AFTER.match(after)
    is_code = is_code or (_is_index if found["name"] else _is_list)(found, before, after, said)
    return f"`{found[0]}`" if is_code else found[0]


def _is_index(found: re.Match[str], before: str, after: str, said: str) -> bool:
    """Some models put their mark right after a word, as in "240 seconds[1]."."""
    name = found["name"]
    is_variable = len(name) == 1 and name.islower() and not before.rstrip()[-1:].isdigit()
    has_its_own_mark = bool(_CITED_LATER.match(after))
    return is_variable or has_its_own_mark or "[0]" in found[0] or bool(re.search(rf"\b{re.escape(name)}\[", said))


def _is_list(found: re.Match[str], before: str, after: str, said: str) -> bool:
    numbers = [int(digits[:6]) for digits in re.findall(r"\d+", found[0])]
    if len(numbers) == 1:
        return bool(_VERB_BEFORE.search(before) and _CITED_LATER.match(after))
    could_cite = len(set(numbers)) == len(numbers) and all(0 < number <= _HIGHEST_LIKELY_SOURCE for number in numbers)
    is_copied = found[0].replace(" ", "") in said and _GOES_ON.match(after)
    return bool(not could_cite or is_copied or _VERB_BEFORE.search(before))
