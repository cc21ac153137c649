"""From a cell's measurements to its rows of the result tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats
from aggbench.contracts.online import RegretBound
from aggbench.evaluation.paired import Layout, compare, standard_error
from aggbench.numerics.weighting import weighted_sum
from aggbench.protocols import columns
from aggbench.protocols.base import Cell, Tables
from aggbench.protocols.columns import numbers, texts
from aggbench.protocols.parts import Block, Part, Parts, Records
from aggbench.protocols.sequential.hindsight import Hindsight
from aggbench.protocols.sequential.paths import AT, Points
from aggbench.protocols.sequential.timeline import Timeline

_COUNT = {"awake_rows": pl.Int64}
_SCHEMAS: dict[str, Any] = {
    "summary": columns.SUMMARY
    | numbers("risk_se", "rmse", "hull_gap", "regret", "mixture_regret", "switching_regret")
    | {"scored_rows": pl.Int64, "switches": pl.Int64}
    | texts("best_member", "verdict", "baseline", "verdict_best_member")
    | numbers("difference", "difference_se", "difference_low", "difference_high"),
    "bounds": columns.BOUNDS | numbers("controlled", "vacuous_rate") | {"violated": pl.Boolean},
    "scores": columns.SCORES,
    "weights": columns.WEIGHTS,
    "members": columns.MEMBERS | _COUNT | numbers("awake_risk"),
    "member_regrets": columns.KEY | texts("member") | _COUNT | numbers("regret"),
    "awake": columns.CELL | AT | texts("member") | numbers("share"),
    "weight_paths": columns.KEY | AT | texts("member") | numbers("weight"),
    "regret_paths": columns.KEY | AT | numbers("regret"),
    "bound_paths": columns.KEY | AT | texts("bound", "against") | numbers("value", "regret"),
}
# Regrets are differences of long sums, so this share of those sums is rounding.
_ROUNDING = 1e-10

_Rows = Iterator[tuple[str, Part]]


def summarise(cell: Cell, timeline: Timeline, measured: Sequence[Tables]) -> Parts:
    """The contract's tables, the members' own, and those that the charts draw."""
    parts: dict[str, list[Part]] = defaultdict(list)
    with np.errstate(invalid="ignore"):  # infinity minus infinity does not exist
        summariser = _Summariser(cell, timeline)
        found = [*summariser.member_rows()]
        for rule, tables in zip(cell.aggregators, measured, strict=True):
            found += summariser.rule_rows(columns.rule_key(cell, rule), tables)
    for name, part in found:
        parts[name].append(part)
    return parts


def _record(table: str, row: dict[str, Any]) -> tuple[str, Part]:
    return table, Records([row], _SCHEMAS[table])


def _block(table: str, key: dict[str, Any], **arrays: Any) -> tuple[str, Part]:
    return table, Block(key, arrays, _SCHEMAS[table])


class _Summariser:
    """Compares each rule with hindsight and with the plain average, on the same rows."""

    def __init__(self, cell: Cell, timeline: Timeline) -> None:
        self._cell, self._timeline = cell, timeline
        self._hindsight, self._points = Hindsight(timeline), Points(timeline)
        scored = timeline.scored
        times = timeline.schedule.steps if timeline.times is None else timeline.times
        self._layout = Layout(int(scored.sum()), timeline.weights[scored], times=times[scored])
        self._average = timeline.losses_of(timeline.average)[scored]
        self._awake = timeline.awake & scored[:, None]
        self._awake_rows = self._awake.sum(axis=0)
        self._awake_sums = self._hindsight.member_sums
        if not timeline.all_awake:
            losses = np.where(self._awake, timeline.completed.losses, 0.0)
            self._awake_sums = timeline.weights @ losses

    def member_rows(self) -> _Rows:
        """The tables that no rule changes."""
        key, timeline, hindsight = columns.cell_key(self._cell), self._timeline, self._hindsight
        yield _block(
            "members",
            key,
            member=timeline.setting.members,
            risk=hindsight.member_sums / hindsight.mass,
            best_mixture_weight=hindsight.mixture_weights,
            awake_rows=self._awake_rows,
            awake_risk=self._awake_sums / self._on_own_rows(timeline.weights),
        )
        if not timeline.all_awake:
            yield _block("awake", key, **self._points.named(self._points.awake_paths()))

    def rule_rows(self, key: dict[str, Any], tables: Tables) -> _Rows:
        """One rule's part of the other tables."""
        row = key | self._problem_columns() | tables["state"].row(0, named=True)
        if "rows" not in tables:
            yield _record("summary", row)
            yield from self._bound_rows(key, tables, np.zeros(len(self._timeline.rows)))
            return
        losses, members = tables["rows"]["loss"].to_numpy(), self._timeline.setting.members
        weighted = losses * self._timeline.weights
        row |= self._risk_columns(losses, row) | self._verdicts(losses, key["aggregator"])
        yield _record("summary", row)
        yield _record("scores", row | {"replicate": 0, "probability": 1.0})
        yield from self._bound_rows(key, tables, weighted)
        regrets = self._on_own_rows(weighted) - self._awake_sums
        yield _block(
            "member_regrets",
            key,
            member=members,
            awake_rows=self._awake_rows,
            regret=np.where(self._awake_rows > 0, regrets, np.nan),
        )
        at = self._points.columns.to_dict()
        yield _block("regret_paths", key, **at, regret=self._regret_path(weighted, "member"))
        if "weights" in tables:
            yield _block("weights", key, member=members, weight=tables["weights"]["weight"])
            yield _block("weight_paths", key, **self._points.named(tables["weight_paths"]))

    def _on_own_rows(self, values: Floats) -> Floats:
        """(M,): the sum of values (n,) over the scored rows on which each member is awake."""
        if self._timeline.all_awake:
            return np.full(self._awake.shape[1], values[self._timeline.scored].sum())
        return weighted_sum(self._awake.T.astype(np.float64), values)

    def _problem_columns(self) -> dict[str, Any]:
        hindsight, given = self._hindsight, self._cell.problem.known_reference
        best, mixture = (hindsight.least[name] / hindsight.mass for name in ("member", "mixture"))
        reference = mixture if given is None else min(given.risk, best)
        return {
            "reference": hindsight.reference if given is None else given.name,
            "reference_risk": reference,
            "best_member": hindsight.best_member,
            "best_member_risk": best,
            "approximation_gap": best - reference,
            "hull_gap": mixture - reference if self._cell.problem.loss.convex else None,
            "scored_rows": self._layout.rows,
            "switches": self._timeline.switches,
        }

    def _risk_columns(self, losses: Floats, problem: dict[str, Any]) -> dict[str, Any]:
        hindsight, scored, loss = self._hindsight, self._timeline.scored, self._cell.problem.loss
        total = float(self._timeline.weights @ losses)
        risk, excesses = total / hindsight.mass, (losses - hindsight.best_losses)[scored]
        return {
            "replicates": 1,
            "exact": False,
            "risk": risk,
            "risk_se": standard_error(losses[scored], self._layout),
            "rmse": math.sqrt(risk) if loss.quadratic and loss.predicts == "number" else None,
            "estimation_excess": risk - problem["best_member_risk"],
            "estimation_excess_se": standard_error(excesses, self._layout),
            "total_excess": risk - problem["reference_risk"],
            "regret": total - hindsight.least["member"],
            "mixture_regret": total - hindsight.least["mixture"],
            "switching_regret": total - hindsight.least["sequence"],
        }

    def _verdicts(self, losses: Floats, name: str) -> dict[str, Any]:
        cell, scored, layout = self._cell, self._timeline.scored, self._layout
        delta, rules = cell.options.delta, len(cell.aggregators)
        # The best member was picked on these rows, so the level is shared among all the members.
        contenders = rules * self._timeline.setting.size
        best = self._hindsight.best_losses[scored]
        found = compare(losses[scored], best, layout, delta=delta, comparisons=contenders)
        # With a best member picked in each of several series, no such correction is enough.
        biased = found.verdict == "worse" and len(self._timeline.scored_by_series) > 1
        row = {"verdict_best_member": "unclear" if biased else found.verdict}
        if name == (baseline := cell.defaults["average_baseline"][0]):
            return row
        found = compare(losses[scored], self._average, layout, delta=delta, comparisons=rules)
        return row | {
            "baseline": baseline,
            "verdict": found.verdict,
            "difference": found.difference,
            "difference_se": found.difference_se,
            "difference_low": found.low,
            "difference_high": found.high,
        }

    def _regret_path(self, weighted: Floats, against: str) -> Floats:
        least = self._hindsight.least_so_far[against]
        return self._points.summed(weighted) - self._points.latest(least)

    def _bound_rows(self, key: dict[str, Any], tables: Tables, weighted: Floats) -> _Rows:
        cell, hindsight = self._cell, self._hindsight
        ceiling = (self._timeline.setting.loss_range or (0.0, math.inf))[1]
        states = zip(cell.bounds, tables["bounds"].to_dicts(), strict=True)
        for number, (bound, state) in enumerate(states):
            row = key | columns.bound_identity(bound, cell.options.delta) | state
            if state["status"] == "ok" and isinstance(bound, RegretBound):
                total = float(weighted.sum())
                regret = total - hindsight.least[bound.against]
                violated = bool(regret - state["total"] > _ROUNDING * total)
                row |= {
                    "value": state["total"] / hindsight.mass,
                    "controlled": regret / hindsight.mass,
                    "slack": (state["total"] - regret) / hindsight.mass,
                    "vacuous_rate": float(state["total"] / hindsight.mass >= ceiling),
                    "violated": violated,
                    "violation_rate": float(violated),
                    "violation_upper": float(violated),
                }
                yield _block(
                    "bound_paths",
                    key | {"bound": bound.name, "against": bound.against},
                    **self._points.columns.to_dict(),
                    value=tables["bound_paths"][str(number)],
                    regret=self._regret_path(weighted, bound.against),
                )
            yield _record("bounds", row)
