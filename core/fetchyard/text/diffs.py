"""The unified diff of two texts. The matching of `difflib` takes minutes on a long page with many changes."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

from rapidfuzz.distance import Levenshtein


def unified(old: str, new: str, old_name: str, new_name: str) -> str:
    before, after = old.split("\n"), new.split("\n")
    hunks = list(_hunks(before, after))
    return "\n".join([f"--- {old_name}", f"+++ {new_name}", *hunks]) if hunks else ""


class _Matcher(SequenceMatcher[str]):
    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for old, new in _kept_lines(self._before, self._after):
            if blocks and (last := blocks[-1]).a + last.size == old and last.b + last.size == new:
                blocks[-1] = last._replace(size=last.size + 1)
            else:
                blocks.append(Match(old, new, 1))
        return [*blocks, Match(len(self._before), len(self._after), 0)]


def _kept_lines(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Lines that only one text has are set aside first, as in Git, so that only moved lines cost a search."""
    shared = set(before) & set(after)
    numbers = {line: number for number, line in enumerate(before) if line in shared}
    old, new = ([place for place, line in enumerate(lines) if line in shared] for lines in (before, after))
    edits = Levenshtein.editops(
        [numbers[before[place]] for place in old], [numbers[after[place]] for place in new], score_hint=1
    )
    for block in edits.as_matching_blocks():
        yield from zip(old[block.a : block.a + block.size], new[block.b : block.b + block.size], strict=True)


def _hunks(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    for group in _Matcher(before, after).get_grouped_opcodes():
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
        for action, old_start, old_end, new_start, new_end in group:
            yield from ((" " if action == "equal" else "-") + line for line in before[old_start:old_end])
            if action != "equal":
                yield from ("+" + line for line in after[new_start:new_end])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + 1},{end - start}"
