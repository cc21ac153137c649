"""Putting each row beside its row of the target's file."""

from dataclasses import replace

import numpy as np
import polars as pl

from aggbench.errors import InputError, listing
from aggbench.tables.context import key_frame
from aggbench.tables.dates import holds_dates, read_times
from aggbench.tables.names import match
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet


def joined(sheet: Sheet, outcomes: Sheet, options: TableOptions) -> Sheet:
    """The sheet with the target's file beside it: by `--id`, or else row for row."""
    names = [name for name in options.id if match(name, outcomes.names)]
    if options.id and not names:
        outcomes.find(options.id[0])
    if not options.id and options.member_column is not None:
        raise InputError("a long table is joined to --target-file by key; name it with --id")
    if not names:
        _check_rows_agree(sheet, outcomes, options)
        return replace(sheet, beside=outcomes).noting(
            *outcomes.notes, f"The target is from {outcomes.name}, joined row for row."
        )
    ours, theirs = (_join_keys(side, names, options) for side in (sheet, outcomes))
    if (repeated := ~theirs.select(pl.struct(pl.all()).is_first_distinct()).to_series()).any():
        raise InputError(
            f"{outcomes.place(repeated.arg_true()[0])} repeats the {listing(names)} of an earlier "
            "row; drop it, or add to --id the column that tells them apart"
        )
    found = ours.join(theirs.with_row_index("row"), ours.columns, "left", maintain_order="left")
    if not (matched := found["row"].count()):
        raise InputError(
            f"no {listing(names)} of {sheet.name}, such as {listing(ours.row(0))}, is in "
            f"{outcomes.name}, which has {listing(theirs.row(0))}; check --id"
        )
    return replace(sheet, beside=outcomes.take(found["row"])).noting(
        *outcomes.notes,
        f"The target is from {outcomes.name}, joined by {listing(names)}: {matched:,} of "
        f"{len(sheet):,} rows found, and {len(outcomes) - found['row'].drop_nulls().n_unique():,} "
        "of its own unused.",
    )


def _join_keys(sheet: Sheet, names: list[str], options: TableOptions) -> pl.DataFrame:
    keys = key_frame(sheet, names)
    for key, name in zip(keys.columns, names, strict=True):
        # Two files may spell one date differently.
        if holds_dates(column := sheet.column(name)):
            times = pl.Series(key, read_times(column, options.date_order))
            keys = keys.with_columns(times.cast(pl.String))
    return keys


def _check_rows_agree(sheet: Sheet, outcomes: Sheet, options: TableOptions) -> None:
    mend = "name the column that they share with --id"
    if len(sheet) != len(outcomes):
        raise InputError(
            f"{sheet.name} has {len(sheet):,} rows and {outcomes.name} has {len(outcomes):,}, so "
            f"they cannot be joined row for row; write NA for a missing value, or {mend}"
        )
    ours, theirs = (np.diff(side.lines) > 1 for side in (sheet, outcomes))
    if ours.any() and theirs.any() and (ours != theirs).any():
        raise InputError(
            f"{sheet.name} and {outcomes.name} have blank rows in different places, so they cannot "
            f"be joined row for row; write NA for a missing value, or {mend}"
        )
    for name in outcomes.schema:
        if name not in sheet.schema or match(options.target or name, [name]):
            continue
        if any(side.column(name).keys().has_nulls() for side in (sheet, outcomes)):
            continue
        left, right = (_join_keys(side, [name], options).to_series() for side in (sheet, outcomes))
        # Each file may number its rows in its own way, but the same numbers must be in one order.
        index = name == "column 1" and sheet.column(name).is_numeric
        if (differs := left != right).any() and (not index or left.sort().equals(right.sort())):
            raise sheet.column(name).fault(
                differs, f"differs from the same row of {outcomes.name}; {mend}"
            )
