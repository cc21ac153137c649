"""Bounds on the risk of an online rule's averaged weights, for i.i.d. rows."""

from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, BoundValue, Claim, Evidence
from aggbench.rounds.rule import OnlineAggregator
from aggbench_plugins._hoeffding import mean_deviation


def _averages_played_weights(claim: Claim) -> str | None:
    """The rule is an online rule, and gives the mean of the weights that it played."""
    if type(claim.aggregator).fit_batch is OnlineAggregator.fit_batch:
        return None
    return "it holds for the averaged weights of an online rule only"


_ASSUMPTIONS = (
    assumptions.independent_rows,
    _averages_played_weights,
    assumptions.risk_at_most_gibbs,
    assumptions.bounded_loss,
)


class OnlineToBatch(Bound):
    """An online rule's mean excess risk is at most its mean regret per row.

    E R(f_w) <= R_j + E[regret to j] / n, here for the best member j of the population.
    """

    name = "online_to_batch"
    kind = "oracle"
    holds = "mean"
    depends_on = "order"
    assumes = _ASSUMPTIONS

    def evaluate(self, evidence: Evidence) -> BoundValue:
        assert evidence.member_risks is not None
        best = evidence.member_risks.argmin()
        return BoundValue.sum_of(
            comparator=float(evidence.member_risks[best]),
            regret=evidence.fits.details["progressive_loss"] - evidence.samples.risks[:, best],
        )


class ProgressiveValidation(Bound):
    """A certificate from the losses that an online rule met, with no term in M.

    With probability 1 - delta, R(f_w) <= the mean loss of the forecasts played
    + b sqrt(log(1 / delta) / (2n)), where the losses lie between 0 and b.
    """

    name = "progressive_validation"
    kind = "certificate"
    depends_on = "order"
    assumes = _ASSUMPTIONS

    def evaluate(self, evidence: Evidence) -> BoundValue:
        setting = evidence.claim.setting
        assert setting.loss_range is not None
        # A mixture can lose less than every member, but never more.
        reach = setting.loss_range[1] * mean_deviation(evidence.delta, setting.n)
        return BoundValue.sum_of(
            progressive_loss=evidence.fits.details["progressive_loss"], deviation=reach
        )
