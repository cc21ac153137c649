"""The guarantee that goes with one fitted model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from aggbench.contracts import assumptions
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound, Claim, Evidence, HeldOutBound
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.samples import Samples
from aggbench.errors import NotApplicable
from aggbench.evaluation.bounds import Judge, why_not
from aggbench.validation import check_delta


@dataclass(frozen=True)
class Certificate:
    """With probability at least 1 - delta over the training rows, the model's risk <= `value`.

    It takes the rows to be i.i.d., and the members and the rule to have been fixed without them.
    """

    value: float
    bound: str
    controls: str
    """What the bound lies above: the model's risk, or something that is at least that."""
    delta: float
    contenders: tuple[str, ...]
    """The k bounds of which `bound` was the least. Each was computed at delta / k."""


def certify(
    aggregator: Aggregator,
    samples: Samples,
    fit: Fit,
    delta: float,
    bounds: Iterable[type[Bound]],
) -> Certificate:
    """The certificate of the fit to a batch of one sample, or `NotApplicable` with the reason."""
    check_delta(delta)
    claim = Claim(aggregator, samples.setting)
    chosen = contenders(claim, bounds)
    evidence = Evidence(claim, samples, Fits.stack([fit]), delta / len(chosen))
    judge = Judge(evidence)
    values = [float(judge.evaluate(bound)[0][0]) for bound in chosen]
    best = chosen[int(np.argmin(values))]
    controls = "risk" if isinstance(best, HeldOutBound) else best.controls
    return Certificate(min(values), best.name, controls, delta, tuple(b.name for b in chosen))


def contenders(claim: Claim, bounds: Iterable[type[Bound]]) -> list[Bound]:
    """The bounds that share delta, chosen without the data. `NotApplicable` if there are none."""
    for assumption in (assumptions.independent_rows, assumptions.bounded_loss):
        if reason := assumption(claim):
            raise NotApplicable(reason)
    willing = (kind() for kind in bounds if kind.contends is not Bound.contends)
    chosen = [
        bound
        for bound in willing
        if (bound.kind, bound.holds) == ("certificate", "probability")
        and why_not(bound, claim, population=False) is None
        and _covers_the_model(bound, claim)
        and bound.contends(claim)
    ]
    if not chosen:
        raise NotApplicable(
            assumptions.risk_at_most_gibbs(claim)
            or f"no registered bound covers {claim.aggregator.name} here"
        )
    return chosen


def _covers_the_model(bound: Bound, claim: Claim) -> bool:
    if bound.controls == "gibbs_risk":
        return assumptions.risk_at_most_gibbs(claim) is None
    # Without a population a held-out bound applies only where nothing is fitted again.
    return bound.controls in ("risk", "refit_risk")
