"""A problem's rows in time order: who is awake, what is known when, and which rows are scored."""

from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from aggbench.arrays import Booleans, Floats, Integers, missing_members
from aggbench.contracts.rows import Rows
from aggbench.errors import InputError
from aggbench.problems.problem import Problem
from aggbench.protocols.base import Cell
from aggbench.rounds.schedule import schedule
from aggbench.study.spec import Options

_DEFAULT_SWITCHES = 10


class Timeline:
    """Every array is in the order of `schedule`."""

    def __init__(self, problem: Problem, options: Options) -> None:
        table = problem.table
        self.problem, self.options = problem, options
        self.schedule = schedule(
            len(problem.rows), table.times, table.series, options.delay, options.block
        )
        order = self.schedule.order
        self.rows = problem.rows.take(order)
        self.weights = problem.weights[order]
        self.times = None if table.times is None else table.times[order]
        self.switches = _DEFAULT_SWITCHES if options.switches is None else options.switches
        self.setting = replace(
            problem.setting(len(self.rows)),
            not_iid="the rows are a sequence in time",
            row_weights=table.weights is not None,
        )
        self.awake: Booleans = ~missing_members(self.rows.predictions)
        """(n, M)."""
        self.all_awake = bool(self.awake.all())
        self.scored: Booleans = self.awake.any(axis=1) & ~np.isnan(self.rows.target)
        """(n,): the rows with an outcome and a forecast. All that is compared is scored on them."""
        if not self.scored.any():
            raise InputError("no row has both an outcome and a forecast; check --target")

    @cached_property
    def scored_by_series(self) -> list[Integers]:
        """The numbers of each series' scored rows."""
        return [span.start + np.flatnonzero(self.scored[span]) for span in self.schedule.spans]

    @cached_property
    def even_weights(self) -> Floats:
        """(n, M): equal weights on the awake members."""
        return np.asarray(self.awake / np.maximum(self.awake.sum(axis=1, keepdims=True), 1))

    @cached_property
    def average(self) -> Floats:
        """The mean forecast of the awake members; 0 where there are none."""
        predictions = self.rows.predictions
        present = predictions if self.all_awake else np.nan_to_num(predictions)
        counts = np.maximum(self.awake.sum(axis=1), 1)
        return np.asarray(present.sum(axis=1) / (counts if present.ndim == 2 else counts[:, None]))

    @cached_property
    def completed(self) -> Rows:
        """The rows with no gaps: a sleeper forecasts the mean of the awake members.

        A missing outcome is 0 here, so only the scored rows' losses mean anything.
        """
        if self.all_awake and self.scored.all():
            return self.rows
        predictions = self.rows.predictions
        filled = np.where(np.isnan(predictions), self.average[:, None], predictions)
        return Rows(filled, np.nan_to_num(self.rows.target), self.rows.loss)

    def losses_of(self, forecasts: Floats) -> Floats:
        """(n,): the loss of one forecast for each row; 0 on a row that is not scored."""
        losses, scored = np.zeros(len(forecasts)), self.scored
        outcomes = self.rows.target[scored, None]
        losses[scored] = self.rows.loss.values(forecasts[scored][:, None], outcomes)[:, 0]
        return losses


_timelines: WeakKeyDictionary[Cell, Timeline] = WeakKeyDictionary()


def timeline_of(cell: Cell) -> Timeline:
    """The cell's timeline, made once."""
    if cell not in _timelines:
        _timelines[cell] = Timeline(cell.problem, cell.options)
    return _timelines[cell]
