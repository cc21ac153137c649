"""From combined predictions back to classes."""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.loss import Loss
from aggbench.numerics.weighting import plurality


def chosen_classes(predictions: Floats, loss: Loss) -> Integers:
    """The class numbers (K, J) that (K, J) or (K, J, C) point to. A tie goes to the lowest."""
    return (predictions > 0 if loss.predicts == "score" else plurality(predictions)).astype(np.intp)
