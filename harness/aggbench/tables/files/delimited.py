"""CSV and its kin. Polars reads what is regular; the csv module reads, or places, the rest."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from aggbench import limits
from aggbench.arrays import Integers
from aggbench.errors import InputError
from aggbench.tables.column import unnamed
from aggbench.tables.files.layout import Layout, find_layout, split_rows
from aggbench.tables.files.margins import filled, trimmed
from aggbench.tables.names import match
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import (
    MISSING,
    Spelling,
    decimal_mark,
    looks_like_number,
    plain_numbers,
)

_CELLS_AT_ONCE = 1 << 20
_CELLS_TO_JUDGE_BY = 2000
_BYTES_TO_JUDGE_BY = 1 << 20
_LONE_CR = re.compile(rb"\r[^\n]")


def read_delimited(
    text: bytes, source: str, options: TableOptions, expected: Sequence[str]
) -> Sheet:
    """The cells of a text table. Columns of plain numbers come as floats, all others as text."""
    # Polars ends a line at LF or CR LF, but not at a CR alone.
    if b"\r" in (start := text[:_BYTES_TO_JUDGE_BY]) and _LONE_CR.search(start):
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    layout = find_layout(text, source, expected)
    if len(text) > limits.CELLS:  # A smaller file cannot have too many cells.
        limits.check_shape(text.count(b"\n") - layout.header_end, 1, len(layout.names) - 1)
    sample = [cell for row in layout.sample for cell in row][:_CELLS_TO_JUDGE_BY]
    mark = options.decimal or decimal_mark(pl.Series(sample, dtype=pl.String), layout.separator)
    frame, lines = _read_regular(text, layout, mark, options) or _read_rows(text, layout, source)
    limits.check_file(source, rows=len(frame))
    if mark is None and (
        texts := [unnamed(column) for column in frame if column.dtype == pl.String]
    ):
        mark = decimal_mark(pl.concat(texts), layout.separator)
    return trimmed(Sheet(source, frame, lines, "line", Spelling(mark)))


def _read_regular(
    text: bytes, layout: Layout, mark: str | None, options: TableOptions
) -> tuple[pl.DataFrame, Integers] | None:
    if layout.separator == " ":
        spaced = _single_spaced(text)
        if len(spaced) < len(text) and b'"' in text:  # Those spaces may be a cell's own.
            return None
        text = spaced
    numeric, missing = _plain_columns(layout, mark, options)
    # Polars would take 1.234 for a decimal even beside decimal commas.
    typed = numeric and (mark != "," or (layout.separator != "," and b"." not in text))
    frame = _parsed(text, layout, numeric, missing, mark) if typed else None
    # A row of NA is a row, but once it is null it cannot be told from a blank line.
    if frame is None or (
        missing and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    ):
        if (frame := _parsed(text, layout, [], None, None)) is None:
            return None
        frame = frame if mark is None else _with_plain_numbers(frame, numeric, mark)
    quoted = pl.String in frame.dtypes and b'"' in text
    if quoted and f'{layout.separator} "'.encode() in text:
        return None
    return frame, _line_numbers(frame, layout.header_end, quoted)


def _single_spaced(text: bytes) -> bytes:
    """The text without the spaces that pad its columns."""
    codes = np.frombuffer(text, np.uint8)
    space = codes == ord(" ")
    if (padding := space[1:] & (space[:-1] | (codes[:-1] == ord("\n")))).any():
        codes = codes[np.append(True, ~padding)]
    if (padding := (codes[:-1] == ord(" ")) & np.isin(codes[1:], list(b"\r\n"), kind="sort")).any():
        codes = codes[np.append(~padding, True)]
    return text if len(codes) == len(text) else codes.tobytes()


def _parsed(
    text: bytes, layout: Layout, floats: Sequence[str], missing: str | None, mark: str | None
) -> pl.DataFrame | None:
    try:
        return pl.read_csv(
            text,
            has_header=False,
            skip_lines=layout.header_end,
            separator=layout.separator,
            schema=dict.fromkeys(layout.names, pl.String) | dict.fromkeys(floats, pl.Float64),
            null_values=dict.fromkeys(floats, missing) if missing else None,
            decimal_comma=mark == ",",
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None


def _with_plain_numbers(frame: pl.DataFrame, names: Sequence[str], mark: str) -> pl.DataFrame:
    """Those of the columns that hold only plain numbers, as floats. A note spoils just its own."""
    # A repeat of the header must stay text to be known again.
    places = [frame.get_column_index(name) for name in names if not looks_like_number(name)]
    numbers = frame.select(plain_numbers(pl.nth(places), mark))
    return frame.with_columns(
        column
        for column in numbers
        if column.null_count() == frame.get_column(column.name).null_count()
    )


def _plain_columns(
    layout: Layout, mark: str | None, options: TableOptions
) -> tuple[list[str], str | None]:
    """The columns that start with plain numbers, and their usual word for a missing one."""
    keys = {match(name, layout.names) for name in options.key_columns()}
    names, words = [], Counter[str]()
    for name, cells in zip(layout.names, zip_longest(*layout.sample, fillvalue=""), strict=False):
        if name not in keys and (found := _missing_words(cells, mark)) is not None:
            names.append(name)
            words.update(found)
    return names if len(layout.names) > 1 else [], max(words, key=words.__getitem__, default=None)


def _missing_words(cells: Sequence[str], mark: str | None) -> list[str] | None:
    """The words for a missing value among plain numbers; None if there is anything else."""
    words = []
    for cell in cells:
        if mark is None and "." in cell:
            return None
        try:
            float(cell.replace(",", ".") if mark == "," else cell or "0")
        except ValueError:
            if cell.lower() not in MISSING:
                return None
            words += [cell] * bool(cell)
    return words


def _line_numbers(frame: pl.DataFrame, header_end: int, quoted: bool) -> Integers:
    lines = np.arange(header_end + 1, header_end + 1 + len(frame))
    for column in frame if quoted else ():
        if column.dtype == pl.String:
            breaks = unnamed(column).str.count_matches("\n", literal=True).fill_null(0).to_numpy()
            lines[1:] += np.cumsum(breaks[:-1], dtype=np.int64)
    return lines


def _read_rows(text: bytes, layout: Layout, source: str) -> tuple[pl.DataFrame, Integers]:
    width, schema = len(layout.names), dict.fromkeys(layout.names, pl.String)
    rows = (
        row for row in split_rows(text.decode(), layout.separator) if row[0] > layout.header_end
    )
    parts, starts = [pl.DataFrame(schema=schema)], [layout.header_end + 1]
    try:
        while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
            for end, row in batch:
                if filled(row[width:]):
                    raise InputError(
                        f"line {starts[-1]} of {source} has {len(row)} cells, but the header has "
                        f"{width}; put a cell that holds {layout.separator!r} in quotes"
                    )
                if end > starts[-1] and sum(cell.count(layout.separator) for cell in row) >= width:
                    raise csv.Error
                row[:] = row[:width] + [""] * (width - len(row))
                starts.append(end + 1)
            parts.append(pl.DataFrame([row for _, row in batch], schema=schema, orient="row"))
    except csv.Error:
        raise InputError(
            f"a quote that opens at or after line {starts[-1]} of {source} is not closed; close it"
        ) from None
    return pl.concat(parts), np.array(starts[:-1], dtype=np.int64)
