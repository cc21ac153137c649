"""Hoeffding's inequality in the forms that several bounds use."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.bound import Evidence


def difference_deviation(evidence: Evidence) -> float:
    """What none of the M - 1 mean differences from the best member falls short by, in [0, 1]."""
    rivals = evidence.claim.setting.size - 1
    return 2 * float(mean_deviation(evidence.delta / rivals, evidence.n)) if rivals else 0.0


def mean_deviation(level: Floats | float, n: int) -> Floats:
    """sqrt(log(1 / level) / (2n)): how far a mean of n losses in [0, 1] falls short, at most."""
    return np.asarray(np.sqrt(-np.log(level) / (2 * n)))
