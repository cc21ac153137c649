"""Weighted sums in which a weight of zero removes a term, even an infinite one."""

import numpy as np

from aggbench.arrays import Booleans, Floats, Integers

TIE_TOLERANCE = 1e-12
"""Relative difference below which two sums count as equal: above rounding, below 1/n."""


def weighted_sum(weights: Floats, values: Floats) -> Floats:
    """weights @ values for non-negative weights, with 0 * infinity = 0."""
    with np.errstate(invalid="ignore"):
        total = np.asarray(weights @ values)
    if not np.isnan(total).any():
        return total
    infinite = np.isposinf(values)
    finite_part = weights @ np.where(infinite, 0.0, values)
    return np.where(weights @ infinite.astype(np.float64) > 0, np.inf, finite_part)


def softmax(exponents: Floats) -> Floats:
    """exp(exponents), normalised along the last axis; the largest exponent must be finite."""
    weights: Floats = exponents - exponents.max(axis=-1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def ties_for_least(values: Floats) -> Booleans:
    """Which entries along the last axis equal the least one, up to rounding."""
    least = values.min(axis=-1, keepdims=True)
    return np.asarray(values <= least + TIE_TOLERANCE * np.abs(least))


MAJORITY = 0.5 + TIE_TOLERANCE / 4
"""Class 1 of two wins above this share of a vote, so that a tie goes to class 0."""


def plurality(shares: Floats) -> Integers | Booleans:
    """The winners (K, J) of votes (K, J) for class 1, or (K, J, C). A tie goes to the lowest."""
    if shares.ndim == 2:
        return shares > MAJORITY
    # With the classes outermost in memory, comparing a few of them vectorises.
    negated = np.negative(shares.transpose(2, 0, 1), order="C").transpose(1, 2, 0)
    return np.asarray(ties_for_least(negated).argmax(axis=2))
