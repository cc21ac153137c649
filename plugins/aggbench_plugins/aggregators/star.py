"""The empirical star."""

import numpy as np

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.numerics.weighting import ties_for_least
from aggbench.solvers.segments import best_segments
from aggbench_plugins.aggregators._requirements import require_convex
from aggbench_plugins.aggregators._risks import comparable_risks


class Star(Aggregator):
    """Audibert's star: the best mixture of the best member with one other.

    With e the member of least empirical risk, it minimises Rh((1 - t) f_e + t f_j) over all j and
    t in [0, 1]. Ties go to the first member.
    """

    name = "star"
    depends_on = "counts"
    traits = frozenset({"the empirical star"})

    def check(self, setting: Setting) -> None:
        require_convex(setting)

    def fit_batch(self, samples: Samples) -> Fits:
        risks = comparable_risks(samples)
        centres = ties_for_least(risks).argmax(axis=1)
        partners, shares = best_segments(samples, centres)
        weights, each = np.zeros(risks.shape), np.arange(len(samples))
        weights[each, centres] = 1 - shares
        weights[each, partners] += shares
        return Fits(weights)
