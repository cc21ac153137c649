"""Occam bounds: a limit u_j on each member's risk at level prior_j delta, and a union over members.

With probability 1 - delta every R_j <= u_j, so the Gibbs risk is at most sum_j w_j u_j.
"""

from abc import abstractmethod

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Claim, Evidence
from aggbench.numerics.binomial import binomial_upper
from aggbench.numerics.kl import kl_upper
from aggbench_plugins._hoeffding import mean_deviation
from aggbench_plugins.bounds._contending import learns, suits_betting, suits_kl
from aggbench_plugins.bounds._gibbs import (
    NEGLIGIBLE,
    READS_PER_DRAW,
    GibbsCertificate,
    averaged,
    unit_risks,
)


class _Occam(GibbsCertificate):
    def limit(self, evidence: Evidence) -> Floats:
        needed = evidence.weights > NEGLIGIBLE
        # The limits do not depend on the weights, so all rules fill in one table.
        known = evidence.samples.shared(
            (type(self), evidence.delta, evidence.prior.tobytes()),
            lambda: np.full(needed.shape, np.nan),
        )
        self._afford(evidence, int(needed.sum(axis=1).max()))
        if len((missing := np.nonzero(needed & np.isnan(known)))[0]):
            levels = evidence.delta * evidence.prior[missing[1]]
            known[missing] = self._member_limits(evidence, missing, levels)
        return averaged(evidence, np.where(needed, known, 1.0))

    def _afford(self, evidence: Evidence, members: int) -> None:
        pass

    @abstractmethod
    def _member_limits(
        self, evidence: Evidence, pairs: tuple[Integers, ...], levels: Floats
    ) -> Floats:
        """u for each pair of a sample and a member, at its own level."""


class OccamHoeffding(_Occam):
    """Hoeffding's inequality with a union over the members.

    u_j = Rh_j + sqrt(log(1 / (prior_j delta)) / (2n)).
    """

    name = "occam_hoeffding"

    def _member_limits(
        self, evidence: Evidence, pairs: tuple[Integers, ...], levels: Floats
    ) -> Floats:
        return np.asarray(unit_risks(evidence)[pairs] + mean_deviation(levels, evidence.n))


class OccamKl(_Occam):
    """Chernoff's bound with a union over the members.

    u_j is the largest u with kl(Rh_j, u) <= log(1 / (prior_j delta)) / n.
    """

    name = "occam_kl"

    def _member_limits(
        self, evidence: Evidence, pairs: tuple[Integers, ...], levels: Floats
    ) -> Floats:
        return kl_upper(unit_risks(evidence)[pairs], -np.log(levels) / evidence.n)

    def contends(self, claim: Claim) -> bool:
        return learns(claim) and suits_kl(claim)


class OccamBinomial(_Occam):
    """The exact binomial limit with a union over the members, for losses of 0 or 1.

    u_j is the largest u with P(Binomial(n, u) <= n Rh_j) >= prior_j delta.
    """

    name = "occam_binomial"
    assumes = (*GibbsCertificate.assumes, assumptions.zero_or_one_loss)

    def _member_limits(
        self, evidence: Evidence, pairs: tuple[Integers, ...], levels: Floats
    ) -> Floats:
        errors = np.rint(evidence.samples.risks[pairs] * evidence.n)
        low, high = evidence.loss_range
        return (binomial_upper(errors, evidence.n, levels) - low) / (high - low)

    def contends(self, claim: Claim) -> bool:
        return learns(claim)


class OccamBetting(_Occam):
    """A betting limit with a union over the members. It adapts to the variance of the losses.

    u_j is `held_out_betting`'s limit for member j's losses, at level prior_j delta.
    """

    name = "occam_betting"
    depends_on = "order"

    def _afford(self, evidence: Evidence, members: int) -> None:
        evidence.afford(evidence.n * max(members, READS_PER_DRAW))

    def _member_limits(
        self, evidence: Evidence, pairs: tuple[Integers, ...], levels: Floats
    ) -> Floats:
        from aggbench_plugins.bounds._betting import member_limits

        samples = evidence.samples
        return member_limits(
            samples.draws.rows.losses, evidence.loss_range, samples.in_random_order, pairs, levels
        )

    def contends(self, claim: Claim) -> bool:
        return learns(claim) and suits_betting(claim)
