"""Certificates for a weighted vote. It errs only where half the weight is on wrong members."""

import math
from abc import abstractmethod

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, BoundValue, Claim, Evidence
from aggbench.contracts.rows import member_losses
from aggbench.numerics.kl import kl_lower, kl_upper
from aggbench_plugins.bounds._contending import learns, may_spread
from aggbench_plugins.bounds._gibbs import complexity, empirical_gibbs, rescaled
from aggbench_plugins.bounds._pairs import mean_over_pairs
from aggbench_plugins.bounds.occam import OccamBinomial
from aggbench_plugins.bounds.pac_bayes import PacBayesKl


class _Vote(Bound):
    kind = "certificate"
    assumes = (assumptions.independent_rows, assumptions.majority_vote, assumptions.bounded_loss)

    def evaluate(self, evidence: Evidence) -> BoundValue:
        return rescaled(*self._seen_and_limit(evidence), 0.0, 1.0)

    @abstractmethod
    def _seen_and_limit(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """The bound if the sample were the population, and the bound."""


class VoteFirstOrder(_Vote):
    """Twice the PAC-Bayes-kl bound, by Markov's inequality.

    2 kl_upper(r, (KL + log(2 sqrt(n) / delta)) / n).
    """

    name = "vote_first_order"

    def _seen_and_limit(self, evidence: Evidence) -> tuple[Floats, Floats]:
        return 2 * empirical_gibbs(evidence), 2 * PacBayesKl(constant="root").limit(evidence)

    def contends(self, claim: Claim) -> bool:
        return may_spread(claim)


class VoteOccam(_Vote):
    """Twice `occam_binomial`, which is the tighter one where few members have weight."""

    name = "vote_occam"

    def _seen_and_limit(self, evidence: Evidence) -> tuple[Floats, Floats]:
        return 2 * empirical_gibbs(evidence), 2 * OccamBinomial().limit(evidence)

    def contends(self, claim: Claim) -> bool:
        return learns(claim)


class VoteTandem(_Vote):
    """The tandem bound of Masegosa et al. (2020), which gains where members err apart.

    4 kl_upper(t, (2 KL + log(2 sqrt(n) / delta)) / n), where t is the share of the sample on
    which two members drawn from w both err.
    """

    name = "vote_tandem"

    def _seen_and_limit(self, evidence: Evidence) -> tuple[Floats, Floats]:
        tandem = mean_over_pairs(evidence, member_losses)
        cost = complexity(evidence, 2 * math.sqrt(evidence.n), members=2)
        return 4 * tandem, 4 * kl_upper(tandem, cost)


class VoteChebyshevCantelli(_Vote):
    """The Chebyshev-Cantelli bound, which reads both the Gibbs risk and the tandem risk.

    The least over mu < 1/2 of (T - 2 mu G + mu^2) / (1/2 - mu)^2, where T is an upper limit of the
    tandem risk, and G a lower limit of the Gibbs risk for mu >= 0 and an upper one otherwise.
    """

    name = "vote_chebyshev_cantelli"

    def _seen_and_limit(self, evidence: Evidence) -> tuple[Floats, Floats]:
        gibbs, tandem = empirical_gibbs(evidence), mean_over_pairs(evidence, member_losses)
        constant = 4 * math.sqrt(evidence.n)
        one, two = complexity(evidence, constant), complexity(evidence, constant, members=2)
        limit = _best_shift(kl_upper(tandem, two), kl_lower(gibbs, one), kl_upper(gibbs, one))
        return _best_shift(tandem, gibbs, gibbs), limit

    def contends(self, claim: Claim) -> bool:
        return may_spread(claim)


def _best_shift(tandem: Floats, lower: Floats, upper: Floats) -> Floats:
    best = 4 * tandem
    for gibbs in (lower, upper):
        mu = np.divide(gibbs / 2 - tandem, 0.5 - gibbs, np.zeros(len(best)), where=gibbs < 0.5)
        mu[mu >= 0.5] = 0.0
        moment = tandem - 2 * mu * np.where(mu >= 0, lower, upper) + mu**2
        best = np.minimum(best, moment / (0.5 - mu) ** 2)
    return best
