"""How hard a case presses its bound, computed exactly over all its samples.

Fits and certificates depend on the outcomes and not on their probabilities, so one enumeration
serves a whole search over the law.
"""

from dataclasses import replace

import numpy as np

from aggbench.arrays import Floats, Interval
from aggbench.auditor.case import Case
from aggbench.contracts.bound import Claim, Evidence
from aggbench.contracts.rows import Rows
from aggbench.errors import NotApplicable
from aggbench.evaluation.bounds import Judge, violated, why_not
from aggbench.evaluation.held_out import fits_for_a_bound
from aggbench.evaluation.predicting import losses_on_all
from aggbench.numerics.weighting import weighted_sum
from aggbench.protocols.resample.designs import design_for
from aggbench.protocols.resample.setting import population_setting

_STEPS = (1.5, 0.5, 0.15, 0.04)
_LAW_DIGITS = 4


def press(case: Case, rng: np.random.Generator) -> tuple[float, Case]:
    """The highest pressure found over laws on the case's outcomes, and the case with that law.

    Above 1 the bound is violated. For a bound in probability it is the violation probability over
    delta. `NotApplicable` says why the case is outside the bound's assumptions.
    """
    table = _Enumeration(case)
    # An oracle bound must be evaluated again for each law.
    tries = 3 if case.bound.kind == "oracle" else 24
    best, law = -np.inf, case.law
    for step in _STEPS:
        laws = _rounded(law * np.exp(rng.normal(0, step, (tries, len(law)))))
        laws[0] = law
        pressures = table.pressures(laws)
        if pressures.max() > best:
            best, law = float(pressures.max()), laws[pressures.argmax()]
    return best, replace(case, law=law)


class _Enumeration:
    def __init__(self, case: Case) -> None:
        cell = case.cell()
        claim = Claim(case.rule, population_setting(cell.problem, case.n))
        if reason := why_not(case.bound, claim, population=True):
            raise NotApplicable(reason)
        design = design_for(cell, case.rule.depends_on, case.bound.depends_on)(cell, claim.setting)
        assert design.exact

        self._case, self._rows, self._range = case, cell.problem.rows, claim.setting.loss_range
        chunks = list(design.chunks(range(1)))
        self._evidence = [
            Evidence(claim, samples, fits_for_a_bound(case.rule, samples), case.delta)
            for samples, _ in chunks
        ]
        self._counts = case.n * np.concatenate([samples.mean(_outcome) for samples, _ in chunks])
        self._log_uniform = np.log(np.concatenate([masses for _, masses in chunks]))
        self._judges = [Judge(evidence) for evidence in self._evidence]
        self._losses = np.concatenate([*map(self._controlled_losses, self._evidence, self._judges)])
        self._certificates = None if case.bound.kind == "oracle" else self._values(self._judges)

    def pressures(self, laws: Floats) -> Floats:
        """For each of the laws (P, K), how near the bound comes to failing."""
        case, member_risks = self._case, laws @ self._rows.losses
        masses = np.exp(self._log_uniform + np.log(laws * laws.shape[1]) @ self._counts.T)
        truths = laws @ self._losses.T
        if self._certificates is None:
            values = np.stack([self._oracle_values(risks) for risks in member_risks])
        else:
            values = np.broadcast_to(self._certificates, truths.shape)
        floor = member_risks.min(axis=1)
        if case.bound.holds == "mean":
            means = (masses * values).sum(axis=1), (masses * truths).sum(axis=1)
            return _nearness(*means, floor, self._range)
        allowed = case.delta if case.bound.holds == "probability" else 1e-300
        rates = (masses * violated(values, truths, self._range)).sum(axis=1)
        # Until some sample violates the bound, the nearest miss leads the search.
        nearest = _nearness(values, truths, 0.0, self._range).max(axis=1).clip(max=1)
        return np.asarray(np.where(rates > 0, np.maximum(rates / allowed, 1e-6), 1e-6 * nearest))

    def _values(self, judges: list[Judge]) -> Floats:
        return np.concatenate([judge.evaluate(self._case.bound)[0] for judge in judges])

    def _oracle_values(self, risks: Floats) -> Floats:
        return self._values([Judge(replace(part, member_risks=risks)) for part in self._evidence])

    def _controlled_losses(self, evidence: Evidence, judge: Judge) -> Floats:
        """(S, K): the loss on each outcome of the predictor that the bound speaks of."""
        if self._case.bound.controls == "gibbs_risk":
            return weighted_sum(evidence.weights, self._rows.losses.T)
        fitted = judge.refit(self._case.bound) or evidence
        return losses_on_all(fitted.claim, fitted.fits, self._rows, range(len(evidence.samples)))


def _nearness(
    values: Floats, truths: Floats, floor: Floats | float, loss_range: Interval | None
) -> Floats:
    """The share of the way from the floor to the bound that the truth has come; past it, over 1."""
    room = values - floor
    share = np.where(room > 1e-9 * np.abs(values), (truths - floor) / room, 0.0).clip(0, 1)
    overshoot = (truths - values) / (np.abs(truths) + np.abs(values))
    return np.nan_to_num(
        np.where(violated(values, truths, loss_range), 1 + np.nan_to_num(overshoot, nan=1), share)
    )


def _rounded(weights: Floats) -> Floats:
    """Laws of a few digits, with no outcome impossible."""
    laws = (weights / weights.sum(axis=1, keepdims=True)).round(_LAW_DIGITS)
    laws = np.maximum(laws, 10.0**-_LAW_DIGITS)
    laws[np.arange(len(laws)), laws.argmax(axis=1)] += 1 - laws.sum(axis=1)
    return np.asarray(laws.round(_LAW_DIGITS))


def _outcome(rows: Rows) -> Floats:
    return np.eye(len(rows))
