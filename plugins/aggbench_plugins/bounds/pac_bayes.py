"""PAC-Bayes bounds that read only r = sum_j w_j Rh_j and KL = KL(w, prior)."""

import math
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from aggbench.arrays import Floats
from aggbench.contracts.bound import Claim, Evidence
from aggbench.numerics.kl import kl_upper, xi
from aggbench_plugins._lambda_bound import best_lambda
from aggbench_plugins.bounds._contending import may_spread
from aggbench_plugins.bounds._gibbs import GibbsCertificate, complexity, empirical_gibbs


class McAllester(GibbsCertificate):
    """McAllester's PAC-Bayes bound.

    r + sqrt((KL + log(2 sqrt(n) / delta)) / (2n)).
    """

    name = "pac_bayes_mcallester"

    def limit(self, evidence: Evidence) -> Floats:
        cost = complexity(evidence, 2 * math.sqrt(evidence.n))
        return empirical_gibbs(evidence) + np.sqrt(cost / 2)


class PacBayesKl(GibbsCertificate):
    """The PAC-Bayes-kl bound of Seeger and Maurer.

    The largest G with kl(r, G) <= (KL + log(xi(n) / delta)) / n. With `constant = "root"` the
    usual, larger 2 sqrt(n) stands for xi(n).
    """

    name = "pac_bayes_kl"

    constant: Literal["exact", "root"] = "exact"

    def limit(self, evidence: Evidence) -> Floats:
        constant = xi(evidence.n) if self.constant == "exact" else 2 * math.sqrt(evidence.n)
        return kl_upper(empirical_gibbs(evidence), complexity(evidence, constant))

    def contends(self, claim: Claim) -> bool:
        return may_spread(claim) and claim.setting.loss.zero_or_one


class Catoni(GibbsCertificate):
    """Catoni's PAC-Bayes bound, for a constant c that is fixed before the data.

    (1 - exp(-c r - (KL + log(1 / delta)) / n)) / (1 - exp(-c)). With no `c` it is the least over
    the k values 3, 1, 1/3, ... down to about sqrt(8 log(1 / delta) / n), each at delta / k.
    """

    name = "pac_bayes_catoni"

    c: PositiveFloat | None = None

    def limit(self, evidence: Evidence) -> Floats:
        grid = self._grid(evidence)[:, None]
        exponents = grid * empirical_gibbs(evidence) + complexity(evidence, len(grid))
        return np.asarray((np.expm1(-exponents) / np.expm1(-grid)).min(axis=0))

    def _grid(self, evidence: Evidence) -> Floats:
        if self.c is not None:
            return np.array([self.c])
        least = math.sqrt(-8 * math.log(evidence.delta) / evidence.n)
        return np.asarray(3.0 ** (1 - np.arange(1 + max(0, round(math.log(3 / least, 3))))))


class PacBayesLambda(GibbsCertificate):
    """The PAC-Bayes-lambda bound of Thiemann et al., at its best lambda.

    r + c + sqrt(c^2 + 2 r c), with c = (KL + log(2 sqrt(n) / delta)) / n.
    """

    name = "pac_bayes_lambda"

    def limit(self, evidence: Evidence) -> Floats:
        gibbs = empirical_gibbs(evidence)
        return best_lambda(gibbs, evidence.divergence, evidence.n, evidence.delta)[1]
