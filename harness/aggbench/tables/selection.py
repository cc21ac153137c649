"""The rows that `--where` keeps."""

import re

import numpy as np
import polars as pl

from aggbench.arrays import Booleans
from aggbench.errors import InputError, listing
from aggbench.tables.column import Column
from aggbench.tables.dates import holds_dates, read_times
from aggbench.tables.names import match
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import COMPARISONS, Spelling, as_number

_CONDITION = re.compile(rf"(.+?)\s*({'|'.join(COMPARISONS)})\s*(.*)")


def filtered(sheet: Sheet, options: TableOptions) -> Sheet:
    """The rows that meet every condition of `--where`. A missing cell meets only `!=`."""
    if not options.where:
        return sheet
    keep = np.ones(len(sheet), dtype=bool)
    for condition in options.where:
        if (parts := _CONDITION.fullmatch(condition.strip())) is None:
            raise InputError(f"cannot read --where {condition!r}; write it as in horizon=1 or a>2")
        column = sheet.column(parts[1])
        keep &= _meets(column, parts[2], parts[3], options)
        if not keep.any():
            raise InputError(
                f"no row of {sheet.name} is left after --where {condition!r}; the column holds "
                f"{listing(column.keys().drop_nulls().unique(maintain_order=True), 10)}"
            )
    note = f"Kept {keep.sum():,} of {len(sheet):,} rows, where {' and '.join(options.where)}."
    return sheet.take(np.flatnonzero(keep)).noting(note)


def _meets(column: Column, sign: str, value: str, options: TableOptions) -> Booleans:
    compare = COMPARISONS[sign]
    if holds_dates(column):
        present = column.labels().is_not_null()
        rows = present.arg_true()
        dated = Column(
            column.cells.filter(present).alias(column.name),
            Spelling(),
            lambda k: column.row_place(rows[k]),
        )
        given = Column(pl.Series(column.name, [value]), Spelling(), lambda _: "--where")
        limit = read_times(given, options.date_order, "write it as in 2024-01-31")
        if limit.dtype.kind != "M":
            raise InputError(f"--where compares {column.name!r} with a date, as in 2024-01-31")
        met = np.full(len(present), sign == "!=")
        met[rows.to_numpy()] = compare(read_times(dated, options.date_order), limit[0])
        return met
    if column.is_numeric and (number := as_number(value)) is not None:
        return np.asarray(compare(column.parsed().to_numpy(), number))
    if sign not in ("=", "==", "!="):
        raise InputError(f"--where {column.name}{sign}{value} needs numbers or dates; use = or !=")
    keys = column.keys()
    value = match(value, keys.drop_nulls().unique()) or value
    return np.asarray(compare(keys, value).fill_null(sign == "!=").to_numpy())
