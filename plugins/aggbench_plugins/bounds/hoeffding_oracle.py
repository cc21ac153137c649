"""The oracle inequality for exponential weights from Hoeffding's inequality and a union bound."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, BoundValue, Evidence
from aggbench.numerics.kl import divergence
from aggbench.numerics.weighting import softmax, ties_for_least
from aggbench_plugins._hoeffding import difference_deviation, mean_deviation


class HoeffdingOracle(Bound):
    """Exponential weights against the best member, by Hoeffding and a union bound.

    With probability 1 - delta, for every distribution q on the members,

        risk <= sum_j q_j R_j + KL(q, prior) / (eta n) + 2 b sqrt(log(2M / delta) / (2n)),

    where b is the width of the loss's range and eta is the one that formed the weights. Here q
    is the best member.
    """

    name = "hoeffding_oracle"
    kind = "oracle"
    assumes = (
        assumptions.independent_rows,
        assumptions.rule_has("exponential weights"),
        assumptions.risk_at_most_gibbs,
        assumptions.bounded_loss,
    )

    def evaluate(self, evidence: Evidence) -> BoundValue:
        assert evidence.member_risks is not None
        low, high = evidence.loss_range
        rate = evidence.fits.details["eta"] * evidence.n
        comparator, cost = self._comparator(evidence.member_risks, evidence.prior, rate)
        return BoundValue.sum_of(
            comparator=comparator,
            prior_penalty=cost / rate,
            deviation=(high - low) * self._deviation(evidence),
        )

    def _deviation(self, evidence: Evidence) -> float:
        members = evidence.claim.setting.size
        return 2 * float(mean_deviation(evidence.delta / (2 * members), evidence.n))

    def _comparator(self, risks: Floats, prior: Floats, rate: Floats) -> tuple[Floats, Floats]:
        """sum_j q_j R_j and KL(q, prior). Of tied best members, the one with most prior mass."""
        return risks.min(keepdims=True), -np.log(prior[ties_for_least(risks)].max())


class HoeffdingOracleBestQ(HoeffdingOracle):
    """The same inequality at its best comparator distribution.

    q_j is proportional to prior_j exp(-eta n R_j), which makes the first two terms
    -log(sum_j prior_j exp(-eta n R_j)) / (eta n).
    """

    name = "hoeffding_oracle_best_q"

    def _comparator(self, risks: Floats, prior: Floats, rate: Floats) -> tuple[Floats, Floats]:
        rates, which = np.unique(rate, return_inverse=True)
        q = softmax(np.log(prior) - np.outer(rates, risks - risks.min()))
        return (q @ risks)[which], divergence(q, prior)[which]


class HoeffdingDifferenceOracle(HoeffdingOracle):
    """Exponential weights against the best member, by Hoeffding on differences of losses.

    risk <= R_min + log(1 / prior of the best) / (eta n) + b sqrt(2 log((M - 1) / delta) / n).
    """

    name = "hoeffding_difference_oracle"

    def _deviation(self, evidence: Evidence) -> float:
        return difference_deviation(evidence)
