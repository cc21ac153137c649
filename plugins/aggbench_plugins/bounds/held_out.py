"""Certificates from m losses of one predictor on rows that it never saw. They suit any rule."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Assumption, BoundValue, Claim, Evidence, HeldOut, HeldOutBound
from aggbench.errors import NotApplicable
from aggbench.numerics.binomial import binomial_upper
from aggbench.numerics.kl import kl_upper
from aggbench_plugins._hoeffding import mean_deviation
from aggbench_plugins.bounds._contending import suits_betting, suits_kl
from aggbench_plugins.bounds._gibbs import READS_PER_DRAW, rescaled


class _OnUnitLosses(HeldOutBound):
    assumes: ClassVar[tuple[Assumption, ...]] = (
        assumptions.independent_rows,
        assumptions.bounded_loss,
    )

    def evaluate(self, evidence: Evidence) -> BoundValue:
        held = evidence.held_out
        assert held is not None
        limit = self._limit(held, evidence)
        return rescaled(held.mean, limit, *held.range)

    @abstractmethod
    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        """The bound for losses in [0, 1]."""


class HeldOutHoeffding(_OnUnitLosses):
    """Hoeffding's inequality on held-out rows.

    mean + sqrt(log(1 / delta) / (2m)).
    """

    name = "held_out_hoeffding"

    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        return held.mean + mean_deviation(evidence.delta, held.size)


class HeldOutKl(_OnUnitLosses):
    """Chernoff's bound on held-out rows.

    The largest u with kl(mean, u) <= log(1 / delta) / m.
    """

    name = "held_out_kl"

    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        return kl_upper(held.mean, -math.log(evidence.delta) / held.size)

    def contends(self, claim: Claim) -> bool:
        return suits_kl(claim)


class HeldOutBinomial(HeldOutKl):
    """The exact (Clopper-Pearson) limit on held-out rows, for losses of 0 or 1.

    The largest u with P(Binomial(m, u) <= errors) >= delta. A random draw among several members
    has losses between 0 and 1, and gets `held_out_kl` instead.
    """

    name = "held_out_binomial"
    assumes = (*HeldOutKl.assumes, assumptions.zero_or_one_loss)

    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        exact = binomial_upper(np.rint(held.mean * held.size), held.size, evidence.delta)
        return np.where(held.zero_or_one, exact, super()._limit(held, evidence))

    def contends(self, claim: Claim) -> bool:
        return True


class HeldOutEmpiricalBernstein(_OnUnitLosses):
    """The empirical Bernstein bound of Maurer and Pontil on held-out rows.

    mean + sqrt(2 v log(2 / delta) / m) + 7 log(2 / delta) / (3 (m - 1)), where v is the sample
    variance.
    """

    name = "held_out_empirical_bernstein"

    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        if held.size < 2:
            raise NotApplicable("it needs two held-out rows to estimate a variance")
        cost = math.log(2 / evidence.delta) / (held.size - 1)
        spread = np.maximum(held.mean_square - held.mean**2, 0)
        return np.asarray(held.mean + np.sqrt(2 * spread * cost) + 7 * cost / 3)


class HeldOutBetting(_OnUnitLosses):
    """The betting limit of Waudby-Smith and Ramdas on held-out rows.

    The least u with max_t prod_{i <= t} (1 + b_i (u - x_i)) >= 1 / delta, for the bets
    b_i = min(1, sqrt(2 log(1 / delta) / (m s))), where s is the variance seen before row i.
    """

    name = "held_out_betting"

    def _limit(self, held: HeldOut, evidence: Evidence) -> Floats:
        from aggbench_plugins.bounds._betting import sequence_limits

        evidence.afford(READS_PER_DRAW * held.size)
        return sequence_limits(held.in_order(), evidence.delta)

    def contends(self, claim: Claim) -> bool:
        return suits_betting(claim)
