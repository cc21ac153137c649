"""The one place where bounds are matched to rules and settings, and evaluated."""

from dataclasses import replace

import numpy as np

from aggbench.arrays import Booleans, Floats, Interval
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Bound, Claim, Evidence, HeldOutBound
from aggbench.evaluation.held_out import Refit, stays_in_range
from aggbench.evaluation.scoring import Scorer
from aggbench.numerics.weighting import TIE_TOLERANCE

UNASKED_BUDGET = 50_000
"""`Evidence.budget` where a study names no bounds."""
_ROUNDING_NEAR_ZERO = 1e-14


def why_not(bound: Bound, claim: Claim, *, population: bool, sequence: bool = False) -> str | None:
    """Why the bound says nothing of this claim, or None where it applies.

    `population` says whether population risks are known, and `sequence` whether the rule is
    played row by row.
    """
    for assumption in bound.assumes:
        if reason := assumption(claim):
            return reason
    if bound.kind == "oracle" and not population:
        return "it needs population risks, which only the resample protocol knows"
    if bound.kind == "regret" and not sequence:
        return "it bounds regret, which only the sequential protocol measures"
    if isinstance(bound, HeldOutBound):
        if not bound.held_rows(claim):
            return "it needs one row to fit on and one to hold out"
        if not population and bound.held_rows(claim) < claim.setting.n:
            return "it is for a rule fitted on part of the rows, which only resample scores"
        if not (population or stays_in_range(claim)):
            return f"no range is known for the loss of {claim.aggregator.name}'s predictions"
    return assumptions.simplex_weights(claim) if bound.controls == "gibbs_risk" else None


class Judge:
    """Evaluates bounds on one rule's fits to one batch. Held-out bounds share their refits."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        # Made once, so that what the evidence caches is shared among the bounds.
        self._blind = replace(evidence, member_risks=None)
        self._refits: dict[int, Refit] = {}
        self._refit_risks: dict[int, Floats] = {}

    def evaluate(self, bound: Bound) -> tuple[Floats, dict[str, Floats]]:
        """The bound's value and terms, each (R,). Only an oracle bound sees population risks."""
        evidence = self._evidence if bound.kind == "oracle" else self._blind
        if (refit := self.refit(bound)) is not None:
            evidence = replace(evidence, held_out=refit)
        answer = bound.evaluate(evidence)

        def per_sample(values: Floats | float) -> Floats:
            return np.broadcast_to(np.asarray(values, dtype=np.float64), len(evidence.samples))

        value = per_sample(answer.value)
        if np.isnan(value).any():
            raise ValueError("the bound is NaN")
        return value, {name: per_sample(term) for name, term in answer.terms.items()}

    def refit(self, bound: Bound) -> Refit | None:
        """The predictors that a held-out bound speaks of."""
        if not isinstance(bound, HeldOutBound):
            return None
        if (size := bound.held_rows(self._evidence.claim)) not in self._refits:
            self._refits[size] = Refit(self._evidence, size)
        return self._refits[size]

    def controlled(self, bound: Bound, scorer: Scorer, risks: Floats) -> Floats:
        """The true value (R,) of what the bound controls, given the risks of the fits."""
        if bound.controls == "gibbs_risk":
            return scorer.gibbs_risks(self._evidence.weights)
        refit = self.refit(bound)
        if refit is None or refit.fits is self._evidence.fits:
            return risks
        if refit.size not in self._refit_risks:
            aggregator, setting = refit.claim.aggregator, refit.claim.setting
            self._refit_risks[refit.size] = scorer.risks(
                aggregator, refit.fits, setting, len(risks)
            )
        return self._refit_risks[refit.size]


def violated(values: Floats, truths: Floats, loss_range: Interval | None) -> Booleans:
    """Where the truth is above the bound by more than rounding, even if the bound is 0."""
    floor = 0.0 if loss_range is None else _ROUNDING_NEAR_ZERO * loss_range[1]
    return np.asarray(truths > values + TIE_TOLERANCE * np.abs(values) + floor)
