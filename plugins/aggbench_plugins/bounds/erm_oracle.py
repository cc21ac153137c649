"""Oracle inequalities for empirical risk minimisation, under any rule for ties."""

import math
from abc import abstractmethod

from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, BoundValue, Evidence
from aggbench.errors import NotApplicable
from aggbench_plugins._hoeffding import difference_deviation


class _AboveBestMember(Bound):
    kind = "oracle"
    assumes = (
        assumptions.independent_rows,
        assumptions.rule_has("empirical risk minimisation"),
        assumptions.risk_at_most_gibbs,
        assumptions.bounded_loss,
    )

    def evaluate(self, evidence: Evidence) -> BoundValue:
        low, high = evidence.loss_range
        return BoundValue.sum_of(
            comparator=evidence.best_member_risk, deviation=(high - low) * self._excess(evidence)
        )

    @abstractmethod
    def _excess(self, evidence: Evidence) -> float:
        """The allowance for losses in [0, 1]."""


class ErmOracle(_AboveBestMember):
    """The empirically best member against the best one, by Hoeffding on differences of losses.

    With probability 1 - delta, risk <= R_min + b sqrt(2 log((M - 1) / delta) / n), where b is
    the width of the loss's range.
    """

    name = "erm_oracle"

    def _excess(self, evidence: Evidence) -> float:
        return difference_deviation(evidence)


class ErmOracleMean(_AboveBestMember):
    """The mean risk of the empirically best member, by the maximal inequality.

    E risk <= R_min + b sqrt(log(M) / (2n)).
    """

    name = "erm_oracle_mean"
    holds = "mean"

    def _excess(self, evidence: Evidence) -> float:
        return math.sqrt(math.log(evidence.claim.setting.size) / (2 * evidence.n))


class ErmRealizable(_AboveBestMember):
    """The fast rate of the empirically best member, where some member never errs.

    With probability 1 - delta, risk <= b (1 - (delta / (M - 1))^(1/n)).
    """

    name = "erm_realizable"

    def _excess(self, evidence: Evidence) -> float:
        if evidence.best_member_risk > evidence.loss_range[0]:
            raise NotApplicable("it needs a member that never errs, and there is none")
        rivals = evidence.claim.setting.size - 1
        return -math.expm1(math.log(evidence.delta / rivals) / evidence.n) if rivals else 0.0
