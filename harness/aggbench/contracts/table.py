"""Predictions and outcomes side by side, before a loss is applied."""

from dataclasses import dataclass
from typing import Literal

from aggbench.arrays import Floats, Integers, Times

Task = Literal["number", "probability", "label"]
Label = str | int | float | bool
Classes = tuple[Label, ...]


@dataclass(frozen=True)
class PredictionTable:
    """K rows of a target and of M members' predictions, as numbers."""

    predictions: Floats
    """(K, M) numbers, probabilities of class 1 or class numbers, or (K, M, C) probabilities.

    NaN marks a missing prediction, in a table that was read with those kept.
    """
    target: Floats
    """(K,). Class numbers where `classes` is given."""
    members: tuple[str, ...]
    task: Task = "number"
    """What the predictions are."""
    classes: Classes | None = None
    """The label of each class number."""
    weights: Floats | None = None
    """(K,), all positive."""
    groups: Integers | None = None
    """(K,) codes. Rows of one group depend on each other."""
    folds: Integers | None = None
    """(K,) codes of the user's own folds."""
    series: Integers | None = None
    """(K,) codes of separate time series."""
    series_names: tuple[str, ...] = ()
    times: Times | None = None
    """(K,). From the time column or, where none was named, from a date column of the table."""
    test: "PredictionTable | None" = None
    """Further rows of the same members, to score on and never to learn from."""
    notes: tuple[str, ...] = ()
    """What was inferred or left out, in sentences for the user."""
