"""The weights that minimise the PAC-Bayes-lambda bound."""

import numpy as np
from pydantic import Field

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import AggregatorWithPrior
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.numerics.kl import divergence
from aggbench_plugins._lambda_bound import best_lambda
from aggbench_plugins.aggregators._risks import comparable_risks
from aggbench_plugins.aggregators._tilting import gibbs_weights, tilted


class PacBayesLambda(AggregatorWithPrior):
    """Exponential weights at the temperature that minimises a PAC-Bayes bound (Thiemann et al.).

    With losses divided by their range, r = sum_j w_j Rh_j and
    c = (KL(w, prior) + log(2 sqrt(n) / delta)) / n, it alternates from w = prior between
    lambda = 2 / (sqrt(2 r / c + 1) + 1) and w_j proportional to prior_j exp(-lambda n Rh_j).
    Each round lowers r + c + sqrt(c^2 + 2 r c), which is the detail `objective`.
    """

    name = "pac_bayes_lambda"
    depends_on = "counts"
    traits = frozenset({"exponential weights"})

    delta: float = Field(default=0.05, gt=0, lt=1)

    def fit_batch(self, samples: Samples) -> Fits:
        prior, sizes, scale = self.prior_weights(samples.setting), samples.sizes, samples.loss_scale
        risks = comparable_risks(samples) / scale[:, None]
        finite = np.where(np.isinf(risks), 0.0, risks)
        rates, objective = np.zeros(len(samples)), np.full(len(samples), np.inf)
        moving = np.arange(len(samples))
        for _ in range(1000):
            n = sizes[moving]
            # Just above 0, the first temperature gives the prior on the members of finite risk.
            weights = tilted(risks[moving], rates[moving] * n + 1e-300, prior, samples.setting)
            gibbs: Floats = np.einsum("rm,rm->r", weights, finite[moving])
            rates[moving], bound = best_lambda(gibbs, divergence(weights, prior), n, self.delta)
            fell, objective[moving] = objective[moving] - bound >= 1e-12, bound
            if not len(moving := moving[fell]):
                break
        details = {"eta": rates / scale, "lambda": rates, "objective": objective}
        return Fits(gibbs_weights(samples, rates / scale, prior), details=details)
