"""A certificate that credits a mixture with its gain over its members."""

from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, BoundValue, Claim, Evidence
from aggbench.contracts.rows import member_residuals
from aggbench.numerics.kl import kl_upper, xi
from aggbench_plugins.bounds._contending import may_spread
from aggbench_plugins.bounds._gibbs import complexity, rescaled
from aggbench_plugins.bounds._pairs import mean_over_pairs


class PairwiseSquared(Bound):
    """PAC-Bayes-kl on pairs of members, which bounds a mixture's own squared loss.

    For values in [0, 1] the product of two members' residuals lies in [-1/4, 1], so

        risk <= 1.25 kl_upper((Rh(f_w) + 0.25) / 1.25, (2 KL + log(xi(n) / delta)) / n) - 0.25.

    It is not published: docs/bounds.md has the proof.
    """

    name = "pac_bayes_pairwise"
    kind = "certificate"
    assumes = (
        assumptions.independent_rows,
        assumptions.mixes,
        assumptions.quadratic_loss,
        assumptions.bounded_loss,
    )

    def evaluate(self, evidence: Evidence) -> BoundValue:
        setting, high = evidence.claim.setting, evidence.loss_range[1]
        diameter = setting.loss.range(setting.value_range, setting.class_axis)
        low = -high if diameter is None else -min(high, diameter[1] / 4)
        seen = (mean_over_pairs(evidence, member_residuals) - low) / (high - low)
        limit = kl_upper(seen, complexity(evidence, xi(evidence.n), members=2))
        return rescaled(seen, limit, low, high)

    def contends(self, claim: Claim) -> bool:
        return may_spread(claim)
