"""Table rows in words. A model, like a reader of one row, needs each value beside its column's name."""

import re

from fetchyard.text.passages import HEADING_SEPARATOR

_ROW = re.compile(r"^[ >]*(\|.*)\n?", re.MULTILINE)
_RULE = re.compile(r"\n[ >]*\|[-:| ]*-[-:| ]*(?=\n|$)")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def is_header(text: str, row_end: int) -> bool:
    return bool(_RULE.match(text, row_end))


def labelled_row(text: str, start: int, heading: str) -> str:
    """The row at `start`. Where the passage lacks the top of its table, its heading ends with the columns' names."""
    rules = list(_RULE.finditer(text, 0, start))
    header = text[: rules[-1].start()].rpartition("\n")[2] if rules else heading.rpartition(HEADING_SEPARATOR)[2]
    names, cells = _cells(header), _cells(text[start:].partition("\n")[0])
    if len(names) != len(cells) or len(cells) < 2:
        names = [""] * len(cells)
    said = (f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell)
    return "; ".join(part.removesuffix(".") for part in said) + "."


def with_labelled_rows(text: str, heading: str) -> str:
    def in_words(row: re.Match[str]) -> str:
        if is_header(text, row.end(1)) or not any(map(str.isalnum, row[1])):
            return ""
        return labelled_row(text, row.start(1), heading) + "\n"

    return _ROW.sub(in_words, text)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_EDGE.split(row.strip(" >").removeprefix("|").removesuffix("|"))]
