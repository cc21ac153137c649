"""Weights in inverse proportion to the members' risks."""

import numpy as np
from pydantic import PositiveFloat

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench_plugins.aggregators._risks import comparable_risks


class InverseRisk(Aggregator):
    """The mixture with weights inversely proportional to mean loss.

    w_j is proportional to 1 / Rh_j^power. Members of risk 0, if any, share all the weight.
    """

    name = "inverse_risk"
    depends_on = "counts"

    power: PositiveFloat = 1.0

    def fit_batch(self, samples: Samples) -> Fits:
        risks = comparable_risks(samples)
        least = risks.min(axis=1, keepdims=True)
        weights = np.divide(least, risks, out=np.ones(risks.shape), where=risks > 0) ** self.power
        return Fits(weights / weights.sum(axis=1, keepdims=True))
