"""The tables with one row per replicate."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from aggbench.protocols import columns
from aggbench.protocols.columns import numbers, texts
from aggbench.protocols.parts import SHORTEST_SHARED, Block, Schema
from aggbench.protocols.resample import tightness
from aggbench.protocols.resample.record import Subject

_BOUND_SCORES = (
    columns.KEY
    | texts("bound", "bound_parameters")
    | {"replicate": pl.Int64}
    | numbers("probability", "value", "slack")
)
# Each rule has many bounds, so all their draws would take several times the memory of `scores`.
_MOST_BOUND_SCORES = 10_000


def rule_scores(key: dict[str, Any], shared: dict[str, Any], rule: Subject) -> Block:
    """A rule's rows of `scores`, given the problem's columns of `summary`."""
    with np.errstate(invalid="ignore"):  # infinity minus infinity does not exist
        arrays = {
            "risk": rule.values,
            "estimation_excess": rule.values - shared["best_member_risk"],
            "total_excess": rule.values - shared["reference_risk"],
        }
    return _numbered(key, rule, arrays, columns.SCORES)


def bound_scores(key: dict[str, Any], subject: Subject) -> Block:
    """A bound's rows of `bound_scores`: every enumerated sample, or the first draws."""
    if not subject.law.exact and len(subject.values) > _MOST_BOUND_SCORES:
        subject = replace(
            subject,
            replicates=subject.replicates[:_MOST_BOUND_SCORES],
            values=subject.values[:_MOST_BOUND_SCORES].copy(),
            truths=subject.truths[:_MOST_BOUND_SCORES],
        )
    arrays = {"value": subject.values, "slack": tightness.slacks(subject)}
    if len(subject.values) >= SHORTEST_SHARED and (subject.values == subject.values[0]).all():
        key = key | {"value": float(arrays.pop("value")[0])}
    return _numbered(key, subject, arrays, _BOUND_SCORES)


def _numbered(
    key: dict[str, Any], subject: Subject, arrays: dict[str, Any], schema: Schema
) -> Block:
    arrays["replicate"] = subject.replicates
    if subject.law.exact:
        return Block(key, arrays | {"probability": subject.law.probabilities}, schema)
    return Block(key | {"probability": 1 / len(subject.values)}, arrays, schema)
