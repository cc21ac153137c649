"""The members' empirical risks, in an order that survives infinite losses."""

from collections.abc import Callable

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.rows import Rows, Statistic, member_losses
from aggbench.contracts.samples import Samples
from aggbench.numerics.weighting import ties_for_least


def comparable_risks(samples: Samples) -> Floats:
    """The members' empirical risks, with at least one finite on every sample."""
    return comparable(samples.mean)


def comparable(total: Callable[[Statistic], Floats]) -> Floats:
    """`total` of the members' losses, (..., M), with at least one finite along the last axis.

    Where all are infinite, the limit of a growing cap on the loss decides: the members with the
    fewest infinite losses are compared on their finite ones.
    """
    risks = total(member_losses)
    if not np.isinf(risks[..., 0]).any():
        return risks
    hopeless = np.isinf(risks.min(axis=-1, keepdims=True))
    fewest = ties_for_least(total(_infinite_losses))
    return np.where(hopeless, np.where(fewest, total(_finite_losses), np.inf), risks)


def _infinite_losses(rows: Rows) -> Floats:
    return np.isinf(rows.losses).astype(np.float64)


def _finite_losses(rows: Rows) -> Floats:
    return np.where(np.isinf(rows.losses), 0.0, rows.losses)
