"""The PAC-Bayes bound of Jang et al. (2023), from coin betting."""

import math

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.bound import Claim, Evidence
from aggbench.numerics.kl import xi
from aggbench_plugins.bounds._contending import may_spread
from aggbench_plugins.bounds._gibbs import NEGLIGIBLE, GibbsCertificate, complexity


class CoinBetting(GibbsCertificate):
    """The coin-betting bound: the tightest PAC-Bayes bound here for losses of small variance.

    The largest sum_j w_j m_j with sum_j w_j psi_j(m_j) <= A = KL + log(Z / delta), where
    psi_j(m) = max over b in [0, 1 / (1 - m)] of sum_i log(1 + b (m - L_ij)). It is computed by
    its dual, any point of which is an upper bound: the least over v_j >= 1 of

        sum_j w_j v_j - exp(sum_j w_j mean_i log(v_j - L_ij) - A / n).

    Z = xi(n), which makes it at most `pac_bayes_kl`; that form is not published, and
    docs/bounds.md has the proof. With `anytime`, Z = sqrt(pi) Gamma(n + 1) / Gamma(n + 1/2), the
    authors' constant, which holds for all n at once.
    """

    name = "pac_bayes_coin_betting"

    anytime: bool = False

    def limit(self, evidence: Evidence) -> Floats:
        from aggbench_plugins.bounds._coin_betting import dual_minima

        samples, n = evidence.samples, evidence.n
        weights = np.where(evidence.weights > NEGLIGIBLE, evidence.weights, 0.0)
        evidence.afford(samples.draws.index.shape[1] * np.count_nonzero(weights, axis=1).max())
        costs = complexity(evidence, _anytime_constant(n) if self.anytime else xi(n))
        # The members left out are charged the largest loss, and the rest get the whole budget.
        kept = weights.sum(axis=1)
        minima = dual_minima(samples, evidence.loss_range, weights / kept[:, None], costs / kept)
        return np.where(minima >= 1, 1.0, kept * minima + (evidence.weights - weights).sum(axis=1))

    def contends(self, claim: Claim) -> bool:
        return may_spread(claim) and not claim.setting.loss.zero_or_one


def _anytime_constant(n: int) -> float:
    from scipy.special import poch

    return math.sqrt(math.pi) * float(poch(n + 0.5, 0.5))
