"""An `OnlineState` as versioned JSON. Reading one runs no code from it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from aggbench.contracts.online import Memory
from aggbench.contracts.table import Classes, Task
from aggbench.errors import InputError
from aggbench.files import refuse_foreign, write_whole
from aggbench.forecasting.starting import Timing, as_online
from aggbench.forecasting.state import OnlineState
from aggbench.forecasting.stream import Stream
from aggbench.formats import check_version, marked
from aggbench.registry.loading import PluginSource, registry_with
from aggbench.rounds.playing import fresh_memories
from aggbench.rounds.schedule import Steps, schedule
from aggbench.validation import validated

_FORMAT, _VERSION = "aggbench-online-state", 1
_Number = float | None
_Remembered = float | Literal["inf", "-inf"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Named(_Part):
    name: str
    parameters: dict[str, Any]


class _Pending(_Part):
    predictions: list[list[_Number]] | list[list[list[_Number]]]
    target: list[_Number]
    row_weights: list[Annotated[float, Field(ge=0)]] | None
    activations: list[list[Annotated[float, Field(ge=0, le=1)]]] | None
    times: list[float] | list[str] | None
    series: list[Steps] | None


class _StateFile(Timing):
    format: str
    version: int
    aggregator: _Named
    loss: _Named
    members: Annotated[tuple[str, ...], Field(min_length=1)]
    task: Task
    classes: Classes | None
    series: tuple[str, ...]
    table_options: dict[str, Any]
    first_steps: list[Steps]
    member_memory: list[list[list[_Remembered]]]
    shared_memory: list[list[_Remembered]]
    pending: _Pending


def save_state(state: OnlineState, path: Path) -> None:
    """Write the file in one step, so that a crash leaves the old state whole."""
    refuse_foreign(
        path, "a saved online state", lambda old: bool(marked(old.read_bytes(), _FORMAT))
    )
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "aggregator": {"name": state.rule.name, "parameters": state.rule.settings},
        "loss": {"name": state.loss.name, "parameters": state.loss.settings},
        "members": state.members,
        "task": state.task,
        "classes": state.classes,
        "range": state.value_range,
        "delay": state.delay,
        "block": state.block,
        "series": state.series,
        "table_options": dict(state.table_options),
        "first_steps": state.first_steps.tolist(),
        "member_memory": _listed(state.memories.members),
        "shared_memory": _listed(state.memories.shared),
        "pending": {name: _listed(getattr(state.pending, name)) for name in _Pending.model_fields},
    }
    lines = (f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in content.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    write_whole(path, lambda draft: draft.write_text(text))


def load_state(path: str | Path, *, plugins: Iterable[PluginSource] = ()) -> OnlineState:
    """The state that `OnlineState.save` or `aggbench online --state` wrote."""
    try:
        content = marked(Path(path).read_bytes(), _FORMAT)
    except OSError as fault:
        raise InputError(f"cannot read {path}: {fault.strerror}; check the path") from None
    if content is None:
        raise InputError(f"{path} is not a saved online state; check the path")
    check_version(path, content.get("version"), _VERSION)
    saved, registry = validated(_StateFile, content, str(path), "key"), registry_with(plugins)
    rule = as_online(
        registry.aggregators.create(saved.aggregator.name, saved.aggregator.parameters), registry
    )
    loss = registry.losses.create(saved.loss.name, saved.loss.parameters)
    try:
        state = OnlineState(
            *(rule, loss, saved.members, saved.task, saved.classes),
            *(saved.range, saved.delay, saved.block, saved.series),
            Memory(np.array(saved.member_memory, float), np.array(saved.shared_memory, float)),
            np.array(saved.first_steps, dtype=np.intp),
            _stream(saved.pending),
            saved.table_options,
        )
        whole = _fits_together(state)
    except (ValueError, IndexError):
        whole = False
    if not whole:
        raise InputError(
            f"the parts of {path} do not fit together; restore it, or start again from the table"
        )
    return state


def _listed(values: NDArray[Any] | None) -> Any:
    """Nested lists, with null for NaN and text for infinities and dates."""
    if values is None or values.dtype.kind == "M":
        return values if values is None else np.datetime_as_string(values).tolist()
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    cells[np.isposinf(values)], cells[np.isneginf(values)] = "inf", "-inf"
    return cells.tolist()


def _stream(saved: _Pending) -> Stream:
    dated = bool(saved.times) and isinstance((saved.times or [0])[0], str)
    kinds = {"times": "datetime64[us]" if dated else "float64", "series": "intp"}
    parts: dict[str, Any] = {
        name: None if values is None else np.array(values, dtype=kinds.get(name, "float64"))
        for name, values in saved
    }
    return Stream(**parts)


def _fits_together(state: OnlineState) -> bool:
    """The compiled loop checks no index, so a file that was edited must not reach it."""
    pending, count = state.pending, max(len(state.series), 1)
    rows, members, classes = len(pending), len(state.members), len(state.classes or ())
    state.rule.check(state.setting)
    fresh = fresh_memories(state.rule, state.setting, count)
    outcomes = pending.target[~np.isnan(pending.target)]
    per_row = (pending.row_weights, pending.times, pending.series)
    return (
        [part.shape for part in state.memories] == [part.shape for part in fresh]
        and state.first_steps.shape == (count,)
        and (len(set(state.members)), len(set(state.series))) == (members, len(state.series))
        and pending.predictions.shape in ((rows, members), (rows, members, max(classes, 1)))
        and all(part is None or part.shape == (rows,) for part in per_row)
        and (pending.activations is None or pending.activations.shape == (rows, members))
        and (pending.series is None) == (not state.series)
        and np.array_equal(np.unique(pending.codes()), np.arange(count))
        and isinstance(schedule(rows, pending.times, pending.series).order, slice)
        and (state.loss.predicts == "number" or bool(np.isin(outcomes, range(classes)).all()))
    )
