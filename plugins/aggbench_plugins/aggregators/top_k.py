"""The average of the best few members."""

import numpy as np
from pydantic import PositiveInt

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.numerics.weighting import TIE_TOLERANCE
from aggbench_plugins.aggregators._risks import comparable_risks


class TopK(Aggregator):
    """The plain average of the k members with the least mean loss, or of all if there are fewer.

    Members that tie for the last places share them equally.
    """

    name = "top_k"
    depends_on = "counts"

    k: PositiveInt = 3

    def fit_batch(self, samples: Samples) -> Fits:
        risks = comparable_risks(samples)
        k = min(self.k, risks.shape[1])
        last = np.partition(risks, k - 1, axis=1)[:, k - 1, None]
        ahead = risks < last * (1 - TIE_TOLERANCE)
        tied = ~ahead & (risks <= last * (1 + TIE_TOLERANCE))
        places = k - ahead.sum(axis=1, keepdims=True)
        return Fits((ahead + tied * places / tied.sum(axis=1, keepdims=True)) / k)
