"""From a cell's measurements to its rows of the result tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from aggbench.evaluation.paired import standard_error
from aggbench.problems.problem import Problem
from aggbench.protocols import columns
from aggbench.protocols.base import Cell, Tables
from aggbench.protocols.columns import numbers, texts
from aggbench.protocols.holdout import decision
from aggbench.protocols.holdout.diagnosis import diagnose
from aggbench.protocols.holdout.outcome import Outcome
from aggbench.protocols.holdout.splits import split
from aggbench.protocols.parts import Block, Part, Parts, Records
from aggbench.protocols.problems import problem_columns

_SUMMARY = (
    columns.SUMMARY | numbers("risk_se", "hull_gap", "rmse", "accuracy", "auc") | texts("verdict")
)
_BOUNDS = columns.BOUNDS | numbers("controlled")
_ROW_CURVE = columns.KEY | {"rows": pl.Int64, "risk": pl.Float64}
_MEMBER_CURVE = (
    columns.CELL | {"members": pl.Int64, "rows": pl.Int64} | numbers("single_risk", "mixture_risk")
)
_CONTRIBUTIONS = (
    columns.CELL
    | texts("member")
    | numbers("risk", "weight", "contribution")
    | {"redundant": pl.Boolean}
)


def summarise(cell: Cell, measured: Sequence[Tables]) -> Parts:
    """The contract's tables, and those of the decision and the diagnosis."""
    splits = split(cell)
    outcomes = [Outcome(*pair, splits) for pair in zip(cell.aggregators, measured, strict=True)]
    comparisons = decision.compare_all(cell, outcomes)
    single = decision.baseline(cell, outcomes, "single_baseline")
    hindsight = problem_columns(splits.scored)
    summary, bounds = [], []
    long: dict[str, list[Part]] = defaultdict(list)
    for outcome in outcomes:
        key, found = (
            columns.rule_key(cell, outcome.rule),
            single and comparisons.get((outcome, single)),
        )
        verdict = {"verdict": found and found.verdict}
        summary.append(key | hindsight | outcome.state | _risk_columns(outcome) | verdict)
        for bound, row in zip(cell.bounds, outcome.tables["bounds"].to_dicts(), strict=True):
            bounds.append(key | columns.bound_identity(bound, cell.options.delta) | row)
        for name, table in _long_tables(key, outcome):
            if name != "scores" or cell.options.keep_scores:
                long[name].append(table)
    tables: Parts = {
        "summary": Records(summary, _SUMMARY),
        "bounds": Records(bounds, _BOUNDS),
        "comparisons": decision.comparison_table(cell, comparisons),
        **long,
    }
    if single is None:
        return tables
    return {
        **tables,
        **_member_tables(columns.cell_key(cell), splits.scored, single.tables),
        "recommendation": decision.recommendation(cell, outcomes, single, comparisons),
        "diagnosis": diagnose(cell, decision.leader(outcomes), single.tables["member_curve"]),
    }


def _risk_columns(outcome: Outcome) -> dict[str, Any]:
    if np.isnan(risk := outcome.risk):
        return {}
    splits, scored = outcome.splits, outcome.splits.scored
    best = scored.rows.losses[:, scored.scorer.member_risks.argmin()]
    with np.errstate(invalid="ignore"):  # infinity minus infinity does not exist
        excesses = outcome.losses - best
    return {
        "replicates": len(np.unique(splits.folds[~np.isnan(outcome.losses)])),
        "exact": False,
        "risk": risk,
        "risk_se": standard_error(outcome.losses, splits.layout, outcome.instability),
        "estimation_excess": risk - scored.best_member_risk,
        "estimation_excess_se": standard_error(excesses, splits.layout, outcome.instability),
        "total_excess": risk - scored.reference.risk,
    }


def _long_tables(key: dict[str, Any], outcome: Outcome) -> Iterator[tuple[str, Block]]:
    splits, scored = outcome.splits, outcome.splits.scored
    masses = np.bincount(splits.folds, splits.layout.shares)
    risks = np.bincount(splits.folds, splits.layout.shares * outcome.losses) / masses
    folds = np.flatnonzero(~np.isnan(risks))
    with np.errstate(invalid="ignore"):
        scores = {
            "replicate": folds,
            "probability": masses[folds] / masses[folds].sum(),
            "risk": risks[folds],
            "estimation_excess": risks[folds] - scored.best_member_risk,
            "total_excess": risks[folds] - scored.reference.risk,
        }
    yield "scores", Block(key, scores, columns.SCORES)
    curve = {max(1, round(rows)): risk for rows, risk in outcome.tables["curve"].iter_rows()}
    yield "row_curve", Block(key, {"rows": [*curve], "risk": [*curve.values()]}, _ROW_CURVE)
    if len(weights := outcome.tables["weights"]["weight"].to_numpy()):
        arrays = {"member": scored.table.members, "weight": weights}
        yield "weights", Block(key, arrays, columns.WEIGHTS)


def _member_tables(key: dict[str, Any], scored: Problem, measured: Tables) -> Parts:
    members = {"member": scored.table.members, "risk": scored.scorer.member_risks}
    curve, parts = (
        {column.name: column.to_numpy() for column in measured[name]}
        for name in ("member_curve", "contributions")
    )
    weights = {"best_mixture_weight": parts["weight"]}
    return {
        "members": Block(key, members | weights, columns.MEMBERS),
        "member_curve": Block(key, curve, _MEMBER_CURVE),
        "contributions": Block(key, members | parts, _CONTRIBUTIONS),
    }
