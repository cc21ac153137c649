"""Q-aggregation."""

import numpy as np
from pydantic import Field, NonNegativeFloat

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import AggregatorWithPrior
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.numerics.weighting import ties_for_least
from aggbench.solvers.mixture import best_mixtures
from aggbench_plugins.aggregators._requirements import require_convex
from aggbench_plugins.aggregators._risks import comparable_risks


class QAggregation(AggregatorWithPrior):
    """Stacking with a price on each member's own risk, which gives the optimal rate log(M)/n.

    w minimises, over the simplex,

        Q(w) = (1 - nu) Rh(f_w) + nu sum_j w_j Rh_j + (beta / n) sum_j w_j log(1 / prior_j).

    `beta` matters only with a prior that is not uniform; by default it is 10 times the loss's
    range. The detail `gap` bounds Q(w) - min Q.
    """

    name = "q_aggregation"
    depends_on = "counts"
    traits = frozenset({"Q-aggregation"})

    nu: float = Field(default=0.5, ge=0, le=1)
    beta: NonNegativeFloat | None = None

    def check(self, setting: Setting) -> None:
        super().check(setting)
        require_convex(setting)

    def fit_batch(self, samples: Samples) -> Fits:
        beta = self._beta(samples)
        surprise = -np.log(self.prior_weights(samples.setting))
        prices = np.outer(beta / samples.sizes, surprise - surprise.min())
        if self.nu > 0:
            prices += self.nu * comparable_risks(samples)
        details = {"nu": np.full(len(samples), self.nu), "beta": beta}
        if self.nu == 1:
            weights = np.zeros(prices.shape)
            weights[np.arange(len(prices)), ties_for_least(prices).argmax(axis=1)] = 1.0
            return Fits(weights, details={**details, "gap": np.zeros(len(samples))})
        best = best_mixtures(samples, prices / (1 - self.nu))
        if best.gaps is not None:
            details["gap"] = (1 - self.nu) * best.gaps
        return Fits(best.weights, details=details)

    def _beta(self, samples: Samples) -> Floats:
        if self.beta is not None:
            return np.full(len(samples), self.beta)
        setting = samples.setting
        # The guarantee needs the range over all mixtures and targets, which can exceed that of
        # the members' losses.
        known = setting.loss.range(setting.value_range, setting.class_axis)
        if known is None or setting.loss.unit:
            return 10 * samples.loss_scale
        return np.full(len(samples), 10 * (known[1] - known[0]))
