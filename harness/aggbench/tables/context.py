"""What a table says about its rows: weights, groups, folds, series and times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from aggbench.arrays import Floats, Integers
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError
from aggbench.tables.column import Column, first_appearance_codes
from aggbench.tables.dates import holds_dates, read_times
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet


def read_weights(column: Column) -> Floats:
    """Row weights: finite, not negative and not all zero."""
    weights: Floats = column.parsed().to_numpy()
    if (wrong := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise column.fault(pl.Series(wrong), "is no row weight; give a finite number, 0 or more")
    if not weights.any():
        raise InputError(f"every row weight in {column.name!r} is 0; give some row a weight")
    return weights


def read_series(sheet: Sheet, columns: Sequence[str]) -> tuple[Integers, tuple[str, ...]]:
    """The number of each row's series, and the name of each series."""
    keys = key_frame(sheet, columns)
    series, first = first_appearance_codes(keys)
    return series, tuple(", ".join(row) for row in keys[first].rows())


def find_dates(sheet: Sheet, names: list[str]) -> str | None:
    """The first of these columns that holds dates, and by preference one with no gaps."""
    dated = [
        name
        for name in names
        if ("date" in name.lower() or not sheet.schema.get(name, pl.String()).is_numeric())
        and holds_dates(sheet.column(name))
    ]
    if len(dated) > 1:
        dated.sort(key=lambda name: sheet.column(name).labels().has_nulls())
    return dated[0] if dated else None


def with_context(
    table: PredictionTable, sheet: Sheet, options: TableOptions, dates: str | None
) -> PredictionTable:
    """The table with the groups, folds, series and times of the sheet's rows."""
    if options.group is not None:
        table = replace(table, groups=first_appearance_codes(key_frame(sheet, [options.group]))[0])
    if options.fold is not None:
        table = replace(table, folds=first_appearance_codes(key_frame(sheet, [options.fold]))[0])
    if options.series:
        series, names = read_series(sheet, options.series)
        table = replace(table, series=series, series_names=names)
    if options.time is not None:
        return replace(table, times=read_times(sheet.column(options.time), options.date_order))
    if dates is not None:
        mend = "mend it, or add the column to --ignore"
        return replace(table, times=read_times(sheet.column(dates), options.date_order, mend))
    return table


def key_frame(sheet: Sheet, names: Sequence[str]) -> pl.DataFrame:
    """Columns that identify rows, none of them blank."""
    keys = {}
    for position, name in enumerate(names):
        column = sheet.column(name)
        if (text := column.keys()).has_nulls():
            raise column.fault(text.is_null(), "identifies nothing; fill it in")
        keys[str(position)] = text
    return pl.DataFrame(keys)
