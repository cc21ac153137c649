"""Misclassification."""

import numpy as np

from aggbench.arrays import Floats, Interval
from aggbench.contracts.loss import Loss
from aggbench.numerics.weighting import plurality


class ZeroOne(Loss):
    """1 for a wrong label and 0 for a right one. A mixture is a weighted vote.

    A member that gives probabilities votes for its likeliest class. A tied vote goes to the
    lowest class.
    """

    name = "zero_one"
    predicts = "label"
    plurality = True
    zero_or_one = True

    def values(self, predictions: Floats, target: Floats) -> Floats:
        return np.asarray(plurality(predictions) != target, dtype=np.float64)

    def range(self, values: Interval | None, class_axis: bool) -> Interval:
        return 0.0, 1.0
