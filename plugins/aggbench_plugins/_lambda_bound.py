"""The PAC-Bayes-lambda bound: a certificate, and the objective of the rules that minimise it."""

import numpy as np

from aggbench.arrays import Floats


def best_lambda(
    risk: Floats, divergence: Floats, n: Floats | int, delta: float
) -> tuple[Floats, Floats]:
    """The lambda that minimises (r + c / lambda) / (1 - lambda / 2), and that minimum.

    c = (divergence + log(2 sqrt(n) / delta)) / n. Row weights can sum to less than one row, and
    then the logarithm is that of one.
    """
    cost = (divergence + np.log(2 * np.sqrt(np.maximum(n, 1.0)) / delta)) / n
    root = np.sqrt(2 * risk / cost + 1)
    return 2 / (root + 1), risk + cost * (1 + root)
