"""Wide tables: a member has a column, or one column for each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from aggbench import limits
from aggbench.contracts.loss import Predicts
from aggbench.contracts.table import Classes, Label, PredictionTable
from aggbench.errors import InputError, listing, unknown
from aggbench.tables.class_columns import ClassColumns, class_layouts
from aggbench.tables.dates import holds_dates
from aggbench.tables.grid import Grid, Values, label_values
from aggbench.tables.messages import no_members, option
from aggbench.tables.names import folded, match, matching
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet

_UNNAMED = re.compile(r"column \d+|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+")
_INDEX_NAMES = ("X", "index", "level_0")
_ROWS_TO_JUDGE_BY = 200


@dataclass(frozen=True)
class Members:
    """Which columns hold whose predictions."""

    columns: dict[str, list[str]]
    classes: Classes | None = None

    def read(self, sheet: Sheet, *, keep_nan: bool) -> Grid:
        """The predictions: numbers, class probabilities or, where they are words, labels."""
        names = [name for columns in self.columns.values() for name in columns]
        shape = (len(sheet), len(self.columns), *([len(self.classes)] if self.classes else []))
        limits.check_shape(*shape)
        if self.classes is None and _are_words(sheet, names):
            values = label_values([sheet.column(name) for name in names])
        else:
            values = sheet.matrix(names, keep_nan=keep_nan)
            values = Values(values.array.reshape(shape)) if self.classes else values
        return Grid(values, tuple(self.columns), self.classes)


def choose_members(
    sheet: Sheet,
    labels: Sequence[Label],
    options: TableOptions,
    taken: set[str],
    known: Sequence[str] = (),
) -> Members:
    """The members that the options name, else the `known` ones and every column that could be one.

    `labels` are the target's values, if they could be classes.
    """
    free = [name for name in sheet.schema if name not in taken]
    if not options.members and not options.ignore:
        floats = sum(sheet.schema[name].is_float() for name in free)
        limits.check_shape(len(sheet), 1, floats)
    numeric = [name for name in free if _could_hold_numbers(sheet, name, labels)]
    layout = find_class_layout(sheet, numeric, labels)
    choices = {member: list(columns.values()) for member, columns in layout.items()}
    in_layout = {name for columns in choices.values() for name in columns}
    choices = {name: [name] for name in free if name not in in_layout} | choices
    ignored = _chosen(options.ignore, choices | {name: [name] for name in taken}, sheet)
    usable = {
        *known,
        *layout,
        *numeric,
        *(name for name in free if _holds_labels(sheet, name, labels)),
    }
    if options.members:
        for name in options.members:
            if match(name, choices) is None and match(name, taken) is not None:
                raise InputError(f"{name!r} has another part already; take it out of --members")
        named = _chosen([name for name in options.members if "*" not in name], choices, sheet)
        usable.update(named)
        if layout and set(options.members) <= in_layout and len(named) == len(options.members):
            # One class's column of each member: these are the probabilities of that class.
            return Members({name: [name] for name in options.members})
    wanted = _chosen(options.members, choices, sheet) if options.members else choices
    names = [name for name in wanted if name in usable and name not in ignored]
    if not names:
        raise no_members(sheet.name)
    _refuse_mixed_kinds(sheet, names, layout, labels)
    classes = tuple(layout[names[0]]) if names[0] in layout else None
    return Members({name: choices[name] for name in names}, classes)


def all_members(sheet: Sheet, labels: Sequence[Label], predicts: Predicts | None) -> Members:
    """Every column as a member, or as one class of a member."""
    names = list(sheet.schema)
    possible = predicts not in ("number", "score") and all(_is_numeric(sheet, n) for n in names)
    layout = find_class_layout(sheet, names, labels) if possible else {}
    if sum(map(len, layout.values())) == len(names):
        columns = {member: list(columns.values()) for member, columns in layout.items()}
        return Members(columns, tuple(next(iter(layout.values()))))
    return Members({name: [name] for name in names})


def members_named(sheet: Sheet, members: Sequence[str], like: PredictionTable) -> Members:
    """The columns of known members, whose predictions are of the kind of those in `like`."""
    known: dict[str, list[str]] = {name: [name] for name in sheet.schema}
    per_class = like.predictions.ndim == 3 or len(like.classes or ()) > 2
    classes = like.classes if like.task == "probability" and per_class else None
    if classes is not None:
        known = {
            member: [columns[label] for label in classes]
            for layout in class_layouts(list(sheet.schema), classes)
            for member, columns in layout.items()
        }
    found = {name: name if name in known else match(name, known) for name in members}
    if lacking := [name for name, column in found.items() if column is None]:
        what = (
            "column" if classes is None else f"columns for the classes {listing(map(str, classes))}"
        )
        unused = set(known) - set(found.values())
        hint = f" ({unknown('name', lacking[0], unused)})" if unused else ""
        raise InputError(
            f"{sheet.name} has no {what} for the member{'s' * (len(lacking) > 1)} "
            f"{listing(lacking, 10)}{hint}; add or rename what is missing"
        )
    columns = {name: known[column] for name, column in found.items() if column is not None}
    return Members(columns, None if classes is None else tuple(classes))


def find_class_layout(sheet: Sheet, names: Sequence[str], labels: Sequence[Label]) -> ClassColumns:
    """The columns that are class probabilities, if their names say so and they sum to 1."""
    for layout in class_layouts(names, labels) if 0 < len(labels) <= len(names) else ():
        if _has_words(labels) and len(labels) > 2:
            return layout
        # model_0 and model_1 may as well be two models.
        for columns in list(layout.values())[:3]:
            parts = [sheet.column(name).parsed().drop_nulls() for name in columns.values()]
            means = [part.drop_nans().to_numpy() for part in parts]
            if len({len(part) for part in means}) > 1 or not len(means[0]):
                continue
            if np.mean(np.abs(np.sum(means, axis=0) - 1) <= 0.0051 * len(parts)) > 0.9:
                return layout
    return {}


def _chosen(patterns: Sequence[str], choices: dict[str, list[str]], sheet: Sheet) -> list[str]:
    if not patterns:
        return []
    found, unmet = matching(patterns, choices)
    for name in unmet:
        if match(name, sheet.names) is None:
            raise InputError(f"{sheet.name}: {unknown('column', name, {*sheet.names, *choices})}")
    return found


def _is_numeric(sheet: Sheet, name: str) -> bool:
    return sheet.schema[name].is_numeric() or sheet.column(name).is_numeric


def _are_words(sheet: Sheet, names: Sequence[str]) -> bool:
    """Whether some columns hold words and the others nothing."""
    if all(_is_numeric(sheet, name) for name in names):
        return False
    return not any(_is_numeric(sheet, name) and len(sheet.column(name).sample) for name in names)


def _could_hold_numbers(sheet: Sheet, name: str, labels: Sequence[Label]) -> bool:
    if not _is_numeric(sheet, name) or _is_index(sheet, name):
        return False
    if "date" in name.lower() and holds_dates(sheet.column(name)):
        return False
    if sheet.schema[name] in (pl.Boolean, pl.String) and sheet.column(name).is_flag:
        return bool(labels) and set(labels) <= {0, 1}
    return True


def _is_index(sheet: Sheet, name: str) -> bool:
    """Whether this is the column of row numbers that pandas or R adds."""
    unnamed = _UNNAMED.fullmatch(name) is not None
    if not (unnamed or name in _INDEX_NAMES):
        return False
    first = name == next(iter(sheet.schema))
    if unnamed and (first or name.startswith("__")):
        return True
    numbers = sheet.column(name).parsed()
    return (unnamed or first) and (numbers % 1 == 0).all() and numbers.n_unique() == len(numbers)


def _has_words(labels: Sequence[Label]) -> bool:
    return any(isinstance(label, str) for label in labels)


def _holds_labels(sheet: Sheet, name: str, labels: Sequence[Label]) -> bool:
    if not _has_words(labels) or _is_numeric(sheet, name):
        return False
    cells = sheet.column(name).labels().drop_nulls().head(_ROWS_TO_JUDGE_BY)
    known = {folded(str(label)) for label in labels}
    return 2 * sum(folded(cell) in known for cell in cells) >= max(len(cells), 1)


def _refuse_mixed_kinds(
    sheet: Sheet, names: list[str], layout: ClassColumns, labels: Sequence[Label]
) -> None:
    if any(name in layout for name in names):
        odd, kind = [name for name in names if name not in layout], "one column for each class"
    elif _has_words(labels) and not all(_is_numeric(sheet, name) for name in names):
        odd = [name for name in names if _is_numeric(sheet, name)]
        odd, kind = [name for name in odd if len(sheet.column(name).sample)], "labels"
    else:
        return
    if odd:
        raise InputError(
            f"the members of {sheet.name} have {kind}, but {listing(odd, 10)} "
            f"{'does' if len(odd) == 1 else 'do'} not; add {option('ignore', odd)}, or choose "
            "members of one kind with --members"
        )
