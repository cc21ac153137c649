"""Rows of predictions under a loss, with the statistics of each row computed once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from aggbench.arrays import Booleans, Floats, Integers, read_only
from aggbench.contracts.loss import Loss, residuals
from aggbench.numerics.threads import each

Statistic = Callable[["Rows"], Floats]
"""A function that gives each row an array. Define it once, at module level: it is a cache key."""


@dataclass(eq=False)
class Rows:
    """Predictions (K, M) or (K, M, C), encoded as `Loss.predicts` says, and a target (K,)."""

    predictions: Floats
    target: Floats
    loss: Loss
    _statistics: dict[Statistic, Floats] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.predictions, self.target = read_only(self.predictions), read_only(self.target)

    def __len__(self) -> int:
        return len(self.target)

    def __reduce__(self) -> tuple[type["Rows"], tuple[Floats, Floats, Loss]]:
        # The statistics are cheaper to compute again than to send to a worker.
        return Rows, (self.predictions, self.target, self.loss)

    def statistic(self, statistic: Statistic) -> Floats:
        """`statistic(self)`, computed on first use."""
        if statistic not in self._statistics:
            values = np.ascontiguousarray(statistic(self), dtype=np.float64)
            self._statistics[statistic] = read_only(values)
        return self._statistics[statistic]

    @property
    def losses(self) -> Floats:
        """Each member's loss on each row: (K, M)."""
        return self.statistic(member_losses)

    @property
    def for_mixtures(self) -> "Rows":
        """The smallest rows that give every mixture the same loss as these do."""
        return self._observed or self

    @cached_property
    def _observed(self) -> "Rows | None":
        smaller = self.loss.observed_only(self.predictions, self.target[:, None])
        return None if smaller is None else Rows(smaller[0], smaller[1][:, 0], self.loss)

    def take(self, index: Integers | Booleans | slice) -> "Rows":
        """Some of the rows, in the order of `index`."""
        if isinstance(index, slice) or index.dtype == np.bool_:
            return Rows(self.predictions[index], self.target[index], self.loss)
        # Several times faster than indexing, on short rows.
        return Rows(self.predictions.take(index, axis=0), self.target.take(index), self.loss)

    def loss_of(self, predictions: Floats) -> Floats:
        """The losses (K, J) of other predictions (K, J) or (K, J, C) for the same rows."""
        return self.loss.values(predictions, self.target[:, None])


def member_losses(rows: Rows) -> Floats:
    """L_ij = loss(f_j(x_i), y_i)."""
    return _by_block(rows.loss.values, rows, rows.predictions.shape[:2])


def member_residuals(rows: Rows) -> Floats:
    """f_j(x_i) - y_i. A quadratic loss of a mixture w is the squared length of their w-average."""
    return _by_block(residuals, rows, rows.predictions.shape)


def _by_block(
    function: Callable[[Floats, Floats], Floats], rows: Rows, shape: tuple[int, ...]
) -> Floats:
    """function(predictions, target), a few rows at a time so that temporaries stay small."""
    step = max(1, 2**16 // math.prod(rows.predictions.shape[1:]))
    if (
        len(rows) <= step
        and (whole := function(rows.predictions, rows.target[:, None])).shape == shape
    ):
        return whole
    out = np.empty(shape)

    def fill(k: int) -> None:
        block = slice(k * step, (k + 1) * step)
        out[block] = function(rows.predictions[block], rows.target[block, None])

    each(fill, -(-len(rows) // step), work=4 * rows.predictions.size)
    return out
