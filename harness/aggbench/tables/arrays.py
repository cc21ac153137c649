"""A `PredictionTable` from the arrays or frames that the Python functions take."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from aggbench import limits
from aggbench.arrays import Integers, Times
from aggbench.contracts.loss import Predicts
from aggbench.contracts.table import Classes, PredictionTable
from aggbench.errors import InputError
from aggbench.tables.column import Column
from aggbench.tables.context import read_series, read_weights
from aggbench.tables.dates import read_times
from aggbench.tables.files.frames import as_frame, as_series, frame_sheet, is_pandas
from aggbench.tables.grid import Grid, Values, column_values
from aggbench.tables.spelling import Spelling
from aggbench.tables.tasks import coded, coded_like, infer_task, usual_positive
from aggbench.tables.wide import all_members, members_named


def table_from_arrays(
    predictions: object,
    target: object,
    *,
    weights: ArrayLike | None = None,
    predicts: Predicts | None = None,
    like: PredictionTable | None = None,
) -> PredictionTable:
    """Predictions (n, M) or (n, M, C), or a frame, beside their target (n,). NaN is kept.

    Every column is a member. Classes that nothing names are in sorted order, as in scikit-learn.
    Rows that continue the table `like` take its task and classes.
    A C-contiguous float64 array is neither copied nor read.
    """
    outcomes = _target(target)
    if (frame := as_frame(predictions)) is None:
        grid = _grid(predictions)
    else:
        _check_length(frame.shape, len(outcomes.array), "the target")
        sheet = frame_sheet(frame, "the predictions")
        labels = outcomes.classes if like is None else like.classes or ()
        grid = all_members(sheet, labels, predicts).read(sheet, keep_nan=True)
    array = grid.values.array
    _check_length(array.shape, len(outcomes.array), "the target")
    if array.ndim == 3 and grid.classes is None:
        count, known = array.shape[2], () if like is None else like.classes or ()
        grid = replace(
            grid, classes=known if len(known) == count else _classes_of_axis(outcomes, count)
        )
    if like is not None:
        table = coded(grid, outcomes, like.task, like.classes)
    elif grid.classes is None and grid.values.labels is None and outcomes.labels is None:
        table = PredictionTable(array, outcomes.array, grid.members)
    else:
        positive = usual_positive(outcomes) if grid.values.labels is None else None
        table = coded(grid, outcomes, *infer_task(grid, outcomes, predicts, positive))
    if weights is None:
        return table
    column = _column(_cells(weights, "the row weights"), "the row weights")
    _check_length(array.shape, len(column.cells), "the row weights")
    return replace(table, weights=read_weights(column))


def predictions_like(
    predictions: object, members: tuple[str, ...], like: PredictionTable
) -> PredictionTable:
    """New predictions of `members`, coded with the task and classes of `like`, with no target.

    A frame's columns are matched by name, and an array's by position.
    """
    frame = as_frame(predictions)
    if frame is not None:
        if members == _numbered(frame.width) and set(members).isdisjoint(frame.columns):
            frame.columns = list(members)  # The model was fitted to an array, and knows no names.
        sheet = frame_sheet(frame, "the predictions")
        return coded_like(members_named(sheet, members, like).read(sheet, keep_nan=True), like)
    grid = _grid(predictions)
    shape = grid.values.array.shape
    if shape[1] != len(members) or shape[2:] not in ((), (len(like.classes or ()),)):
        classes = f" and {len(like.classes)} classes" if like.classes else ""
        raise InputError(
            f"the model has {len(members)} members{classes}, but the predictions are {shape}; give "
            "one column for each member, in the order of the fit"
        )
    return coded_like(replace(grid, members=members), like)


def times_from(values: object) -> Times:
    """Dates, times or numbers in any of their spellings, none of them missing."""
    return read_times(_column(_cells(values, "the times"), "the times"), None)


def series_from(values: object) -> tuple[Integers, tuple[str, ...]]:
    """The number of each row's series, and the name of each series."""
    cells = _cells(values, "the series").alias("series")
    return read_series(frame_sheet(cells.to_frame(), "the series"), ["series"])


def _cells(values: object, what: str) -> pl.Series:
    if isinstance(values, pl.Series) or (is_pandas(values) and np.ndim(np.asarray(values)) == 1):
        return as_series(values)
    return as_series(_vector(values, what))


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _array(values: object, what: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, np.nan, values.data)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length; make them equal") from None
    if array.dtype.kind in "cm":
        raise InputError(f"{what} must be real numbers or labels, not {array.dtype}")
    return array


def _grid(predictions: object) -> Grid:
    array = _array(predictions, "the predictions")
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(
            "the predictions must be (n, M), with a column for each member, or (n, M, C), but "
            f"they are {array.shape}"
        )
    limits.check_shape(*array.shape)
    members = _numbered(array.shape[1])
    if array.dtype.kind in "fiub":
        return Grid(Values(np.ascontiguousarray(array, dtype=np.float64)), members)
    width = array[0].size
    column = Column(
        as_series(array.reshape(-1)).alias("predictions"),
        Spelling("."),
        lambda cell: f"row {cell // width + 1}, position {cell % width}",
    )
    values = column_values(column, keep_nan=True)
    return Grid(Values(values.array.reshape(array.shape), values.labels), members)


def _vector(values: object, what: str) -> NDArray[Any]:
    array = _array(values, what)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise InputError(f"{what} must be (n,), with one value for each row, not {array.shape}")
    return array.reshape(-1)


def _column(cells: pl.Series, what: str) -> Column:
    return Column(cells.alias(what), Spelling("."), lambda row: f"row {row + 1}")


def _target(target: object) -> Values:
    array = _vector(target, "the target")
    if array.dtype.kind in "fiub":
        return Values(np.ascontiguousarray(array, dtype=np.float64))
    return column_values(_column(as_series(array), "the target"), keep_nan=True)


def _check_length(shape: tuple[int, ...], length: int, what: str) -> None:
    if shape[0] != length or 0 in shape:
        turn = "; transpose the predictions" if shape[1] == length != shape[0] else ""
        raise InputError(
            f"the predictions are {shape}, but {what} has {length} values; each row needs "
            f"predictions and one value{turn}"
        )


def _classes_of_axis(target: Values, count: int) -> Classes:
    labels = target.distinct()
    if set(labels) <= set(range(count)):
        return tuple(range(count))
    if len(labels) != count:
        raise InputError(
            f"the predictions have {count} classes, but the target has {len(labels):,} different "
            f"values; give it as class numbers from 0 to {count - 1}"
        )
    return tuple(labels)
