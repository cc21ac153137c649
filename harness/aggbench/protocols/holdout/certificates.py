"""A rule's certificates on each fold's training rows, beside what the held-out rows show."""

import math
from collections import defaultdict
from typing import Any

import polars as pl

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Claim, Evidence
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Samples
from aggbench.errors import PLUGIN_FAULTS, RULE_NOT_RUN, NotApplicable, status_of
from aggbench.evaluation import bounds
from aggbench.numerics.weighting import weighted_sum
from aggbench.protocols.base import Cell
from aggbench.protocols.columns import from_records, numbers, texts

# A few folds can each afford more than one of a thousand replicates.
_UNASKED_BUDGET = 20 * bounds.UNASKED_BUDGET
_OUTCOME = texts("status", "reason") | numbers("value", "controlled", "slack")


class Certificates:
    """Means over the folds. A held-out risk is an estimate, so no violation can be counted."""

    def __init__(self, cell: Cell, aggregator: Aggregator) -> None:
        self._cell, self._rule = cell, aggregator
        self._stopped: dict[str, dict[str, Any]] = {}
        self._parts: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, samples: Samples, fit: Fit, rows: Rows, shares: Floats, losses: Floats) -> None:
        """Add a fold, whose `rows` have these `shares` of all the scored rows and these losses."""
        claim = Claim(self._rule, samples.setting)
        options = self._cell.options
        budget = _UNASKED_BUDGET if options.bounds is None else math.inf
        judge = bounds.Judge(
            Evidence(claim, samples, Fits.stack([fit]), options.delta, budget=budget)
        )
        for bound in self._cell.bounds:
            if bound.label in self._stopped:
                continue
            try:
                if reason := bounds.why_not(bound, claim, population=False):
                    raise NotApplicable(reason)
                value = float(judge.evaluate(bound)[0][0])
            except PLUGIN_FAULTS as fault:
                self._stopped[bound.label] = status_of(fault)
            else:
                if bound.controls == "gibbs_risk" and fit.weights is not None:
                    controlled = float(weighted_sum(fit.weights, shares @ rows.losses))
                else:
                    controlled = float(shares @ losses)
                self._parts[bound.label].append((float(shares.sum()) * value, controlled))

    def table(self, complete: bool) -> pl.DataFrame:
        """One row per bound of the cell. `complete` says whether the rule ran in every fold."""
        records = []
        for bound in self._cell.bounds:
            if bound.label in self._stopped:
                records.append(self._stopped[bound.label])
            elif not complete:
                records.append({"status": "not_applicable", "reason": RULE_NOT_RUN})
            else:
                value, controlled = map(math.fsum, zip(*self._parts[bound.label], strict=True))
                means = {"value": value, "controlled": controlled, "slack": value - controlled}
                records.append({"status": "ok"} | means)
        return from_records(records, _OUTCOME)
