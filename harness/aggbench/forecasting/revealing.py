"""Outcomes that arrive after their rows were forecast."""

from collections import Counter, defaultdict, deque
from dataclasses import replace
from typing import Any

import numpy as np

from aggbench.arrays import Booleans, Integers, Times
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError
from aggbench.forecasting.arguments import with_times
from aggbench.forecasting.state import OnlineState
from aggbench.forecasting.stream import Stream
from aggbench.problems.encoding import check_range, encode
from aggbench.tables.arrays import table_from_arrays

_Key = tuple[int, Any]


def revealed(state: OnlineState, target: Any, times: object, series: object) -> Stream:
    """The pending rows with the outcomes filled in."""
    like = replace(state.like, predictions=np.empty((0, 1)))
    blank = np.full((np.size(target), 1), np.nan)
    table = table_from_arrays(blank, np.atleast_1d(target), predicts=state.loss.predicts, like=like)
    table = with_times(table, times, series)
    state.check_layout(state.pending.times if times is None else table.times, table.series)
    if (infinite := np.isinf(table.target)).any():
        raise InputError(f"outcome {infinite.argmax() + 1} is not a finite number; mend it")
    if state.value_range is not None:
        check_range(table, state.loss, state.value_range)
    pending = state.pending
    awaited = _rows_by_key(pending, np.isnan(pending.target), timed=times is not None)
    outcomes = pending.target.copy()
    for number, key in enumerate(_keys(_codes(state, table), table.times)):
        if not awaited[key]:
            raise InputError(
                f"no row awaits outcome {number + 1}: its row has one, was passed over for a later "
                "outcome, or was never forecast; check `times` and `series`"
            )
        outcomes[awaited[key].popleft()] = table.target[number]
    return replace(pending, target=outcomes)


def without_repeats(
    state: OnlineState, table: PredictionTable
) -> tuple[OnlineState, Booleans, int]:
    """For a table that may overlap the rows already seen, as a growing file does.

    Gives the state with the awaited outcomes that the table supplies, which of its rows are new,
    and the number of those outcomes. A row is new if it is later than all of its series, or at
    the latest time and unlike the rows seen there.
    """
    state.check_layout(table.times, table.series)
    pending, codes = state.pending, _codes(state, table)
    if table.times is None or pending.times is None:
        return state, np.ones(len(codes), dtype=np.bool_), 0
    if state.value_range is not None:
        check_range(table, state.loss, state.value_range)
    forecasts = encode(table, state.loss, in_time=True)[1].predictions
    position = {name: j for j, name in enumerate(state.members)}
    theirs = [j for j, name in enumerate(table.members) if name in position]
    ours = [position[table.members[j]] for j in theirs]
    new = ~state.before_latest(table.times, codes)
    unmatched = _rows_by_key(pending, np.ones(len(pending), dtype=np.bool_), timed=True)
    outcomes = pending.target.copy()
    rows = np.flatnonzero(np.isin(table.times, pending.times))
    keys = _keys(codes[rows], table.times[rows])
    counts = Counter(keys)
    for row, key in zip(rows, keys, strict=True):
        if not (candidates := unmatched[key]):
            continue
        same = (
            k
            for k in candidates
            if np.array_equal(pending.predictions[k, ours], forecasts[row, theirs], equal_nan=True)
        )
        # Where a time has one row on each side they are the same row, however it was revised.
        alone = len(candidates) == counts[key] == 1
        if (match := next(same, candidates[0] if alone else None)) is not None:
            candidates.remove(match)
            new[row] = False
            if np.isnan(outcomes[match]):
                outcomes[match] = table.target[row]
    supplied = int(np.isnan(pending.target).sum() - np.isnan(outcomes).sum())
    return replace(state, pending=replace(pending, target=outcomes)), new, supplied


def _codes(state: OnlineState, table: PredictionTable) -> Integers:
    """Each row's series as the state numbers them; one past the last for a new series."""
    if table.series is None:
        return np.zeros(len(table.target), dtype=np.intp)
    known = {name: code for code, name in enumerate(state.series)}
    return np.array([known.get(name, len(known)) for name in table.series_names])[table.series]


def _keys(codes: Integers, times: Times | None) -> list[_Key]:
    moments = [None] * len(codes) if times is None else times.tolist()
    return list(zip(codes.tolist(), moments, strict=True))


def _rows_by_key(pending: Stream, chosen: Booleans, timed: bool) -> dict[_Key, deque[int]]:
    found: dict[_Key, deque[int]] = defaultdict(deque)
    for row, key in enumerate(_keys(pending.codes(), pending.times if timed else None)):
        if chosen[row]:
            found[key].append(row)
    return found
