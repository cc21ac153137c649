"""The weighted vote that minimises the tandem bound."""

import numpy as np
from pydantic import Field

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import AggregatorWithPrior
from aggbench.contracts.fit import Fits
from aggbench.contracts.rows import member_losses
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.errors import NotApplicable
from aggbench.numerics.kl import divergence
from aggbench_plugins._lambda_bound import best_lambda
from aggbench_plugins.aggregators._requirements import require_few_members


class TandemVote(AggregatorWithPrior):
    """The vote whose weights minimise a bound on how often two members err together (Masegosa).

    With T_jk the share of rows on which both j and k err, t = w'Tw and
    c = (2 KL(w, prior) + log(2 sqrt(n) / delta)) / n, it alternates from w = prior between
    lambda = 2 / (sqrt(2 t / c + 1) + 1) and w = argmin w'Tw + 2 KL(w, prior) / (lambda n).
    Each round lowers 4 (t + c + sqrt(c^2 + 2 t c)), which is the detail `objective`.
    """

    name = "tandem_vote"
    depends_on = "counts"
    traits = frozenset({"the tandem vote"})

    delta: float = Field(default=0.05, gt=0, lt=1)

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if not setting.loss.plurality:
            raise NotApplicable(
                f"it bounds the error rate of a vote, which the {setting.loss.name} loss is not; "
                "it needs zero_one"
            )
        require_few_members(setting)

    def fit_batch(self, samples: Samples) -> Fits:
        from aggbench_plugins.aggregators._tandem import minimise_each

        prior, sizes = self.prior_weights(samples.setting), samples.sizes
        tandem = samples.mean_product(member_losses)
        weights = np.tile(prior, (len(samples), 1))
        rates, objective = np.zeros(len(samples)), np.full(len(samples), np.inf)
        moving, solved_at = np.arange(len(samples)), np.zeros(len(samples))
        for _ in range(1000):
            w = weights[moving]
            joint: Floats = np.einsum("rj,rj->r", np.matvec(tandem[moving], w), w)
            cost = 2 * divergence(w, prior)
            rates[moving], bound = best_lambda(joint, cost, sizes[moving], self.delta)
            fell, objective[moving] = objective[moving] - bound >= 1e-12, bound
            if not len(moving := moving[fell]):
                break
            minimise_each(tandem, prior, moving, rates * sizes, solved_at, weights)
        return Fits(weights, details={"lambda": rates, "objective": 4 * objective})
