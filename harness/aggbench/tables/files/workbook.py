"""Excel and OpenDocument workbooks."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from aggbench.errors import InputError, listing, unknown
from aggbench.tables.column import unnamed
from aggbench.tables.files.margins import (
    ROWS_TO_JUDGE_BY,
    find_header,
    holds_any,
    refuse_data_as_header,
    trimmed,
    usual_width,
)
from aggbench.tables.messages import damaged
from aggbench.tables.names import column_names, match
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import Spelling, decimal_mark

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_workbook(path: Path, options: TableOptions, expected: Sequence[str]) -> Sheet:
    """The sheet that `--sheet` names, else the only one that has the expected columns."""
    import fastexcel

    # It warns of every empty column.
    logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
    try:
        book = fastexcel.read_excel(path.read_bytes())
        title, rows = _choose(book, path.name, options.sheet, expected)
        source = path.name if len(book.sheet_names) == 1 else f"{path.name}, sheet {title!r}"
        header = find_header(rows, expected)
        refuse_data_as_header(rows[header], f"row {header + 1} of {source}")
        return _read(book, title, source, header, column_names(rows[header], source))
    except fastexcel.FastExcelError as error:
        raise damaged(path.name, error) from None


def _choose(
    book: "ExcelReader", source: str, wanted: str | None, expected: Sequence[str]
) -> tuple[str, list[list[str]]]:
    titles = book.sheet_names
    if wanted is not None:
        if (title := match(wanted, titles)) is None:
            raise InputError(f"{source}: {unknown('sheet', wanted, titles)}")
        titles = [title]
    starts = {}
    for title in titles:
        start = _load(book, title, 0, n_rows=ROWS_TO_JUDGE_BY, kind="string")
        if usual_width(rows := [[cell or "" for cell in row] for row in start.rows()]):
            starts[title] = rows
    if not starts:
        raise InputError(f"{source} is empty; check that it is the right file")
    named = [
        t for t, rows in starts.items() if holds_any(rows[find_header(rows, expected)], expected)
    ]
    if len(choices := named or list(starts)) > 1:
        raise InputError(f"{source} has the sheets {listing(choices)}; choose one with --sheet")
    return choices[0], starts[choices[0]]


def _read(book: "ExcelReader", title: str, source: str, header: int, names: list[str]) -> Sheet:
    typed = _load(book, title, header + 1)
    names += [f"column {k}" for k in range(len(names) + 1, typed.width + 1)]
    columns = [column.alias(name) for name, column in zip(names, typed, strict=False)]
    if any(
        column.dtype == pl.String and unnamed(column).str.contains(r"^-?\d").any()
        for column in columns
    ):
        exact = _load(book, title, header + 1, kind="float")
        columns = [_with_all_digits(*pair) for pair in zip(columns, exact, strict=True)]
    texts = [unnamed(column) for column in columns if column.dtype == pl.String]
    mark = decimal_mark(pl.concat(texts)) if texts else None
    frame = pl.DataFrame(columns)
    lines = np.arange(header + 2, header + 2 + len(frame))
    return trimmed(Sheet(source, frame, lines, spelling=Spelling(mark)))


def _with_all_digits(column: pl.Series, exact: pl.Series) -> pl.Series:
    """A column that mixes words and numbers comes as text, with its numbers rounded."""
    if column.dtype != pl.String:
        return column
    rounded = (unnamed(column).cast(pl.Float64, strict=False) != exact).fill_null(False)
    return exact.cast(pl.String).zip_with(rounded, column).alias(column.name)


def _load(
    book: "ExcelReader",
    title: str,
    skip: int,
    n_rows: int | None = None,
    kind: Literal["string", "float"] | None = None,
) -> pl.DataFrame:
    cells = book.load_sheet(
        title,
        header_row=None,
        skip_rows=skip,
        n_rows=n_rows,
        schema_sample_rows=None,
        dtypes=kind,
    )
    return cells.to_polars()
