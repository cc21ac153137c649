"""Exponential weights with a cross-validated temperature."""

import math
from functools import partial

import numpy as np
from pydantic import Field

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import AggregatorWithPrior
from aggbench.contracts.draws import Draws
from aggbench.contracts.fit import Fits
from aggbench.contracts.rows import Statistic
from aggbench.contracts.samples import Samples
from aggbench.numerics.weighting import ties_for_least, weighted_sum
from aggbench_plugins.aggregators._risks import comparable
from aggbench_plugins.aggregators._tilting import gibbs_weights, tilted


class CrossValidatedExponentialWeights(AggregatorWithPrior):
    """Exponential weights at the temperature whose mixture does best on held-out rows.

    The grid is eta = 2^k / (n b) for k = 0 .. ceil(log2(16 n)), where b is the loss's range. Row i
    is in fold i mod `folds`. The eta of least held-out loss, or the smallest of several, is then
    used on all rows.
    """

    name = "cv_exponential_weights"
    depends_on = "order"
    traits = frozenset({"exponential weights"})

    folds: int = Field(default=5, ge=2, le=1000)

    def fit_batch(self, samples: Samples) -> Fits:
        sizes, prior = samples.sizes, self.prior_weights(samples.setting)
        powers = 2.0 ** np.arange(max(math.ceil(math.log2(16 * sizes.max())), 0) + 1)
        grid = np.outer(1 / (sizes * samples.loss_scale), powers)
        scores = np.empty(grid.shape)
        for some, folds in samples.folds(self.folds):
            trained = comparable(partial(_on_other_folds, folds))
            scores[some] = sum(
                fold.summed_losses(tilted(losses[:, None], grid[some], prior, samples.setting))
                for fold, losses in zip(folds, trained, strict=True)
            )
        # A smaller sample of the same batch has a shorter grid.
        scores[(powers >= 32 * sizes[:, None]) & (powers > 1)] = np.inf
        each, best = np.arange(len(samples)), ties_for_least(scores).argmax(axis=1)
        eta = grid[each, best]
        return Fits(gibbs_weights(samples, eta, prior), details={"eta": eta})


def _on_other_folds(folds: list[Draws], statistic: Statistic) -> Floats:
    """For each fold, the sums over the rest: (folds, R, M)."""
    sums = np.stack([fold.sums(statistic) for fold in folds])
    return weighted_sum(1 - np.eye(len(folds)), sums.reshape(len(folds), -1)).reshape(sums.shape)
