"""The learning curve in the dictionary's size."""

from functools import partial

import numpy as np
import polars as pl

from aggbench.arrays import Integers
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Samples
from aggbench.protocols.base import Cell
from aggbench.protocols.holdout.splits import Splits
from aggbench.protocols.holdout.subsets import Subsets
from aggbench.seeds import stream

_MOST_ORDERS = 24
_WORK = 2 * 10**9
# Without a Gram matrix each search reads the rows, so it gets only about this many predictions.
_MOST_CELLS, _FEWEST_ROWS = 500_000, 1000


class MemberCurve:
    """The held-out risks of the best member and the best mixture of random sub-dictionaries.

    Both are chosen on the training rows. The sizes are M, M/2, M/4, ..., 1, rounded up.
    """

    def __init__(self, cell: Cell, splits: Splits) -> None:
        self._cell, self._splits = cell, splits
        self._sizes = [len(cell.problem.table.members)]
        while self._sizes[0] > 1:
            self._sizes.insert(0, -(-self._sizes[0] // 2))
        self._risks = np.zeros((len(self._sizes), 2))
        most = max(_MOST_CELLS // self._sizes[-1], _FEWEST_ROWS)
        self.share = 1.0 if cell.problem.loss.quadratic else min(most / cell.n, 1.0)
        """The share of each fold's training rows that `add` is to be given."""

    def add(self, fold: int, samples: Samples, held_out: Rows) -> None:
        """Add one fold's part of the risks."""
        shares = self._splits.layout.shares[self._splits.held_out[fold]]
        training = Subsets(samples)
        scored = Subsets(
            CountedSamples(held_out, shares[None], samples.setting, partial(stream, 0))
        )
        orders = self._orders(fold, _WORK // (training.work(self._sizes[-1]) * len(self._splits)))
        for point, size in enumerate(self._sizes):
            subsets = np.unique(np.sort(orders[:, :size], axis=1), axis=0, return_counts=True)
            chances = shares.sum() * subsets[1] / len(orders)
            singles = [some[training.member_risks[some].argmin()] for some in subsets[0]]
            mixtures = np.array([training.best(some) for some in subsets[0]])
            self._risks[point, 0] += chances @ scored.member_risks[singles]
            self._risks[point, 1] += chances @ scored.risks(mixtures)

    def table(self) -> pl.DataFrame:
        """One row per size."""
        single, mixture = self._risks.T
        rows = np.full(len(single), round(self.share * self._cell.n))
        risks = {"single_risk": single, "mixture_risk": mixture}
        return pl.DataFrame({"members": self._sizes, "rows": rows} | risks)

    def _orders(self, fold: int, affordable: int) -> Integers:
        """Rotations of a random order, so that all members come first about equally often."""
        options, members = self._cell.options, self._sizes[-1]
        count = min(options.replicates, _MOST_ORDERS, members, max(affordable, 2))
        order = stream(options.seed, "members", fold).permutation(members)
        return np.array([np.roll(order, k * members // count) for k in range(count)])
