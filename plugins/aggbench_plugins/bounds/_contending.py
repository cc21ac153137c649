"""Which bounds are worth a share of delta in a model's certificate."""

from aggbench import limits
from aggbench.contracts.bound import Claim

_SHORT_SAMPLE = 200


def learns(claim: Claim) -> bool:
    """Whether the rule reads the sample. One that does not is better served by a held-out bound."""
    return claim.aggregator.depends_on != "nothing"


def may_spread(claim: Claim) -> bool:
    """Whether the weights may lie on many members, where PAC-Bayes bounds can beat Occam's."""
    selects = "empirical risk minimisation" in claim.aggregator.traits
    return learns(claim) and not selects and claim.setting.size > 1


def suits_betting(claim: Claim) -> bool:
    """Whether the losses are real-valued, and few enough to be put in order."""
    setting = claim.setting
    return not setting.loss.zero_or_one and setting.n <= limits.ORDERED_SAMPLE_SIZE


def suits_kl(claim: Claim) -> bool:
    """Whether bets are out of reach, or the sample too short for their capped stakes to pay."""
    short = claim.setting.n < _SHORT_SAMPLE
    return not claim.setting.loss.zero_or_one and (short or not suits_betting(claim))
