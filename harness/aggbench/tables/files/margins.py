"""Finding a table among what people put around it: titles, notes, blank rows and totals."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from aggbench.errors import InputError
from aggbench.tables.column import unnamed
from aggbench.tables.names import folded
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import looks_like_number

Row = Sequence[str]
ROWS_TO_JUDGE_BY = 100

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_MOST_FOOTER_ROWS = 10


def filled(row: Row) -> int:
    """How many cells of a row are not blank."""
    return sum(map(bool, map(str.strip, row)))


def usual_width(rows: Sequence[Row]) -> int:
    """How many cells a row of the table fills, judged by the later rows, which are no titles."""
    widths = [width for row in rows if (width := filled(row))]
    later = sorted(widths[len(widths) // 2 :])
    return later[len(later) // 2] if later else 0


def holds_any(row: Row, names: Sequence[str]) -> bool:
    """Whether one of the names is a cell of the row."""
    return not set(map(folded, names)).isdisjoint(folded(cell.removeprefix("# ")) for cell in row)


def find_header(rows: Sequence[Row], expected: Sequence[str]) -> int:
    """The position of the header: the first full row, unless a later one has the expected names."""
    width = usual_width(rows)
    used = [position for position, row in enumerate(rows) if filled(row)]
    first = None
    for position, following in zip(used, [*used[1:], used[-1]], strict=True):
        row = rows[position]
        if first is not None and 2 * sum(map(looks_like_number, row)) >= filled(row):
            break
        above_numbers = any(map(looks_like_number, rows[following]))
        named = holds_any(row, expected)
        if row[0].startswith("# ") and not (above_numbers or named):
            continue
        # An index column has no name, so a header may be one cell short.
        short = above_numbers or not row[0].strip()
        if filled(row) >= width - short or (named and above_numbers and filled(row) > 1):
            if named or not expected:
                return position
            first = position if first is None else first
    return used[0] if first is None else first


def refuse_data_as_header(header: Row, place: str) -> None:
    """Refuse a first row of numbers, unless they are the 0, 1, ... that pandas names columns by."""
    cells = [cell.strip() for cell in header if cell.strip()]
    numbered = any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))
    if all(map(looks_like_number, cells)) and not numbered:
        raise InputError(f"{place} holds numbers, not names; add a header row above it")


def trimmed(sheet: Sheet) -> Sheet:
    """The sheet without blank rows, unnamed blank columns, repeats of the header and a footer."""
    assert isinstance(sheet.cells, pl.DataFrame)
    columns = sheet.cells.get_columns()
    nameless = [c for k, c in enumerate(columns, 1) if c.name == f"column {k}"]
    unused = {column.name for column in nameless if _blank(column).all()}
    columns = [column for column in columns if column.name not in unused]
    if not columns:
        return replace(sheet, lines=sheet.lines[:0])
    frame = pl.DataFrame(columns) if unused else sheet.cells
    blank = pl.repeat(True, len(frame), eager=True)
    repeated = blank.clone()
    for column in sorted(columns, key=lambda column: column.dtype == pl.String):
        if not (blank.any() or repeated.any()):
            break
        blank &= _blank(column)
        if column.dtype != pl.String:
            repeated &= False
        elif not column.name.startswith("column "):
            repeated &= unnamed(column).str.strip_chars().eq_missing(column.name)
    # Labels can spell out a header by chance, but not in a table that also holds numbers.
    if repeated.any() and not any(map(looks_like_number, map(str, frame.row(0)))):
        repeated &= False
    if all(looks_like_number(name) or name.startswith("column ") for name in frame.columns):
        repeated &= False
    if (dropped := blank | repeated).any():
        frame, sheet = (
            frame.filter(~dropped),
            replace(sheet, lines=sheet.lines[~dropped.to_numpy()]),
        )
    end = len(frame)
    while end > max(1, len(frame) - _MOST_FOOTER_ROWS) and _is_footer(frame, end - 1):
        end -= 1
    if end < len(frame):
        sheet = sheet.noting(f"Left out as a footer: from {sheet.place(end)} on.")
    return replace(sheet, cells=frame.head(end), lines=sheet.lines[:end])


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return unnamed(column).is_null()
    return unnamed(column).str.strip_chars().fill_null("") == ""


def _is_footer(frame: pl.DataFrame, row: int) -> bool:
    last = frame.row(row)
    first, *others = [cell for cell in last if cell is not None and str(cell).strip()]
    if not isinstance(first, str) or looks_like_number(first):
        return False
    # A sentence on its own is a note; a date or an id on its own is a row that is yet to be filled.
    words = [word for word in first.split() if not any(map(str.isdigit, word))]
    rule = len(first) > 2 and not any(map(str.isalnum, first))
    note = not others and (rule or (frame.width > 1 and len(words) > 1))
    if not (note or folded(first).rstrip(":") in _TOTALS):
        return False
    return bool((frame.to_series(last.index(first)) == first).sum() == 1)
