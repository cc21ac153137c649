"""What the predictions are, and the numbering of classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.loss import Predicts
from aggbench.contracts.table import Classes, Label, PredictionTable, Task
from aggbench.errors import InputError, listing
from aggbench.tables.grid import Grid, Values, positions_of
from aggbench.tables.names import folded

_POSITIVE_OF = {"no": "yes", "n": "y", "negative": "positive", "neg": "pos", "f": "t", "-": "+"}
_MOST_INFERRED_CLASSES = 20


def infer_task(
    grid: Grid, target: Values, predicts: Predicts | None, positive: str | None
) -> tuple[Task, Classes | None]:
    """The task and its classes, of which the second of two is the positive one."""
    labels = target.classes
    if not (labels or np.isfinite(target.array).any()):
        raise InputError("the target has no value on any row; check --target")
    if grid.classes is not None:
        return "probability", grid.classes
    if grid.values.labels is not None:
        if target.labels is None:
            raise InputError(
                f"the target holds numbers, but {grid.members[0]!r} holds text such as "
                f"{grid.values.labels[0]!r}; check --target and --members"
            )
        return "label", _with_positive_last(with_further(tuple(labels), grid.values), positive)
    if target.labels is not None or positive is not None:
        return _task_of_two(predicts), _two_classes(labels or target.distinct(), positive)
    if predicts == "number" or not labels:
        return "number", None
    return _task_of_numbers(grid.values, labels, predicts)


def coded(grid: Grid, target: Values, task: Task, classes: Classes | None) -> PredictionTable:
    """The table with its labels written as positions among the classes."""
    predictions, outcomes = grid.values.array, target.array
    if classes is not None:
        outcomes = _positions(target, classes, "the target")
    if task == "label":
        predictions = _positions(grid.values, classes or (), "a member")
    elif grid.values.labels is not None:
        raise InputError(
            f"predictions must be numbers, not text such as {grid.values.labels[0]!r}; mend them"
        )
    elif grid.classes is not None and grid.classes != classes:
        order = positions_of(classes or (), grid.classes)
        if None in order or len(order) != len(grid.classes):
            raise InputError(
                f"the probabilities are of the classes {listing(map(str, grid.classes))}, not "
                f"{listing(map(str, classes or ()))}; give each member the same classes"
            )
        predictions = np.take(predictions, np.array(order), axis=2)
    return PredictionTable(predictions, outcomes, grid.members, task, classes)


def coded_like(grid: Grid, like: PredictionTable) -> PredictionTable:
    """Predictions with no target, coded with the task and the classes of `like`."""
    rows = len(grid.values.array)
    table = coded(grid, Values(np.full(rows, np.nan)), like.task, like.classes)
    return replace(table, target=np.zeros(rows))


def usual_positive(target: Values) -> str | None:
    """Of two labels, "yes" or its like, and else the second in sorted order."""
    labels = target.labels or ()
    return str(_with_positive_last(labels, None)[-1]) if len(labels) == 2 else None


def with_further(classes: Classes, values: Values) -> Classes:
    """The classes, followed by those of `values` that are not among them."""
    labels = values.distinct()
    places = zip(labels, positions_of(labels, classes), strict=True)
    return classes + tuple(label for label, position in places if position is None)


def describe_task(table: PredictionTable) -> str:
    """A sentence on what the predictions were taken to be."""
    names = [str(label) for label in table.classes or ()]
    if table.task == "label":
        return f"Task: classification from hard labels; the classes are {listing(names, 12)}."
    if table.predictions.ndim == 3:
        return f"Task: classification from probabilities of the classes {listing(names, 12)}."
    if names:
        kind = "probabilities" if table.task == "probability" else "scores"
        return f"Task: classification from {kind} of class {names[-1]!r} against {names[0]!r}."
    if Values(table.target).classes == [0, 1]:
        return "Task: regression; the predictions are taken as numbers, not as probabilities."
    return "Task: regression; the predictions are numbers."


def _task_of_two(predicts: Predicts | None) -> Task:
    return "number" if predicts in ("number", "score") else "probability"


def _task_of_numbers(
    values: Values, labels: list[Label], predicts: Predicts | None
) -> tuple[Task, Classes | None]:
    array = values.array
    binary = next((pair for pair in ((0, 1), (-1, 1)) if set(labels) <= set(pair)), None)
    if predicts is None and len(labels) < 2:
        return "number", None
    if predicts != "score" and (predicted := values.classes):
        classes = tuple(sorted({*labels, *predicted, *(binary or ())}))
        counted = any(classes == tuple(range(start, start + len(classes))) for start in (0, 1))
        few = len(classes) <= min(_MOST_INFERRED_CLASSES, len(array) / 2)
        evident = len(classes) == len(labels) and few and (counted or binary is not None)
        wanted = predicts == "label" or (predicts == "probability" and not binary)
        if evident or wanted:
            return "label", classes
    within = not (values.span[0] < 0 or values.span[1] > 1)
    if binary is not None and (within or predicts is not None):
        return _task_of_two(predicts), binary
    if len(labels) == 2 and (predicts is not None or (within and len(array) >= 10)):
        return _task_of_two(predicts), _two_classes(labels, None)
    return "number", None


def _two_classes(labels: list[Label], positive: str | None) -> Classes:
    if len(labels) != 2:
        raise InputError(
            f"the target has {len(labels):,} different value{'s' * (len(labels) != 1)} "
            f"({listing(map(str, labels), 5)}), but one number per member serves two classes only; "
            "check --target, or give each member a column per class, named as in "
            f"model_{labels[0]} (in a long table, name the classes with --class-column)"
        )
    classes = _with_positive_last(tuple(labels), positive)
    if positive is None and _POSITIVE_OF.get(folded(str(classes[0]))) != folded(str(classes[1])):
        raise InputError(
            f"the target's classes are {listing(map(str, labels))}; say which one the members "
            "give the probability of with --positive"
        )
    return classes


def _with_positive_last(classes: Classes, positive: str | None) -> Classes:
    if positive is None:
        last = [c for c in classes if folded(str(c)) in _POSITIVE_OF.values() and len(classes) == 2]
    elif (position := positions_of([positive], classes)[0]) is None:
        raise InputError(
            f"--positive {positive!r} is not a class; choose from {listing(map(str, classes))}"
        )
    else:
        last = [classes[position]]
    return (*(label for label in classes if label not in last), *last)


def _positions(values: Values, classes: Sequence[Label], whose: str) -> Floats:
    labels = values.distinct()
    positions = positions_of(labels, classes)
    if None in positions:
        raise InputError(
            f"{whose} holds {labels[positions.index(None)]!r}, which is none of the classes "
            f"{listing(map(str, classes), 12)}; mend it"
        )
    found = labels if values.labels is None else range(len(labels))
    if positions == list(found):
        return values.array
    # NaN sorts last, and so finds the NaN at the end.
    return np.array([*positions, np.nan])[np.searchsorted(np.array(found), values.array)]
