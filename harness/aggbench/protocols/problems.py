"""What each cell's population is, as the `problems` table and as columns of `summary`."""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from aggbench.problems.problem import Problem
from aggbench.protocols.base import Cell
from aggbench.protocols.columns import CELL, cell_key, from_records, texts

_PROBLEMS = (
    CELL
    | texts("family", "swept", "task", "notes")
    | {"rows": pl.Int64, "members": pl.Int64, "classes": pl.Int64}
)


def describe_problems(cells: Iterable[Cell]) -> pl.DataFrame:
    """One row per cell."""
    records = (
        cell_key(cell)
        | {
            "family": cell.problem.family,
            "swept": json.dumps(dict(cell.problem.swept)),
            "task": cell.problem.table.task,
            "notes": "\n".join(cell.problem.table.notes) or None,
            "rows": len(cell.problem.rows),
            "members": len(cell.problem.table.members),
            "classes": len(cell.problem.table.classes or ()) or None,
        }
        for cell in cells
    )
    return from_records(records, _PROBLEMS)


def problem_columns(problem: Problem) -> dict[str, Any]:
    """The part of the decomposition that no sample changes."""
    reference, mixture = problem.reference, problem.best_mixture
    return {
        "reference": reference.name,
        "reference_risk": reference.risk,
        "best_member_risk": problem.best_member_risk,
        "approximation_gap": problem.best_member_risk - reference.risk,
        "hull_gap": mixture[1] - reference.risk if mixture and problem.loss.convex else None,
    }
