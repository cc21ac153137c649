"""Long tables: a row for each observation and member, or for each class of those."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from aggbench import limits
from aggbench.arrays import Integers
from aggbench.contracts.table import Classes
from aggbench.errors import InputError, listing, unknown
from aggbench.tables.column import first_appearance_codes
from aggbench.tables.context import key_frame
from aggbench.tables.grid import Grid, Values, as_label, column_values
from aggbench.tables.messages import no_members, option
from aggbench.tables.names import match, matching
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet


def read_long(
    sheet: Sheet, options: TableOptions, *, keep_nan: bool
) -> tuple[Sheet, Grid, tuple[str, ...]]:
    """A sheet with one row to an observation, its predictions, and the columns that identify it."""
    if options.member_column is None or options.value_column is None:
        raise InputError("a long table needs both --member-column and --value-column")
    sheet = _rows_of_members(sheet, options.member_column, options.value_column, options)
    keys = _observation_keys(sheet, options)
    observation, first = first_appearance_codes(key_frame(sheet, keys))
    names = key_frame(sheet, [options.member_column])
    member, introduced = first_appearance_codes(names)
    shape, cell = [len(first), len(introduced)], observation * len(introduced) + member
    classes: Classes | None = None
    if options.class_column is not None:
        spelt = key_frame(sheet, [options.class_column]).to_series()
        labels = {text: as_label(text) for text in spelt.unique()}
        classes = tuple(sorted(set(labels.values()), key=lambda c: (isinstance(c, str), c)))
        positions = {text: classes.index(label) for text, label in labels.items()}
        shape.append(len(classes))
        cell = cell * len(classes) + spelt.replace_strict(positions).to_numpy()
    limits.check_shape(*shape)
    _refuse_repeats(sheet, cell, keys, options)
    column = sheet.column(options.value_column)
    values = column_values(column, keep_nan=keep_nan)
    array = np.full(shape, np.nan)
    array.reshape(-1)[cell] = values.array
    described = _describing_rows(sheet, observation, first, options)
    note = f"A long table: an observation is one {listing(keys)}."
    members = tuple(names.to_series().gather(introduced))
    grid = Grid(Values(array, values.labels), members, classes)
    return sheet.take(described).noting(note), grid, keys


def long_members_named(
    sheet: Sheet, members: tuple[str, ...], options: TableOptions, *, keep_nan: bool
) -> tuple[Sheet, Grid, tuple[str, ...]]:
    """As `read_long`, for members that are known, in their own order."""
    columns = matching(options.ignore, dict.fromkeys(sheet.names, ()))[0]
    options = options.changed(members=members, ignore=tuple(columns))
    sheet, grid, keys = read_long(sheet, options, keep_nan=keep_nan)
    order = [grid.members.index(match(name, grid.members) or name) for name in members]
    values = Values(np.take(grid.values.array, order, axis=1), grid.values.labels)
    return sheet, Grid(values, members, grid.classes), keys


def _observation_keys(sheet: Sheet, options: TableOptions) -> tuple[str, ...]:
    """`--id` with the time and series, or without those, every column that has no other part."""
    if options.id or options.time is not None:
        named = [*options.id, *([options.time] if options.time else []), *options.series]
        return tuple(dict.fromkeys(map(sheet.find, named)))
    parts = (options.target, options.member_column, options.value_column, options.class_column)
    taken = {match(name, sheet.names) for name in (*parts, options.weight) if name is not None}
    taken.update(matching(options.ignore, dict.fromkeys(sheet.schema, ()))[0])
    keys = [name for name in sheet.schema if name not in taken]
    # An index would keep the members apart, and a column with blanks identifies nothing.
    texts = {name: sheet.column(name).keys() for name in keys}
    keys = [n for n, text in texts.items() if text.n_unique() < len(text) and not text.has_nulls()]
    if not keys:
        raise InputError(f"name the columns that identify an observation of {sheet.name} with --id")
    return tuple(keys)


def _rows_of_members(sheet: Sheet, members: str, values: str, options: TableOptions) -> Sheet:
    column, values = sheet.column(members), sheet.find(values)
    if (nameless := column.labels().is_null()).any():
        nameless &= sheet.column(values).labels().is_null()
    names = column.keys()
    known = dict.fromkeys(names.filter(~nameless).drop_nulls().unique(maintain_order=True), ())
    wanted, unmet = matching(options.members or ["*"], known)
    ignored, unmet_ignored = matching(options.ignore, known)
    unmet += matching(unmet_ignored, dict.fromkeys(sheet.names, ()))[1]
    if not known:
        raise no_members(sheet.name)
    if unmet:
        raise InputError(
            f"{sheet.name}, column {column.name!r}: {unknown('member', unmet[0], known)}"
        )
    if not (chosen := sorted(set(wanted) - set(ignored))):
        raise no_members(sheet.name)
    if nameless.any():
        sheet = sheet.noting(f"Left out {nameless.sum():,} rows with no member and no prediction.")
    if ignored:
        sheet = sheet.noting(f"Ignored members: {listing(ignored)}.")
    if len(chosen) == len(known) and not nameless.any():
        return sheet
    return sheet.take((~nameless & names.is_in(chosen).fill_null(True)).arg_true())


def _refuse_repeats(
    sheet: Sheet, cell: Integers, keys: Sequence[str], options: TableOptions
) -> None:
    filled = np.zeros(cell.max() + 1, dtype=bool)
    filled[cell] = True
    if np.count_nonzero(filled) == len(cell):
        return
    second = int((~pl.Series(cell).is_first_distinct()).arg_true()[0])
    first = int(np.argmax(cell == cell[second]))
    parts = {match(name, sheet.names) for name in options.named_columns()}
    spare = [name for name in sheet.schema if name not in parts]
    if needed := _telling_apart(sheet, cell, spare):
        mend = f"such rows differ in {listing(needed)}: {_mend_repeats(sheet, needed, options)}"
    else:
        mend = "drop one of them"
    raise InputError(
        f"{sheet.place(first)} and {sheet.place(second)} are one member's predictions for the same "
        f"{listing(keys)}; {mend}"
    )


def _mend_repeats(sheet: Sheet, needed: Sequence[str], options: TableOptions) -> str:
    outcomes = sheet.outcomes(options.target) if options.target else None
    labels = set() if outcomes is None or outcomes.is_numeric else {*outcomes.labels().drop_nulls()}
    classes = [name for name in needed if labels and labels <= {*sheet.column(name).labels()}][:1]
    key, given = ("id", options.id) if options.time is None else ("series", options.series)
    rest = [name for name in needed if name not in classes]
    added = [option("class-column", classes)] * bool(classes)
    added += [option(key, [*given, *rest])] * bool(rest)
    others = "" if classes else ", name the classes' column with --class-column"
    return f"add {' '.join(added)}{others}, or choose rows with --where"


def _telling_apart(sheet: Sheet, cell: Integers, names: Sequence[str]) -> list[str]:
    """Few columns that separate the rows of a cell as far as any can, those of few values first."""
    columns = {name: sheet.column(name).keys() for name in names}

    def distinct(chosen: Sequence[str]) -> int:
        parts = (pl.Series(cell), *(columns[name] for name in chosen))
        return pl.DataFrame({str(k): part for k, part in enumerate(parts)}).n_unique()

    needed, most = sorted(names, key=lambda name: columns[name].n_unique()), distinct(names)
    for name in needed[::-1]:
        others = [other for other in needed if other != name]
        if distinct(others) == most:
            needed = others
    return needed


def _describing_rows(
    sheet: Sheet, observation: Integers, first: Integers, options: TableOptions
) -> Integers:
    """For each observation a row that has its target. Its other rows must not disagree."""
    rows = first.copy()
    named = (options.target, options.weight, options.group, options.fold, *options.series)
    for name in filter(None, named):
        column = sheet.outcomes(name) if name == options.target else sheet.column(name)
        cells = column.parsed().fill_nan(None) if name in named[:2] and column.is_numeric else None
        cells = column.labels() if cells is None else cells
        if name == options.target:
            present = cells.is_not_null().arg_true().to_numpy()[::-1]
            rows[observation[present]] = present
        if (differs := cells != cells.gather(rows[observation])).any():
            other = sheet.place(rows[observation[differs.arg_true()[0]]])
            raise column.fault(
                differs,
                f"differs from {other}, which is the same observation; mend it, or add to --id "
                "the column that tells them apart",
            )
    return rows
