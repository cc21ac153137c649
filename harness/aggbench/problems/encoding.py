"""Checking a table against a loss, and writing it so that a mixture is a weighted sum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aggbench import limits
from aggbench.arrays import Booleans, Floats, Interval
from aggbench.contracts.loss import Loss
from aggbench.contracts.rows import Rows
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, listing
from aggbench.rounds.schedule import schedule

# Probabilities that were saved with two decimals can miss a sum of 1 by this much per class.
_ROUNDING_PER_CLASS = 0.005
# Sums of squares of larger values could overflow.
_LARGEST = 1e145


def encode(
    table: PredictionTable, loss: Loss, *, in_time: bool = False
) -> tuple[PredictionTable, Rows]:
    """The table with its classes numbered as the loss needs, and its rows under the loss.

    Rows `in_time` may have missing values, and a later one has no say in the loss's defaults.
    """
    _refuse_non_finite(table.target, "the target", in_time)
    in_unit = loss.predicts in ("probability", "label") and _in_unit_interval(table.predictions)
    if not in_unit:
        _refuse_non_finite(table.predictions, table.members, in_time)
    if loss.predicts != "number" and table.classes is None:
        table = _number_classes(table, loss)
    predictions = encode_predictions(table, loss, in_unit=in_unit)
    scaled = loss.scaled_to(predictions, table.weights)
    if in_time and scaled != loss:
        scaled = _scaled_to_first_row(loss, table, predictions) or scaled
    return table, Rows(predictions, table.target, scaled)


def encode_predictions(table: PredictionTable, loss: Loss, *, in_unit: bool = False) -> Floats:
    """The predictions in the form that `loss.predicts` names. The target is not read.

    `in_unit` says that they are already known to lie in [0, 1].
    """
    predictions, classes = table.predictions, len(table.classes or ())
    if loss.predicts in ("number", "score"):
        if predictions.ndim == 3 or classes > 2:
            raise InputError(
                f"the {loss.name} loss needs one number per member and row, but these "
                "predictions are of classes; choose a loss on probabilities or labels"
            )
        return predictions
    if table.task == "label" and classes > 2:
        return _indicators(predictions, classes)
    probabilities = _checked_probabilities(table, loss, in_unit or _in_unit_interval(predictions))
    if loss.predicts == "probability":
        return probabilities
    if probabilities.ndim == 2:
        # Half rounds to the even 0, and NaN stays.
        return np.rint(probabilities)
    missing = np.isnan(probabilities[..., 0])
    return _indicators(np.where(missing, np.nan, probabilities.argmax(axis=2)), classes)


def check_range(table: PredictionTable, loss: Loss, interval: Interval) -> None:
    """Refuse a table that leaves the interval which the user says holds it."""
    if outside := first_outside(table, loss, interval):
        raise InputError(f"{outside} is outside the given range {list(interval)}; widen --range")


def first_outside(table: PredictionTable, loss: Loss, interval: Interval) -> str | None:
    """The place of a target or prediction outside `interval`; labels are not measured."""
    low, high = interval
    columns: list[tuple[Floats, Sequence[str] | str]] = []
    if loss.predicts != "label":
        columns.append((table.predictions, table.members))
    if loss.predicts == "number":
        columns.append((table.target, "the target"))
    for values, names in columns:
        if values.min() >= low and values.max() <= high:
            continue
        if (wrong := (values < low) | (values > high)).any():
            return _place(values, wrong, names)
    return None


def _refuse_non_finite(values: Floats, names: Sequence[str] | str, keep_missing: bool) -> None:
    # One pass with no temporary: a finite sum of squares proves that every value is finite.
    flat = values.ravel(order="K")
    with np.errstate(over="ignore", invalid="ignore"):
        if flat @ flat < _LARGEST**2:
            return
    if (wrong := np.isinf(values) if keep_missing else ~np.isfinite(values)).any():
        raise InputError(f"{_place(values, wrong, names)} is not a finite number; mend or drop it")
    if (wrong := np.abs(values) > _LARGEST).any():
        raise InputError(
            f"{_place(values, wrong, names)} is past the limit of {_LARGEST:g}; mend or rescale it"
        )


def _in_unit_interval(values: Floats) -> bool:
    """In one pass: read as unsigned integers, the floats of [0, 1] come before all others."""
    return bool(values.view(np.uint64).max(initial=0) <= np.float64(1).view(np.uint64))


def _place(values: Floats, wrong: Booleans, names: Sequence[str] | str) -> str:
    index = np.unravel_index(wrong.argmax(), wrong.shape)
    column = names if isinstance(names, str) else f"column {names[int(index[1])]!r}"
    return f"the value {values[index]:g} in row {index[0] + 1} of {column}"


def _number_classes(table: PredictionTable, loss: Loss) -> PredictionTable:
    predictions, target = table.predictions, table.target
    if loss.predicts == "label" and predictions.ndim == 2 and _other_labels(predictions, target):
        labels = np.unique(np.concatenate([predictions.ravel(), target]))
        labels = labels[~np.isnan(labels)]
        if _whole(labels) and not np.isin(labels, (0, 1)).all():
            return replace(
                table,
                predictions=_positions(predictions, labels),
                target=_positions(target, labels),
                task="label",
                classes=tuple(int(label) for label in labels),
            )
    if predictions.ndim == 3:
        labels = np.arange(predictions.shape[2], dtype=np.float64)
    else:
        labels = np.array([-1.0 if (target == -1).any() else 0.0, 1.0])
    classes = tuple(int(label) for label in labels)
    if (wrong := ~np.isin(target, labels) & ~np.isnan(target)).any():
        raise InputError(
            f"{_place(target, wrong, 'the target')} is not a class: with these predictions the "
            f"{loss.name} loss needs the target to be one of {listing(map(str, classes), 12)}; "
            "check --target and --loss"
        )
    return replace(table, target=_positions(target, labels), classes=classes)


def _other_labels(predictions: Floats, target: Floats) -> bool:
    """Whether the predictions are whole numbers, and not plainly the classes 0 and 1."""
    return not (_in_unit_interval(target) and _in_unit_interval(predictions)) and _whole(
        predictions
    )


def _whole(values: Floats) -> bool:
    return bool(np.array_equal(values, np.round(values), equal_nan=True))


def _positions(values: Floats, labels: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, np.searchsorted(labels, values))


def _indicators(labels: Floats, classes: int) -> Floats:
    limits.check_shape(len(labels), labels.shape[1], classes)
    indicators: Floats = (labels[..., None] == np.arange(classes)).astype(np.float64)
    indicators[np.isnan(labels)] = np.nan
    return indicators


def _checked_probabilities(table: PredictionTable, loss: Loss, in_unit: bool) -> Floats:
    values, classes = table.predictions, len(table.classes or ())
    if (values.shape[2] if values.ndim == 3 else 2) != classes:
        raise InputError(
            f"the target has {classes} classes, so the {loss.name} loss needs one probability "
            "per member and class"
        )
    if not in_unit and (wrong := (values < 0) | (values > 1)).any():
        raise InputError(
            f"{_place(values, wrong, table.members)} is not a probability, which the "
            f"{loss.name} loss needs; mend it or choose another --loss"
        )
    if values.ndim == 2:
        return values
    totals = (values.reshape(-1, classes) @ np.ones(classes)).reshape(values.shape[:2])
    error = np.abs(totals - 1)
    if (wrong := error > min(_ROUNDING_PER_CLASS * classes, 0.1) + 1e-9).any():
        raise InputError(
            f"class probabilities must sum to 1, but their sum is "
            f"{_place(totals, wrong, table.members)}"
        )
    return values / totals[..., None] if (error > 1e-12).any() else values


def _scaled_to_first_row(loss: Loss, table: PredictionTable, predictions: Floats) -> Loss | None:
    """A default with units is taken from the first row that sets it, and never from later rows."""
    order = np.arange(len(predictions))[schedule(len(predictions), table.times).order]
    scaled = (loss.scaled_to(predictions[row : row + 1], None) for row in order)
    return next((each for each in scaled if each != loss), None)
