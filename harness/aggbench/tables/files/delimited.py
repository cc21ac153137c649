"""CSV and its kin. Polars reads what is regular; the csv module reads, or places, the rest."""

import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from aggbench import limits
from aggbench.arrays import Integers
from aggbench.errors import InputError
from aggbench.tables.files.layout import Layout, find_layout, split_rows
from aggbench.tables.files.margins import filled, trimmed
from aggbench.tables.names import match
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import MISSING, Spelling, decimal_mark

_CELLS_AT_ONCE = 1 << 20
_CELLS_TO_JUDGE_BY = 2000
_BYTES_TO_JUDGE_BY = 1 << 20


def read_delimited(
    text: bytes, source: str, options: TableOptions, expected: Sequence[str]
) -> Sheet:
    """The cells of a text table. Columns of plain numbers come as floats, all others as text."""
    # Polars ends a line at LF or CR LF, but not at a CR alone.
    if b"\r" in text[:_BYTES_TO_JUDGE_BY].replace(b"\r\n", b"")[:-1]:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    layout = find_layout(text, source, expected)
    if len(text) > limits.CELLS:  # A smaller file cannot have too many cells.
        limits.check_shape(text.count(b"\n") - layout.header_end, 1, len(layout.names) - 1)
    sample = [cell for row in layout.sample for cell in row][:_CELLS_TO_JUDGE_BY]
    mark = options.decimal or decimal_mark(pl.Series(sample, dtype=pl.String), layout.separator)
    frame, lines = _read_regular(text, layout, mark, options) or _read_rows(text, layout, source)
    limits.check_file(source, rows=len(frame))
    if mark is None and (texts := [column for column in frame if column.dtype == pl.String]):
        mark = decimal_mark(pl.concat(texts), layout.separator)
    return trimmed(Sheet(source, frame, lines, "line", Spelling(mark)))


def _read_regular(
    text: bytes, layout: Layout, mark: str | None, options: TableOptions
) -> tuple[pl.DataFrame, Integers] | None:
    quoted = b'"' in text
    if layout.separator == " " or (quoted and f'{layout.separator} "'.encode() in text):
        return None
    as_text: dict[str, type[pl.DataType]] = dict.fromkeys(layout.names, pl.String)
    # Polars would take 1.234 for a decimal even beside decimal commas.
    typed = mark != "," or (layout.separator != "," and b"." not in text)
    numeric, missing = _plain_columns(layout, mark, options) if typed else ([], None)
    for floats in (numeric, []) if numeric else ([],):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                text,
                has_header=False,
                skip_lines=layout.header_end,
                separator=layout.separator,
                schema=as_text | dict.fromkeys(floats, pl.Float64),
                null_values=dict.fromkeys(floats, missing) if floats and missing else None,
                decimal_comma=bool(floats) and mark == ",",
                missing_columns="insert",
            )
            # A row of NA is a row, but once it is null it cannot be told from a blank line.
            if (
                floats
                and missing
                and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
            ):
                continue
            return frame, _line_numbers(frame, layout.header_end, quoted)
    return None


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
            breaks = column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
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
