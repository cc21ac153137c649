"""Reading a prediction table, step by step: cells, rows, members, task, gaps and context."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

from aggbench.contracts.loss import Predicts
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, listing
from aggbench.tables.context import find_dates, read_weights, with_context
from aggbench.tables.duplicates import describe_duplicates
from aggbench.tables.files.opening import open_sheet
from aggbench.tables.gaps import compacted, what_to_keep
from aggbench.tables.grid import Grid, Values, column_values
from aggbench.tables.joining import joined
from aggbench.tables.long import long_members_named, read_long
from aggbench.tables.missing_codes import describe_missing_code
from aggbench.tables.names import identifies_rows, match, matching
from aggbench.tables.options import TableOptions
from aggbench.tables.selection import filtered
from aggbench.tables.sheet import Sheet
from aggbench.tables.stray_labels import describe_unmatched_labels, refuse_slips
from aggbench.tables.suspects import refuse_long_layout, refuse_suspects
from aggbench.tables.tasks import coded, coded_like, describe_task, infer_task, with_further
from aggbench.tables.wide import choose_members, members_named


def read_table(
    source: object,
    options: TableOptions,
    *,
    folder: Path = Path(),
    predicts: Predicts | None = None,
    keep_missing: bool = False,
    like: PredictionTable | None = None,
) -> PredictionTable:
    """The table in a file or a frame, in its own row order. Paths are relative to `folder`.

    `predicts` is what the chosen loss takes predictions to be; with None it is inferred.
    With `keep_missing`, missing predictions and outcomes stay in the table as NaN.
    Rows that continue the table `like` take its task and classes, and need have no outcomes.
    """
    known = () if like is None else like.members
    sheet, outcomes = open_sheet(source, options, folder, known), None
    if options.target_file is not None:
        outcomes = open_sheet(options.target_file, options.changed(sheet=None), folder)
        if options.target is None and len(outcomes.names) == 1:
            options = options.changed(target=outcomes.names[0])
        sheet = joined(sheet, outcomes, options)
    if like is not None and match(options.target or "", sheet.names) is None:
        options = options.changed(target=None)
    elif options.target is None:
        raise InputError(
            f"name the column of outcomes with --target; {sheet.name} has {listing(sheet.names)}"
        )
    sheet = filtered(sheet, options)
    if options.is_long:
        sheet, grid, keys = read_long(sheet, options, keep_nan=keep_missing)
        options = options.changed(id=keys)
    target = _target(sheet, options, keep_missing)
    taken = {sheet.find(name) for name in options.named_columns()}
    if not options.is_long:
        grid, columns = _read_wide(sheet, target, options, taken, like, keep_missing)
        taken |= columns
    if like is None and not options.members:
        refuse_suspects(sheet, grid, target, options)
        refuse_slips(sheet, grid, target, options.target or "")
    if like is None:
        sheet = sheet.noting(*describe_unmatched_labels(grid, target))
    sheet = _checked_for_codes(sheet, grid, target, options)
    spare = [name for name in sheet.names if name not in taken]
    dates = _date_column(sheet, options, spare)
    if like is None:
        table = coded(grid, target, *infer_task(grid, target, predicts, options.positive))
    else:
        table = coded(grid, target, like.task, like.classes)
    table = _finished(
        table,
        sheet,
        options,
        dates,
        keep_missing,
        complete=grid.values.is_complete,
        keep_empty=like is not None,
    )
    table = replace(table, notes=_notes(table, spare, dates))
    if options.test is None:
        return table
    test = open_sheet(options.test, options, folder)
    if outcomes is not None and options.id and match(options.target or "", test.names) is None:
        test = joined(test, outcomes, options)
    return _with_test(table, filtered(test, options), options, dates, keep_missing)


def read_predictions(
    source: object,
    members: tuple[str, ...],
    like: PredictionTable,
    options: TableOptions | None = None,
) -> tuple[PredictionTable, pl.DataFrame]:
    """Every row of `members`' predictions, coded as in `like`, and the columns that identify rows.

    A missing prediction is NaN, and the target is zeros.
    """
    options = (options or TableOptions()).changed(target=None)
    sheet = filtered(open_sheet(source, options, Path(), members), options)
    sheet, grid, keys = _read_known(sheet, members, like, options, keep_nan=True)
    if not keys:
        known = set(members)
        others = [name for name in sheet.schema if name not in known]
        dates = find_dates(sheet, others)
        keys = tuple(name for name in others if name == dates or identifies_rows(name))
    columns = [sheet.column(name) for name in keys]
    cells = [column.keys() if column.cells.dtype.is_float() else column.cells for column in columns]
    return coded_like(grid, like), pl.DataFrame(
        dict(zip((c.name for c in columns), cells, strict=True))
    )


def _target(sheet: Sheet, options: TableOptions, keep_nan: bool) -> Values:
    if options.target is None:
        return Values(np.full(len(sheet), np.nan))
    return column_values(sheet.outcomes(options.target), keep_nan=keep_nan)


def _read_wide(
    sheet: Sheet,
    target: Values,
    options: TableOptions,
    taken: set[str],
    like: PredictionTable | None,
    keep_nan: bool,
) -> tuple[Grid, set[str]]:
    """The predictions, and the columns that they came from."""
    if like is None and not options.members:
        refuse_long_layout(sheet, taken | set(_ignored(sheet, options)))
    if like is None:
        members = choose_members(sheet, target.classes, options, taken)
    else:
        members = choose_members(sheet, like.classes or (), options, taken, like.members)
    used = {name for columns in members.columns.values() for name in columns}
    return members.read(sheet, keep_nan=keep_nan), used


def _checked_for_codes(sheet: Sheet, grid: Grid, target: Values, options: TableOptions) -> Sheet:
    if (code := describe_missing_code(sheet, grid, target, options.target or "")) is None:
        return sheet
    if not options.members:
        raise InputError(f"{code}, and if not, name the members with --members")
    return sheet.noting(f"Used as it stands: {code}.")


def _read_known(
    sheet: Sheet,
    members: tuple[str, ...],
    like: PredictionTable,
    options: TableOptions,
    keep_nan: bool,
) -> tuple[Sheet, Grid, tuple[str, ...]]:
    if options.is_long:
        return long_members_named(sheet, members, options, keep_nan=keep_nan)
    return sheet, members_named(sheet, members, like).read(sheet, keep_nan=keep_nan), options.id


def _ignored(sheet: Sheet, options: TableOptions) -> list[str]:
    return matching(options.ignore, dict.fromkeys(sheet.names, ()))[0] if options.ignore else []


def _date_column(sheet: Sheet, options: TableOptions, spare: list[str]) -> str | None:
    if options.time is not None:
        return None
    # In a long table only what identifies an observation is sure to be the same for all members.
    names = [*map(sheet.find, options.id), *([] if options.is_long else spare)]
    ignored = _ignored(sheet, options)
    return find_dates(sheet, [name for name in names if name not in ignored])


def _finished(
    table: PredictionTable,
    sheet: Sheet,
    options: TableOptions,
    dates: str | None,
    keep_missing: bool,
    *,
    complete: bool,
    keep_empty: bool,
) -> PredictionTable:
    """The table without the rows and members that cannot be used, and with its rows' context."""
    if options.weight is not None:
        table = replace(table, weights=read_weights(sheet.column(options.weight)))
    kept = what_to_keep(
        table, sheet.name, complete=complete, keep_missing=keep_missing, keep_empty=keep_empty
    )
    rows = slice(None) if kept.rows.all() else kept.rows
    table = replace(
        table,
        predictions=compacted(table.predictions, kept),
        target=table.target[rows],
        weights=None if table.weights is None else table.weights[rows],
        members=tuple(compress(table.members, kept.members)),
        notes=(*sheet.notes, *kept.notes),
    )
    sheet = sheet if kept.rows.all() else sheet.take(np.flatnonzero(kept.rows))
    return with_context(table, sheet, options, dates)


def _notes(table: PredictionTable, spare: list[str], dates: str | None) -> tuple[str, ...]:
    notes = [f"Members ({len(table.members):,}): {listing(table.members)}."]
    if unused := [name for name in spare if name != dates]:
        notes.append(f"Ignored columns: {listing(unused)}.")
    if dates is not None:
        notes.append(f"The rows are dated by {dates!r}.")
    return (*notes, describe_task(table), *table.notes, *describe_duplicates(table))


def _with_test(
    table: PredictionTable,
    sheet: Sheet,
    options: TableOptions,
    dates: str | None,
    keep_missing: bool,
) -> PredictionTable:
    options = options.changed(fold=None)
    sheet, grid, _ = _read_known(sheet, table.members, table, options, keep_missing)
    target = _target(sheet, options, keep_missing)
    sheet = _checked_for_codes(sheet, grid, target, options)
    classes = table.classes
    if table.task == "label" and classes is not None:
        classes = with_further(with_further(classes, target), grid.values)
    dates = None if dates is None else match(dates, sheet.names)
    test = _finished(
        coded(grid, target, table.task, classes),
        sheet,
        options,
        dates,
        keep_missing,
        complete=grid.values.is_complete,
        keep_empty=True,
    )
    notes = [f"Test table: {len(test.target):,} rows of {sheet.name}.", *test.notes]
    return replace(table, classes=classes, test=test, notes=(*table.notes, " ".join(notes)))
