"""From a cell's raw measurements to its rows of the result tables."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats
from aggbench.protocols import columns
from aggbench.protocols.base import Cell, Tables
from aggbench.protocols.columns import numbers, texts
from aggbench.protocols.parts import Block, Part, Parts, Records
from aggbench.protocols.problems import problem_columns
from aggbench.protocols.resample import tightness
from aggbench.protocols.resample.record import RULE, Recorded, Subject
from aggbench.protocols.resample.scores import bound_scores, rule_scores
from aggbench.protocols.resample.setting import population_setting

_QUANTILES = {"excess_q50": 0.5, "excess_q90": 0.9, "excess_q95": 0.95, "excess_q99": 0.99}
_SUMMARY = columns.SUMMARY | numbers("risk_se", *_QUANTILES, "hull_gap") | texts("details")
CONDENSED = "condensed"


def summarise(cell: Cell, measured: Sequence[Tables]) -> Parts:
    """The tables `summary`, `bounds`, `scores`, `bound_scores`, `weights` and `members`."""
    problem, shared = cell.problem, problem_columns(cell.problem)
    identities = [columns.bound_identity(bound, cell.options.delta) for bound in cell.bounds]
    summary, bounds = [], []
    long: dict[str, list[Part]] = defaultdict(list)

    def keep(key: dict[str, Any], bound: int | None, subject: Subject) -> None:
        if not (cell.options.keep_scores and len(subject.values)):
            return
        if bound is None:
            long["scores"].append(rule_scores(key, shared, subject))
        else:
            long["bound_scores"].append(bound_scores(key | identities[bound], subject))

    for aggregator, tables in zip(cell.aggregators, measured, strict=True):
        key = columns.rule_key(cell, aggregator)
        if CONDENSED in tables:
            rows = json.loads(tables[CONDENSED]["rows"][0])
        else:
            rows = _rows(cell, Recorded(tables), shared, partial(keep, key))
        summary.append(key | shared | rows["summary"])
        bounds += [key | one | row for one, row in zip(identities, rows["bounds"], strict=True)]
        if rows["weights"] is not None:
            weights = {"member": problem.table.members, "weight": np.asarray(rows["weights"])}
            long["weights"].append(Block(key, weights, columns.WEIGHTS))
    members = {"member": problem.table.members, "risk": problem.scorer.member_risks}
    if problem.best_mixture is not None:
        members["best_mixture_weight"] = problem.best_mixture[0]
    return {
        "summary": Records(summary, _SUMMARY),
        "bounds": Records(bounds, tightness.BOUNDS),
        "members": Block(columns.cell_key(cell), members, columns.MEMBERS),
        **long,
    }


def condense(cell: Cell, tables: Tables) -> Tables:
    """A whole record as just its summary rows, for a study that keeps no scores."""
    recorded = Recorded(tables)
    rows = json.dumps(_rows(cell, recorded, problem_columns(cell.problem)), default=_as_builtin)
    status = "failed" if recorded.failed else "ok"
    return {CONDENSED: pl.DataFrame([pl.Series("rows", [rows]), pl.Series("status", [status])])}


def _rows(
    cell: Cell,
    recorded: Recorded,
    shared: dict[str, Any],
    keep: Callable[[int | None, Subject], None] = lambda bound, subject: None,
) -> dict[str, Any]:
    """One rule's figures. Subjects are read one at a time, and each is shown to `keep`."""
    loss_range, bounds = population_setting(cell.problem, cell.n).loss_range, []
    for position, bound in enumerate(cell.bounds):
        keep(position, subject := recorded.subject(bound.label))
        bounds.append(tightness.score(bound, subject, cell.options.delta, loss_range))
    tightness.rank(bounds, cell.bounds)
    keep(None, rule := recorded.subject(RULE))
    totals = recorded.weight_totals
    return {
        "summary": _rule_columns(shared, rule, recorded.seconds),
        "bounds": bounds,
        "weights": totals / rule.mass if totals is not None and len(rule.values) else None,
    }


def _as_builtin(value: np.generic | Floats) -> Any:
    return value.tolist()


def _rule_columns(shared: dict[str, Any], rule: Subject, seconds: float) -> dict[str, Any]:
    state = {"status": rule.status, "reason": rule.reason}
    if not len(rule.values):
        return state
    risk, error = rule.law.mean(rule.values), rule.law.standard_error(rule.values)
    best = shared["best_member_risk"]
    quantiles = rule.law.quantiles(rule.values, list(_QUANTILES.values()))
    return state | {
        "replicates": len(rule.values),
        "exact": rule.law.exact and rule.status == "ok",
        "risk": risk,
        "risk_se": error,
        "estimation_excess": risk - best,
        "estimation_excess_se": error if np.isfinite(best) else None,
        "total_excess": risk - shared["reference_risk"],
        "fit_seconds": seconds / len(rule.values),
        "details": json.dumps(rule.extras) if rule.extras else None,
        **{name: value - best for name, value in zip(_QUANTILES, quantiles, strict=True)},
    }
