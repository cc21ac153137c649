"""One rule over the whole timeline: its losses, its weights and its regret bounds."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound, Claim
from aggbench.contracts.online import History, OnlineRule, RegretBound
from aggbench.errors import PLUGIN_FAULTS, RULE_NOT_RUN, NotApplicable, status_of
from aggbench.evaluation.bounds import why_not
from aggbench.evaluation.predicting import undefined_loss
from aggbench.evaluation.stopwatch import Stopwatch
from aggbench.protocols.base import Tables
from aggbench.protocols.columns import from_records, numbers, texts
from aggbench.protocols.sequential.paths import Points
from aggbench.protocols.sequential.refitting import refitted
from aggbench.protocols.sequential.timeline import Timeline

_STATE = texts("status", "reason") | numbers("fit_seconds")
_BOUNDS = texts("status", "reason") | numbers("total")


def measure(timeline: Timeline, rule: Aggregator, bounds: Sequence[Bound]) -> Tables:
    """`state` and `bounds`; for a rule that ran, also `rows`, and its weights and paths."""
    claim, points = Claim(rule, timeline.setting), Points(timeline)
    histories: list[History] | str = "it bounds the regret of a rule that learns row by row"
    tables: Tables = {}
    state: dict[str, Any]
    try:
        rule.check(timeline.setting)
        weights: Floats | None
        if isinstance(rule, OnlineRule):
            wanted = any(_may_apply(bound, claim) for bound in bounds)
            losses, weights, histories, seconds = _play(timeline, rule, wanted)
        else:
            stopwatch = Stopwatch()
            losses, weights = refitted(timeline, rule, stopwatch)
            seconds = stopwatch.seconds
        if np.isnan(losses).any():
            raise undefined_loss(timeline.rows.loss)
    except PLUGIN_FAULTS as fault:
        state, histories = status_of(fault), RULE_NOT_RUN
    else:
        state = {"status": "ok", "fit_seconds": seconds}
        tables["rows"] = pl.DataFrame({"loss": losses})
        if weights is not None:
            shares = timeline.weights * timeline.scored
            tables["weights"] = pl.DataFrame({"weight": shares @ weights / shares.sum()})
            tables["weight_paths"] = points.weight_paths(weights)

    records: list[dict[str, Any]] = []
    paths = {}
    for number, bound in enumerate(bounds):
        try:
            total, paths[str(number)] = _apply(bound, claim, histories, timeline, points)
            records.append({"status": "ok", "total": total})
        except PLUGIN_FAULTS as fault:
            records.append(status_of(fault))
    if paths:
        tables["bound_paths"] = pl.DataFrame(paths)
    return tables | {
        "state": from_records([state], _STATE),
        "bounds": from_records(records, _BOUNDS),
    }


def _may_apply(bound: Bound, claim: Claim) -> bool:
    try:
        return isinstance(bound, RegretBound) and not _reason(bound, claim)
    except PLUGIN_FAULTS:  # it is reported in the bound's own row
        return False


def _reason(bound: Bound, claim: Claim) -> str | None:
    return why_not(bound, claim, population=False, sequence=True)


def _play(
    timeline: Timeline, rule: OnlineRule, keep_history: bool
) -> tuple[Floats, Floats, list[History] | str, float]:
    """Losses, weights, each series' history or why no regret bound covers it, and seconds."""
    from aggbench.rounds.playing import play, prepare

    schedule, scored = timeline.schedule, timeline.scored
    obstacle = None
    if not timeline.awake[scored].all():
        obstacle = "it needs every member awake, and some forecasts are missing"
    elif (schedule.known != np.arange(len(scored))).any():
        obstacle = "it needs each outcome before the next forecast, and some come later"
    prepare(rule, timeline.rows.loss)
    started = time.perf_counter()
    played = play(
        *(rule, timeline.setting, timeline.rows, schedule.edges, schedule.known),
        row_weights=timeline.weights,
        closing=schedule.edges[1:],
        keep_regrets=keep_history and not obstacle,
    )
    seconds = time.perf_counter() - started
    if not obstacle and played.softened[scored].any():
        obstacle = "it needs finite losses, and the rule had to guard against infinite ones"
    claim, gradient = Claim(rule, timeline.setting), rule.uses_gradient(timeline.setting)
    histories = [
        History(
            claim,
            gradient,
            *(played.weights[rows], played.regrets[rows], timeline.weights[rows]),
            timeline.switches,
        )
        for rows in timeline.scored_by_series
        if len(rows) and len(played.regrets)
    ]
    return timeline.losses_of(played.forecasts), played.weights, obstacle or histories, seconds


def _apply(
    bound: Bound, claim: Claim, histories: list[History] | str, timeline: Timeline, points: Points
) -> tuple[float, Floats]:
    """The bound summed over the series, and its value at each point of the charts."""
    if reason := _reason(bound, claim):
        raise NotApplicable(reason)
    if not isinstance(bound, RegretBound):
        raise NotApplicable("it is no bound on the regret of a sequence")
    if isinstance(histories, str):
        raise NotApplicable(histories)
    values, total = np.zeros(len(timeline.rows)), 0.0
    for rows, history in zip(filter(len, timeline.scored_by_series), histories, strict=True):
        values[rows] = bound.along(history)
        total += values[rows[-1]]
    if np.isnan(values).any():
        raise ValueError("the bound is NaN")
    return total, points.latest(values)
