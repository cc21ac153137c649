"""One column of a table, read as numbers, labels or keys."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from aggbench.arrays import Floats, Integers
from aggbench.errors import InputError
from aggbench.tables.spelling import (
    FLAGS,
    MISSING,
    MISSING_NUMBER,
    Spelling,
    parse_numbers,
    reads_both_ways,
)

_CELLS_TO_JUDGE_BY = 1000


@dataclass(frozen=True)
class Column:
    """Cells as they were stored, and the means to say where one of them stands."""

    cells: pl.Series
    spelling: Spelling
    row_place: Callable[[int], str]
    name: str = field(init=False)
    """The column's name in its table."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.cells.name)
        object.__setattr__(self, "cells", unnamed(self.cells))

    def place(self, row: int) -> str:
        """As in `line 7 of a.csv, column 'b'`."""
        return f"{self.row_place(row)}, column {self.name!r}"

    def fault(self, wrong: pl.Series, complaint: str) -> InputError:
        """The error for the first cell that is `wrong`."""
        row = int(wrong.arg_true()[0])
        cell = "an empty cell" if self.cells[row] is None else f"{self.cells[row]!r:.60}"
        return InputError(f"{self.place(row)}: {cell} {complaint}")

    @cached_property
    def sample(self) -> pl.Series:
        """The first cells that are not missing, as text."""
        cells = self.cells.drop_nulls()
        for part in (cells.head(_CELLS_TO_JUDGE_BY), cells):
            if len(present := self._without(_as_text(part), (*MISSING_NUMBER, "nan")).drop_nulls()):
                break
        return present.head(_CELLS_TO_JUDGE_BY)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column is one of numbers, even if words have strayed into it."""
        if self.cells.dtype.is_numeric() or self.cells.dtype in (pl.Boolean, pl.Null):
            return True
        if self.cells.dtype != pl.String:
            return False
        # Either mark will do here, so that numbers in the other one are an error, not text.
        point, comma = (parse_numbers(self.sample, mark).is_not_null() for mark in ".,")
        numbers, words = self.sample.filter(point | comma), self.sample.filter(~(point | comma))
        return len(numbers) >= len(words) or numbers.n_unique() > words.n_unique()

    @property
    def is_flag(self) -> bool:
        """Whether the column holds TRUE and FALSE."""
        if self.cells.dtype not in (pl.Boolean, pl.String) or self.sample.is_empty():
            return False
        return self.sample.str.to_lowercase().is_in(list(FLAGS)).all()

    def parsed(self) -> pl.Series:
        """The cells as floats, null where one is missing. A word is refused."""
        if self.cells.dtype.is_numeric() or self.cells.dtype in (pl.Boolean, pl.Null):
            return self.cells.cast(pl.Float64)
        text = _as_text(self.cells)
        if self.spelling.decimal is None and (unsure := reads_both_ways(text)).any():
            raise self.fault(
                unsure,
                "may have a decimal mark or a thousands separator; name the decimal mark with "
                "--decimal , or --decimal .",
            )
        numbers = parse_numbers(text, self.spelling.decimal or ".")
        if numbers.null_count() > text.null_count():
            stray = numbers.is_null() & self._without(text, MISSING_NUMBER).is_not_null()
            if stray.any():
                raise self.fault(
                    stray,
                    "is not a number; mend it, or name it with --missing if it stands for a "
                    "missing value",
                )
        return numbers

    def numbers(self, *, keep_nan: bool) -> Floats:
        """Predictions or outcomes, NaN where one is missing. A written NaN needs `keep_nan`."""
        parsed = self.parsed()
        values: Floats = parsed.to_numpy(writable=True)
        if self.spelling.missing_conditions:
            values[self.spelling.stands_for_missing(values)] = np.nan
        if (infinite := np.isinf(values)).any():
            raise self.fault(pl.Series(infinite), "is not a finite number; mend it or drop its row")
        if not (keep_nan or "nan" in self.spelling.missing_words) and parsed.is_nan().any():
            raise InputError(
                f"{self.place(parsed.is_nan().arg_true()[0])}: NaN is not a finite number; mend "
                "it, or add --missing NaN if it stands for a missing value"
            )
        return values

    def labels(self) -> pl.Series:
        """Class labels as text, null where one is missing."""
        return _by_distinct(self.keys(), lambda text: self._without(text, (*MISSING, "nan")))

    def keys(self) -> pl.Series:
        """Identifiers as text that does not depend on the file's format, null where blank.

        Among words NA is a word, as it may be Namibia or North America.
        """
        return self._keys

    @cached_property
    def _keys(self) -> pl.Series:
        return _by_distinct(self.cells, self._as_keys)

    def _as_keys(self, cells: pl.Series) -> pl.Series:
        text = _as_text(cells)
        if not self.is_numeric:
            return text.replace("", None)
        return self._without(text, (*MISSING_NUMBER, "nan")).str.replace(r"^(-?\d+)[.,]0$", "$1")

    def _without(self, text: pl.Series, spellings: tuple[str, ...]) -> pl.Series:
        words = [*spellings, *self.spelling.missing_words]
        return text.set(text.str.to_lowercase().is_in(words).fill_null(False), None)


def unnamed(cells: pl.Series) -> pl.Series:
    """The cells under a plain name, since Polars takes one such as ^a$ for a pattern."""
    return cells.alias("cell")


def first_appearance_codes(keys: pl.DataFrame) -> tuple[Integers, Integers]:
    """Each row's key as a number, counted as keys first appear, and each key's first row."""
    first = (
        keys.with_row_index("row").select(pl.col("row").min().over(keys.columns))["row"].to_numpy()
    )
    is_first = first == np.arange(len(first))
    return (np.cumsum(is_first) - 1)[first], np.flatnonzero(is_first)


def _by_distinct(cells: pl.Series, tidy: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`tidy(cells)`, from each distinct text once. A long table repeats its keys many times."""
    if cells.dtype != pl.String or 2 * len(distinct := cells.unique()) > len(cells):
        return tidy(cells)
    tidied = tidy(distinct)
    return cells if tidied.equals(distinct) else cells.replace_strict(distinct, tidied)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(cells.name, [str(cell) for cell in cells], dtype=pl.String)
    text = cells.cast(pl.String).str.strip_chars()
    if text.str.contains(r"[^\x00-\x7f]").any():
        return text.str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
    return text
