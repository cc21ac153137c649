"""What the built-in dictionaries share. Each fits the target's mean, or its classes' shares."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from aggbench import limits
from aggbench.arrays import Floats
from aggbench.contracts.dataset import Examples
from aggbench.contracts.dictionary import Context, Member
from aggbench.errors import InputError

Count = Annotated[int, Field(ge=1, le=limits.MEMBERS)]
_Result = TypeVar("_Result")


def once(function: Callable[[Floats], _Result]) -> Callable[[Floats], _Result]:
    """Work that members share. They are all shown one read-only array, so it is done once."""
    last: tuple[Floats, _Result] | None = None

    def remembered(features: Floats) -> _Result:
        nonlocal last
        if last is None or last[0] is not features or features.flags.writeable:
            last = features, function(features)
        return last[1]

    return remembered


def responses(context: Context) -> Floats:
    """The training target as one column, or as one indicator column to a class."""
    target = context.training().target[:, None]
    if context.classes is None:
        return target
    return np.asarray(target == np.arange(context.classes), dtype=np.float64)


def as_member(estimate: Callable[[Floats], Floats], context: Context) -> Member:
    """A member from an estimate of the mean of `responses`.

    No class gets less than half a training row's share, which keeps the log loss finite.
    """
    if context.classes is None:
        return estimate
    least = 0.5 / len(context.training().target)

    def predict(features: Floats) -> Floats:
        shares = np.maximum(estimate(features), least)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    return predict


def levels(context: Context, count: int) -> Floats:
    """Evenly spaced predictions from low to high: from one class to the other, if there are two.

    A number's range is set by its rare extremes, so its 5% and 95% points stand in for the ends.
    """
    if context.classes is None:
        low, high = np.quantile(context.training().target, [0.05, 0.95])
    else:
        low, high = -1 if context.loss.predicts == "score" else 0, 1
    return np.linspace(low, high, count)


def refuse_many_classes(context: Context, dictionary: str, instead: str) -> None:
    """Refuse a target that one number to a row cannot describe."""
    if (context.classes or 0) > 2:
        raise InputError(
            f"the members of {dictionary!r} give one number, which cannot choose among "
            f"{context.classes} classes; use {instead!r}"
        )


def varied_training(context: Context, dictionary: str) -> Examples:
    """The training rows, for models that cannot be fitted to a constant."""
    features, target = training = context.training()
    if not np.ptp(features, axis=0).any() or not np.ptp(target):
        raise InputError(
            f"{dictionary!r} has nothing to learn, because the features or the target of its "
            "training rows are all alike; use 'constants', or raise `training_rows`"
        )
    return training


def unit_scaled(features: Floats, context: Context) -> Floats:
    """Each feature moved so that the population's values span [0, 1]."""
    low, high = context.span
    return np.asarray((features - low) / np.where(high > low, high - low, 1))


def standardiser(context: Context) -> Callable[[Floats], Floats]:
    """The map that gives each feature mean 0 and variance 1 on the training rows."""
    features = context.training().features
    mean = features.mean(axis=0)
    spread = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
    return once(lambda rows: (rows - mean) / spread)
