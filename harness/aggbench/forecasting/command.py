"""The work of `aggbench online`: starting from a table, or going on from a saved state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, listing
from aggbench.forecasting.forecast_file import forecast_frame
from aggbench.forecasting.revealing import without_repeats
from aggbench.forecasting.starting import Timing, as_online, begin
from aggbench.forecasting.state import OnlineState
from aggbench.forecasting.state_file import load_state
from aggbench.registry.loading import Registry, registry_with
from aggbench.tables.options import TableOptions
from aggbench.tables.reading import read_table
from aggbench.validation import validated


@dataclass(frozen=True)
class Update:
    """What a table did to a state."""

    state: OnlineState
    forecasts: pl.DataFrame | None
    """One row for each new row; None if there were none."""
    notes: list[str]


def update_from_table(
    source: Path,
    saved: Path | None,
    columns: Mapping[str, Any],
    choices: Mapping[str, Any],
    plugins: Sequence[Path],
) -> Update:
    """Start from the table, or go on from the saved state if there is one.

    `choices` holds those of aggregator, loss, delay, block and range that the user gave.
    """
    registry, given = registry_with(plugins), dict(choices)
    if "aggregator" in given:
        given["aggregator"] = as_online(
            registry.aggregators.create_from(given["aggregator"]), registry
        )
    if "loss" in given:
        given["loss"] = registry.losses.create_from(given["loss"])
    timing = {key: given[key] for key in Timing.model_fields if key in given}
    given |= validated(Timing, timing, "online", "option").model_dump(include=set(timing))
    if saved is None or not saved.exists():
        return _start(source, columns, given, registry)
    state = load_state(saved, plugins=plugins)
    _refuse_changes(state, given, saved)
    return _resume(source, state, {**state.table_options, **columns})


def _options(columns: Mapping[str, Any]) -> TableOptions:
    for name in ("group", "fold", "test"):
        if name in columns:
            raise InputError(f"--{name} has no meaning for an online rule; remove it")
    return validated(TableOptions, columns, "online", "option")


def _start(
    source: Path, columns: Mapping[str, Any], given: dict[str, Any], registry: Registry
) -> Update:
    loss = given.pop("loss", None)
    predicts = loss.predicts if loss else None
    table = read_table(source, _options(columns), predicts=predicts, keep_missing=True)
    loss = loss or registry.default_loss(table.task)
    rule = given.pop("aggregator", None)
    rule = rule or as_online(
        registry.aggregators.create(registry.defaults["online_aggregator"][0]), registry
    )
    track = begin(rule, loss, table, Timing(**given))
    notes = [*table.notes, f"Started {rule.label} under the {track.state.loss.label} loss."]
    return Update(replace(track.state, table_options=columns), forecast_frame(table, track), notes)


def _resume(source: Path, state: OnlineState, columns: Mapping[str, Any]) -> Update:
    table = read_table(
        source, _options(columns), predicts=state.loss.predicts, keep_missing=True, like=state.like
    )
    table = _without_empty_newcomers(table, state)
    state, new, supplied = without_repeats(replace(state, table_options=columns), table)
    notes = [f"Resumed {state.rule.label} under the {state.loss.label} loss."]
    if not new.all():
        notes.append(
            f"Rows from times already forecast: {(~new).sum():,}. "
            f"Outcomes that they supplied: {supplied:,}."
        )
    if not new.any():
        return Update(state, None, notes)
    if joined := [name for name in table.members if name not in state.members]:
        notes.append(f"New members: {listing(joined)}.")
    if absent := [name for name in state.members if name not in table.members]:
        notes.append(f"Absent, and so asleep: {listing(absent)}.")
    parts = {name: getattr(table, name) for name in ("weights", "times", "series")}
    table = replace(
        table,
        predictions=table.predictions[new],
        target=table.target[new],
        **{name: values[new] for name, values in parts.items() if values is not None},
    )
    track = state.advance(table)
    return Update(track.state, forecast_frame(table, track), notes)


def _without_empty_newcomers(table: PredictionTable, state: OnlineState) -> PredictionTable:
    """A column with no forecasts was left out at the start, and joins only once it has one."""
    empty = np.isnan(table.predictions).all(axis=0).reshape(len(table.members), -1).all(axis=1)
    kept = np.flatnonzero(~empty | np.isin(table.members, state.members))
    members = tuple(table.members[j] for j in kept)
    return (
        replace(table, predictions=table.predictions[:, kept], members=members)
        if members
        else table
    )


def _refuse_changes(state: OnlineState, given: Mapping[str, Any], saved: Path) -> None:
    kept: dict[str, Any] = {
        "aggregator": state.rule,
        "loss": state.loss,
        "range": state.value_range,
    }
    kept |= {"delay": state.delay, "block": state.block}
    for key, value in given.items():
        if key == "loss" and value.name == state.loss.name:
            # The state's loss may have had a default filled in.
            value = state.loss.model_copy(update=value.settings)
        if value != kept[key]:
            raise InputError(
                f"{saved} was started with {key} {getattr(kept[key], 'label', kept[key])}; "
                f"leave out --{key}, or name a new file with --state"
            )
