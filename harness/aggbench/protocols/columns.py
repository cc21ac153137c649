"""The columns that the result tables of all protocols share."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound
from aggbench.protocols.base import Cell
from aggbench.protocols.parts import Records, Schema, build


def numbers(*names: str) -> Schema:
    """Float columns."""
    return dict.fromkeys(names, pl.Float64)


def texts(*names: str) -> Schema:
    """Text columns."""
    return dict.fromkeys(names, pl.String)


CELL: Schema = texts("problem", "protocol", "loss") | {"n": pl.Int64}
KEY: Schema = CELL | texts("aggregator", "parameters")
SUMMARY: Schema = (
    KEY
    | texts("status", "reason")
    | {"replicates": pl.Int64, "exact": pl.Boolean, "reference": pl.String}
    | numbers("reference_risk", "best_member_risk", "approximation_gap", "risk")
    | numbers("estimation_excess", "estimation_excess_se", "total_excess", "fit_seconds")
)
BOUNDS: Schema = (
    KEY
    | texts("bound", "bound_parameters", "status", "reason", "kind", "controls", "holds")
    | numbers("value", "slack", "violation_rate", "violation_upper", "delta")
    | texts("terms")
)
SCORES: Schema = (
    KEY
    | {"replicate": pl.Int64}
    | numbers("probability", "risk", "estimation_excess", "total_excess")
)
MEMBERS: Schema = CELL | texts("member") | numbers("risk", "best_mixture_weight")
WEIGHTS: Schema = KEY | texts("member") | numbers("weight")


def cell_key(cell: Cell) -> dict[str, Any]:
    """The values of the `CELL` columns."""
    problem = cell.problem
    return dict(zip(CELL, (problem.name, cell.protocol, problem.loss.label, cell.n), strict=True))


def rule_key(cell: Cell, aggregator: Aggregator) -> dict[str, Any]:
    """The values of the `KEY` columns."""
    return cell_key(cell) | {"aggregator": aggregator.name, "parameters": aggregator.parameters}


def bound_identity(bound: Bound, delta: float) -> dict[str, Any]:
    """The columns of `BOUNDS` that are filled whether or not the bound applies."""
    return {
        "bound": bound.name,
        "bound_parameters": bound.parameters,
        "kind": bound.kind,
        "controls": bound.controls,
        "holds": bound.holds,
        "delta": delta if bound.holds == "probability" else None,
    }


def from_records(records: Iterable[Mapping[str, Any]], schema: Schema) -> pl.DataFrame:
    """A table of a few rows. What is absent, or NaN, is null."""
    return build([Records(list(records), schema)])
