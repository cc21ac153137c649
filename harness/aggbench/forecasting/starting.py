"""`aggbench.online`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from aggbench.arrays import Floats, Interval
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.loss import Loss
from aggbench.contracts.online import Memory, OnlineRule
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, listing
from aggbench.forecasting.arguments import table_with_context
from aggbench.forecasting.state import OnlineState, Track
from aggbench.forecasting.stream import Stream
from aggbench.problems.encoding import encode
from aggbench.registry.entries import Choice, rule_and_loss
from aggbench.registry.loading import PluginSource, Registry, registry_with
from aggbench.rounds.schedule import Block, Steps
from aggbench.validation import validated


class Timing(BaseModel):
    """When outcomes are revealed, and what is known of them beforehand."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    delay: Steps = 0
    block: Block = 1
    range: tuple[float, float] | None = None


def online(
    predictions: object,
    target: object,
    aggregator: Choice = "mlpoly",
    loss: Choice = "squared",
    delay: int = 0,
    *,
    block: int | str = 1,
    times: object = None,
    series: object = None,
    awake: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    range: Interval | None = None,
    plugins: Iterable[PluginSource] = (),
    **parameters: Any,
) -> Track:
    """Forecast each row from the outcomes known by then. A NaN prediction is a sleeping member.

    The rows of one time in one of the `series` are a time step; without `times` each row is one.
    A `block` of steps is forecast at once, and an outcome is held back for `delay` steps.
    `awake` is (n, M), with activations from 0 to 1. `track.state` goes on with later rows.
    """
    registry = registry_with(plugins)
    chosen, loss = rule_and_loss(registry, aggregator, loss, parameters)
    rule = as_online(chosen, registry)
    timing = {"delay": delay, "block": block, "range": range}
    table, activations = table_with_context(
        predictions, target, times, series, awake, sample_weight, loss
    )
    return begin(rule, loss, table, validated(Timing, timing, "online", "argument"), activations)


def as_online(rule: Aggregator, registry: Registry) -> OnlineRule:
    """The rule, which must be one that learns row by row."""
    if isinstance(rule, OnlineRule):
        return rule
    known = (kind.name for kind in registry.aggregators if issubclass(kind, OnlineRule))
    raise InputError(
        f"{rule.name!r} does not learn row by row; choose from {listing(known)}, or have it "
        "refitted by `aggbench run --time`"
    )


def begin(
    rule: OnlineRule,
    loss: Loss,
    table: PredictionTable,
    timing: Timing,
    activations: Floats | None = None,
) -> Track:
    """The track of a rule that has seen no rows before the table's."""
    table, rows = encode(table, loss, in_time=True)
    if np.isnan(rows.predictions[0]).all() and np.isnan(rows.predictions).all():
        raise InputError("no member has any prediction; check the columns")
    state = OnlineState(
        *(rule, rows.loss, table.members, table.task, table.classes),
        *(timing.range, timing.delay, timing.block),
        series=(),
        memories=Memory(np.empty((0, 1, len(table.members))), np.empty((0, 1))),
        first_steps=np.zeros(0, dtype=np.intp),
        pending=Stream(rows.predictions[:0], table.target[:0]),
    )
    return state.advance_encoded(table, rows.predictions, activations)
