"""The best mixture of only some of the members, for many such subsets of one sample."""

from dataclasses import replace
from functools import partial

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import combine
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Samples
from aggbench.numerics.weighting import weighted_sum
from aggbench.seeds import stream
from aggbench.solvers.mixture import best_mixtures

# What a search costs for each prediction that it reads, where there is no Gram matrix.
_NEWTON_PASSES, _OTHER_PASSES = 40, 400


class Subsets:
    """One sample, as the smallest table that gives every mixture the same risk."""

    def __init__(self, samples: Samples) -> None:
        sample = samples.merged(0)
        rows, weights = sample.rows, sample.weights
        members = samples.setting.size
        if rows.loss.quadratic and members**2 < rows.predictions.size:
            rows = Rows(_root(samples.gram[0] * members), np.zeros(members), rows.loss)
            weights = np.ones(members)
        else:
            rows = rows.for_mixtures
        self._rows, self._weights = rows, weights
        self._setting = replace(samples.setting, class_axis=rows.predictions.ndim == 3)
        self.member_risks: Floats = samples.risks[0]

    def work(self, members: int) -> int:
        """About the number of operations in one call of `best` on this many members."""
        rows = self._rows
        if rows.loss.quadratic:
            passes = min(members, len(rows))
        else:
            passes = _NEWTON_PASSES if rows.loss.logarithmic else _OTHER_PASSES
        return rows.predictions[:, 0].size * members * passes

    def best(self, members: Integers) -> Floats:
        """The weights (M,) of the best mixture of these members."""
        weights = np.zeros(self._setting.size)
        if len(members) == 1:
            weights[members] = 1.0
            return weights
        rows = Rows(self._rows.predictions.take(members, 1), self._rows.target, self._rows.loss)
        setting = replace(self._setting, members=tuple(self._setting.members[j] for j in members))
        samples = CountedSamples(rows, self._weights[None], setting, partial(stream, 0))
        weights[members] = best_mixtures(samples).weights[0]
        return weights

    def risks(self, weights: Floats) -> Floats:
        """The risks (R,) of mixtures (R, M)."""
        losses = self._rows.loss_of(combine(self._rows.predictions, weights))
        return weighted_sum(self._weights / self._weights.sum(), losses)


def _root(gram: Floats) -> Floats:
    """A with A'A = G. The members are put on one scale first, so that a wild one harms no other."""
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(gram / divisors / divisors[:, None])
    return np.asarray(np.sqrt(values.clip(0))[:, None] * vectors.T * lengths)
