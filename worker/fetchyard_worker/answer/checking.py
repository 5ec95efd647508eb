"""Checks each sentence that a model wrote against the passages, and mends or marks its citations."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fetchyard.terms import STOP_WORDS, terms_of
from fetchyard_worker.answer.sentences import Sentence, sentences
from fetchyard_worker.answer.support import Evidence, Judge, is_negated, numbers_agree
from fetchyard_worker.ranking.plain import without_links
from fetchyard_worker.ranking.reranker import Report

UNSUPPORTED = "[unsupported]"
_LISTED = r"(?:sources?[ :#]*)?\d{1,6}"
_CODE = r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)"
_MARK = re.compile(
    rf"{_CODE}|(?<! )[ ]*+(?:[\[【]\^?(?P<listed>{_LISTED}(?:\s*(?:[,;–-]|and)\s*{_LISTED})*)[\]】]"
    rf"|\((?P<named>sources?[ :#]*\d{{1,6}}(?:\s*(?:[,;]|and)\s*{_LISTED})*)\)|\[(?:n|unsupported)\])",
    re.IGNORECASE | re.DOTALL,
)
_SUBSCRIPT = re.compile(rf"{_CODE}|(?<![\w.])[A-Za-z_][\w.]*+(?<!\.)\[\d+\]", re.ASCII | re.DOTALL)
# What makes a link or an image in markdown's other forms, or in HTML.
_LINKING = re.compile(rf"{_CODE}|\](?=[(:])|<(?=[A-Za-z][^<>]*[=:])", re.DOTALL)
_CODE_TOKEN = re.compile(r"\d+(?:\.\d+)+|\w+|\S", re.ASCII)
_FINAL_STOP = re.compile(r" ?((?<![.!?:。！？])[.!?:。！？]*+)\Z")
_FRAMING = """according answer based below brief command conclusion detail example follow here include information key
    main need note option overview point provided run say short source step summary use way"""
_FRAMING_TERMS = frozenset(terms_of(" ".join((_FRAMING, *STOP_WORDS)), english=True).split())
_MOST_CHECKED, _LONGEST_LEAD_IN, _LABEL_BYTES = 60, 60, 20


class Checked(NamedTuple):
    answer: str
    cited: set[int]
    unsupported: list[str]


def check(answer: str, sources: Sequence[Evidence], judge: Judge, report: Report) -> Checked:
    """Sources are numbered from 1. In the result, every mark names a source that supports its sentence."""
    said = " ".join(f"{source.setting} {source.text}" for source in sources)
    known = _FRAMING_TERMS.union(terms_of(said, english=True).split())
    # The `[0]` of a source's `argv[0]` is no citation.
    answer = _SUBSCRIPT.sub(lambda name: f"`{name[0]}`" if not name["code"] and name[0] in said else name[0], answer)
    # A link or an image that a page talked the model into writing would reach the reader's browser.
    answer = _MARK.sub(_one_form, without_links(re.sub(r"(\[\d+\])\([^)\s]*\)", r"\1", answer)))
    pieces, cited, unsupported, position = [], set(), [], 0
    for count, sentence in enumerate(sentences(answer)):
        text = answer[sentence.start : sentence.end]
        claim = _MARK.sub(lambda match: match["code"] or "", text).strip()
        if sentence.kind != "code":
            claim = _LINKING.sub(lambda match: match["code"] or {"]": "] ", "<": "‹"}[match[0]], claim)
        pieces.append(answer[position : sentence.start])
        position = sentence.end
        if _claims_nothing(claim, sentence, known):
            pieces.append(claim if any(map(str.isalnum, claim)) else "")
            continue
        named = [int(number) for match in _MARK.finditer(text) for number in re.findall(r"\d+", match["listed"] or "")]
        numbers = _supporting(claim, sentence, named, sources, judge, report) if count < _MOST_CHECKED else []
        if count >= _MOST_CHECKED:
            report.warn(f"Only the first {_MOST_CHECKED} sentences were checked; the rest count as unsupported.")
        cited.update(numbers)
        if not numbers:
            unsupported.append(claim)
        pieces.append(_marked(claim, sentence, "".join(f"[{number}]" for number in numbers) or UNSUPPORTED))
    return Checked("".join((*pieces, answer[position:])).strip(), cited, unsupported)


def _one_form(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"]
    listed = match["listed"] or match["named"] or ""
    if bounds := re.fullmatch(r"(\d)\s*[–-]\s*(\d)", listed):
        listed = " ".join(map(str, range(int(bounds[1]), int(bounds[2]) + 1)))
    marks = "".join(f"[{number}]" for number in re.findall(r"\d+", listed))
    return marks and " " * match[0].startswith(" ") + marks


def _claims_nothing(claim: str, sentence: Sentence, known: frozenset[str]) -> bool:
    """A heading or a lead-in goes unchecked only if it is a mere label, or brings no word of its own."""
    if not any(map(str.isalnum, claim)):
        return True
    leads_in = sentence.kind == "heading" or claim.rstrip("*").endswith((":", "："))
    if not leads_in or len(claim) > _LONGEST_LEAD_IN or is_negated(claim) or not numbers_agree(claim, ""):
        return False
    is_label = len(claim.strip("#*:： ").encode(errors="replace")) <= _LABEL_BYTES
    return is_label or known.issuperset(terms_of(claim, english=True).split())


def _supporting(
    claim: str, sentence: Sentence, named: list[int], sources: Sequence[Evidence], judge: Judge, report: Report
) -> list[int]:
    numbered = dict(enumerate(sources, 1))
    named = [number for number in dict.fromkeys(named) if number in numbered]
    others = [number for number in numbered if number not in named]

    def supports(*numbers: int) -> bool:
        if sentence.kind == "code":
            return any(_holds_code(numbered[number].text, claim) for number in numbers)
        return judge.supports(claim, [numbered[number] for number in numbers], report)

    if alone := [number for number in named if supports(number)]:
        return alone
    if len(named) > 1 and supports(*named):
        return named
    return next(([number] for number in others if supports(number)), [])


def _holds_code(source: str, fenced: str) -> bool:
    """An entailment model cannot judge code, so each line must stand in the source."""
    lines = (_tokens(line) for line in fenced.splitlines() if not line.strip().startswith(("```", "~~~")))
    source = _tokens(source)
    return all(line in source for line in lines if line.strip())


def _tokens(code: str) -> str:
    """Each between spaces, so that `size = 24` is not found in `size = 240`."""
    return f" {' '.join(_CODE_TOKEN.findall(' '.join(code.split())))} "


def _marked(claim: str, sentence: Sentence, marks: str) -> str:
    if sentence.kind == "code":
        return f"{claim}\n{marks}"
    if sentence.kind == "row":
        return f"{claim.removesuffix('|').rstrip()} {marks} |"
    return _FINAL_STOP.sub(lambda stop: f" {marks}{stop[1]}", claim, count=1)
