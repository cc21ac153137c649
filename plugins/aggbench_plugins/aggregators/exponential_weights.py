"""Exponential weights, as a mixture and as a random draw."""

import numpy as np
from pydantic import PositiveFloat

from aggbench.contracts.aggregator import AggregatorWithPrior
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench_plugins.aggregators._tilting import gibbs_weights


class ExponentialWeights(AggregatorWithPrior):
    """The mixture with weights that fall exponentially in the members' summed losses.

    w_j is proportional to prior_j exp(-eta n Rh_j), where Rh_j is member j's mean loss on the
    sample. `eta` applies to the raw loss; by default it is 1 over the loss's range.
    """

    name = "exponential_weights"
    depends_on = "counts"
    traits = frozenset({"exponential weights", "exponential weights at a preset temperature"})

    eta: PositiveFloat | None = None

    def fit_batch(self, samples: Samples) -> Fits:
        eta = 1 / samples.loss_scale if self.eta is None else np.full(len(samples), self.eta)
        weights = gibbs_weights(samples, eta, self.prior_weights(samples.setting))
        return Fits(weights, details={"eta": eta})


class Randomized(ExponentialWeights):
    """The Gibbs predictor: one member drawn from the exponential weights.

    It is scored by its exact expected risk sum_j w_j R_j, so it needs no convexity.
    """

    name = "randomized"
    output = "draw"
