"""Tables as grids, with every span resolved."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy

from fetchyard_worker.extract.tree import HEADINGS, Node

_MAX_COLUMNS = 200
# Spans and padding may multiply a table's cells and text by about this much, and no more.
_MAX_GROWTH = 12
_CELL_COST = 5
_LONG_CELL_CHARS = 300
_CELL_ROLES = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}

Grid = list[list[Node | None]]


def pipe_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def pipe_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join([pipe_row(header), "|" + " --- |" * len(header), *map(pipe_row, rows)])


def is_data(table: Node) -> bool:
    """Whether the table relates values, and does not just arrange the page."""
    if table.get("role") in ("presentation", "none"):
        return False
    rows = [_cells(row) for row, _ in _rows(table)]
    wide = [cells for cells in rows if len(cells) > 1]
    if len(rows) == 1 and wide and table.size > 2 * _LONG_CELL_CHARS:
        # A lone long row is a note beside its label, or else a page beside its menu.
        return table.size < 5 * _LONG_CELL_CHARS and not wide[0][0].linked and not _needs_blocks(wide[0])
    if len(rows) < 6 and any(_is_page_beside_menu(cells, table) for cells in wide):
        return False
    return any(not _needs_blocks(cells) for cells in wide)


def _is_page_beside_menu(cells: list[Node], table: Node) -> bool:
    if max(cell.size - cell.linked for cell in cells) < max(_LONG_CELL_CHARS, 0.6 * table.size):
        return False
    return any(map(is_menu, cells)) and not table.holds(("th",))


def is_menu(cell: Node) -> bool:
    return cell.linked > 0.7 * cell.size and sum(node.tag == "a" for node in cell.walk(inline=True)) > 2


def from_roles(node: Node) -> Node | None:
    """The table that ARIA roles make of other elements, unless it would leave some of their text out."""
    table = Node("table")
    table.size, table.leaf = node.size, False
    pending = node.elements()[::-1]
    while pending:
        part = pending.pop()
        if part.get("role") != "row":
            if part.leaf and part.size:
                return None
            pending += part.elements()[::-1]
            continue
        row = Node("tr")
        row.leaf = False
        for source in part.children:
            if not isinstance(source, str) and source.get("role") in _CELL_ROLES:
                cell = copy(source)
                cell.tag, cell.attrs = _CELL_ROLES[source.get("role")], {"colspan": source.get("aria-colspan")}
                row.children.append(cell)
            elif source.strip() if isinstance(source, str) else source.size:
                return None
        table.children.append(row)
    return table


def write(
    table: Node, as_line: Callable[[Node, bool], str], as_blocks: Callable[[Node], list[str]]
) -> list[str] | None:
    """The table's blocks of markdown, or None if it is to be read as a run of blocks.

    A pipe table cannot hold a code block or another table. A row with one interrupts the table and is written in
    full, each cell under its column's heading.
    """
    rows = [(cells, in_head) for row, in_head in _rows(table) if (cells := _cells(row))]
    grid = _grid([cells for cells, _ in rows]) if is_data(table) else None
    if grid is None:
        return None
    heavy = [_needs_blocks(cells) for cells, _ in rows]
    head = _header_rows(rows, heavy)
    lines = {
        cell: as_line(cell, index < head) for index, (cells, _) in enumerate(rows) if not heavy[index] for cell in cells
    }
    columns = [
        column
        for column in range(len(grid[0]))
        if any((cell := row[column]) and lines.get(cell, True) for row in grid)  # a column of spacers says nothing
    ]
    if len(columns) == 1 and not head:
        return None
    grid = [[row[column] for column in columns] for row in grid]
    header = [
        " / ".join(dict.fromkeys(lines[cell] for cell in column[:head] if cell and lines[cell]))
        for column in zip(*grid, strict=True)
    ]
    if sum(map(len, header)) * sum(heavy) > _MAX_GROWTH * table.size + 50_000:
        return None  # the header would be repeated out of all proportion
    blocks = [block for child in table.elements() if child.tag == "caption" for block in as_blocks(child)]
    pending: list[list[str]] = []
    header_due = any(header)
    for index in range(head, len(rows)):
        row = grid[index]
        if heavy[index]:
            if pending or header_due:
                blocks.append(pipe_table(header, pending))
            pending, header_due = [], False
            labels = dict(zip(row, header, strict=True)) if len(rows[index][0]) > 1 else {}
            for cell in rows[index][0]:
                content = as_blocks(cell)
                blocks += [f"**{labels[cell]}:**", *content] if labels.get(cell) and content else content
        elif any(texts := _row_texts(row, lines, as_line)):
            pending.append(texts)
    if pending or header_due:
        blocks.append(pipe_table(header, pending))
    return blocks


def _row_texts(row: list[Node | None], lines: dict[Node, str], as_line: Callable[[Node, bool], str]) -> list[str]:
    texts = ["" if cell is None else lines[cell] if cell in lines else as_line(cell, False) for cell in row]
    if row and all(cell is row[0] for cell in row):
        return [texts[0]] + [""] * (len(row) - 1)  # a band across the table is a heading, not a value
    return texts


def _rows(table: Node) -> Iterator[tuple[Node, bool]]:
    """Each row, and whether it is in the <thead>."""
    for child in table.elements():
        for row in [child] if child.tag == "tr" else child.elements():
            if row.tag == "tr":
                yield row, child.tag == "thead"


def _cells(row: Node) -> list[Node]:
    return [cell for cell in row.elements() if cell.tag in ("td", "th")]


def _needs_blocks(cells: list[Node]) -> bool:
    """Whether the row holds code, a table or a section of the page. A small heading in a short cell is just a label."""
    for cell in cells:
        if not cell.leaf:
            is_section = cell.size > _LONG_CELL_CHARS or len(cells) == 1
            headings = HEADINGS if is_section else ("h1", "h2") if cell.tag == "td" else ()
            if cell.holds(("pre", "table", *headings)):
                return True
    return False


def _header_rows(rows: list[tuple[list[Node], bool]], heavy: list[bool]) -> int:
    """How many rows at the top name the columns. Several count only where spans group them."""
    count = 0
    for (cells, in_head), is_heavy in zip(rows, heavy, strict=True):
        named = all(cell.tag == "th" or not cell.size or (count == 0 and _is_bold(cell)) for cell in cells)
        if is_heavy or not (in_head or (named and any(cell.size for cell in cells))):
            break
        count += 1
        if all(_span(cell, "colspan") == 1 and _span(cell, "rowspan") == 1 for cell in cells):
            break
    return count


def _is_bold(cell: Node) -> bool:
    return any(node.tag in ("b", "strong") and node.size == cell.size for node in cell.walk(inline=True))


def _span(cell: Node, attribute: str) -> int:
    value = cell.get(attribute).strip()
    if not value.isdecimal() or len(value) > 6:
        return 1
    return int(value) or (1_000_000 if attribute == "rowspan" else 1)


def _grid(rows: list[list[Node]]) -> Grid | None:
    """The cell that covers each position, or None if the grid would be out of proportion to the markup."""
    budget = 50_000 + _MAX_GROWTH * sum(cell.size + _CELL_COST for cells in rows for cell in cells)
    placed: list[dict[int, Node]] = [{} for _ in rows]
    starts = set()
    for index, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in placed[index]:
                column += 1
            starts.add(column)
            width = min(_span(cell, "colspan"), _MAX_COLUMNS)
            covered = placed[index : index + _span(cell, "rowspan")]
            budget -= len(covered) * width * (_CELL_COST + (cell.size if len(cells) > 1 else cell.size // width))
            if budget < 0:
                return None
            for row in covered:
                row.update(dict.fromkeys(range(column, column + width), cell))
            column += width
    # A column in which no cell starts exists only because a span was written too wide.
    columns = sorted(starts)
    return (
        None
        if len(columns) * len(rows) * _CELL_COST > 4 * budget
        else [[row.get(column) for column in columns] for row in placed]
    )
