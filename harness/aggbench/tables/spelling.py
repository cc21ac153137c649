"""How numbers and missing values are written in cells."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from aggbench.arrays import Booleans, Floats

# These are missing wherever they stand. The second set could be labels, so only among numbers.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "nat", "\\n")
_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
MISSING_NUMBER = (*MISSING, *_DASHES, "none", "nil", "missing", "n.a.", "#na", ".", "?")
FLAGS = {"true": "1", "false": "0"}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}

_LOOKALIKES = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}  # full width
_LOOKALIKES |= {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
_SPACERS = r"[\s'\u2019]"
_CURRENCY = r"\s*[$€£¥₹]\s*"
_EITHER_MARK = r"^[-+\u2212($€£¥₹\s]*[1-9]\d{0,2}[.,]\d{3}[-%)$€£¥₹\s]*$"
_NUMBER_LIKE = re.compile(r"[-+\u2212($€£\s]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?[%)€\s]*", re.IGNORECASE)
_Cells = TypeVar("_Cells", pl.Series, pl.Expr)


@dataclass(frozen=True)
class Spelling:
    """What is known of one table's way of writing."""

    decimal: str | None = None
    """The decimal mark; None where nothing in the table settles it."""
    missing: tuple[str, ...] = ()
    """The user's further spellings of a missing value, and conditions such as `<0`."""

    @cached_property
    def missing_words(self) -> list[str]:
        """The user's spellings, in lower case."""
        return [word.strip().lower() for word in self.missing]

    @cached_property
    def missing_conditions(self) -> list[tuple[str, float]]:
        """The user's spellings that are numbers, each with its comparison."""
        conditions = []
        for word in self.missing_words:
            sign = next((sign for sign in COMPARISONS if word.startswith(sign)), "")
            if (value := as_number(word.removeprefix(sign))) is not None:
                conditions.append((sign or "=", value))
        return conditions

    def stands_for_missing(self, values: Floats) -> Booleans:
        """Where numbers are the user's codes for a missing value."""
        found = np.zeros(values.shape, dtype=bool)
        for sign, value in self.missing_conditions:
            found |= COMPARISONS[sign](values, value)
        return found


def as_number(text: str) -> float | None:
    """The number that an option's text is, if it is one."""
    try:
        return float(FLAGS.get(text.lower(), text))
    except ValueError:
        return None


def looks_like_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def plain_numbers(cells: _Cells, decimal: str) -> _Cells:
    """Cells of digits, one decimal mark, a sign and an exponent as numbers; null for the rest."""
    if decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", "?"])
    return cells.cast(pl.Float64, strict=False)


def parse_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Trimmed cells as numbers, with null for those that are none.

    Takes grouped thousands, a percent or currency sign, (1.5) for -1.5, and TRUE and FALSE.
    """
    numbers = plain_numbers(cells, decimal)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    spacer = rf"(?:{_SPACERS}|{re.escape('.' if decimal == ',' else ',')})"
    text = (
        pl.first()
        .str.to_lowercase()
        .replace(FLAGS)
        .str.replace_many(_LOOKALIKES)
        .str.replace(_CURRENCY, "")
        .str.replace(r"^\((.+)\)$", "-$1")
        .str.replace(r"^(.*\d)-$", "-$1")
    )
    grouped = text.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}(?:{spacer}\d{{2,3}})*{spacer}\d{{3}}(?:[{decimal}]\d*)?\s*%?$"
    )
    text = pl.when(grouped).then(text.str.replace_all(spacer, "")).otherwise(text)
    # An exponent keeps 12.3% the very number that 0.123 is; a division would round again.
    number = plain_numbers(text.str.replace(r"\s*%$", "e-2"), decimal)
    return numbers.scatter(rest, cells.gather(rest).to_frame().select(number).to_series())


def reads_both_ways(cells: pl.Series) -> pl.Series:
    """Where a cell such as 1,234 is a number under either decimal mark, and not the same one."""
    return cells.str.contains(_EITHER_MARK).fill_null(False)


def decimal_mark(cells: pl.Series, separator: str = ",") -> str | None:
    """The mark under which more of the cells are numbers; None if nothing settles it."""
    marked = cells.filter(cells.str.contains(r"[.,]\d")).str.strip_chars()
    commas = marked.str.contains(",", literal=True)
    # Semicolons come from the countries that write a thousand as 1.000.
    if separator != ";" and not commas.any():
        return "." if marked.cast(pl.Float64, strict=False).count() else None
    point, comma = (parse_numbers(marked, mark).count() for mark in ".,")
    if point != comma:
        return "." if point > comma else ","
    unsure = reads_both_ways(marked)
    return "." if separator != ";" and unsure.any() and not (unsure & commas).any() else None
