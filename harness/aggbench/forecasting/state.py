"""What an online rule carries from one batch of rows to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from aggbench.arrays import Booleans, Floats, Integers, Interval, Times
from aggbench.contracts.loss import Loss
from aggbench.contracts.online import Memory, OnlineRule
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import Classes, PredictionTable, Task
from aggbench.errors import InputError, listing
from aggbench.forecasting.arguments import table_with_context
from aggbench.forecasting.stream import Stream
from aggbench.problems.encoding import check_range, encode
from aggbench.problems.settings import declared_setting
from aggbench.rounds.playing import Played, fresh_memories, play
from aggbench.rounds.schedule import Block, Schedule, schedule

# Longer than any block of the calendar, so that a row this much later opens a new one.
_LATER = np.timedelta64(32, "D")


@dataclass(frozen=True, eq=False)
class Track:
    """What a rule did on each of n rows, in the order in which they were given."""

    predictions: Floats
    """(n,), or (n, C) for class probabilities; NaN on a row where every member sleeps."""
    weights: Floats
    """(n, M): the weights played on each row; all 0 where every member sleeps."""
    state: "OnlineState"
    """Where the rule stands after these rows."""

    @property
    def members(self) -> tuple[str, ...]:
        """The names of the columns of `weights`."""
        return self.state.members

    @property
    def next_weights(self) -> Floats:
        """`state.next_weights`."""
        return self.state.next_weights


@dataclass(frozen=True, eq=False)
class OnlineState:
    """A rule part of the way along its series. No method changes it."""

    rule: OnlineRule
    loss: Loss
    members: tuple[str, ...]
    task: Task
    classes: Classes | None
    value_range: Interval | None
    delay: int
    block: Block
    series: tuple[str, ...]
    """The names of the series; none where the rows are all of one."""
    memories: Memory
    """For each series, what was learned from the rows before its pending ones."""
    first_steps: Integers
    """For each series, the time step of its first pending row."""
    pending: Stream
    """The rows that are not yet learned from, by series and time. Each series has at least one."""
    table_options: Mapping[str, Any] = field(default_factory=dict)
    """How the command line read the table."""

    def update(
        self,
        predictions: object,
        target: object = None,
        *,
        times: object = None,
        series: object = None,
        awake: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Track:
        """Go on with later rows, exactly as if they had been part of the first call.

        A frame's members are matched by name: one that is absent sleeps, and a new one joins.
        Without `target`, the outcomes are awaited; `reveal` supplies them.
        """
        table, activations = table_with_context(
            predictions, target, times, series, awake, sample_weight, self.loss, self.like
        )
        return self.advance(table, activations)

    def reveal(self, target: object, *, times: object = None, series: object = None) -> Self:
        """Supply outcomes that were missing, each for the first awaited row of its series and time.

        A row is awaited until the rule has learned from a later one.
        """
        from aggbench.forecasting.revealing import revealed

        return replace(self, pending=revealed(self, target, times, series))

    def save(self, path: str | Path) -> None:
        """Write the state as JSON, for `aggbench.load_state`. Only another state is replaced."""
        from aggbench.forecasting.state_file import save_state

        save_state(self, Path(path))

    @cached_property
    def next_weights(self) -> Floats:
        """What the next time step is forecast with if all are awake: (M,), or (S, M) by series."""
        last = np.flatnonzero(np.diff(self.pending.codes(), append=-1))
        ahead = self.pending.take(last)
        times = ahead.times
        if times is not None:
            times = times + _LATER if times.dtype.kind == "M" else np.nextafter(times, np.inf)
        blank = np.full(ahead.predictions.shape, 0.5)
        ahead = Stream(blank, np.full(len(last), np.nan), times=times, series=ahead.series)
        _, plan, played = self._play(self.pending.followed_by(ahead))
        weights = played.weights[plan.edges[1:] - 1]
        return np.asarray(weights if self.series else weights[0])

    @property
    def like(self) -> PredictionTable:
        """A table with no rows, which says how further ones are to be coded."""
        empty = self.pending.take(slice(0))
        return PredictionTable(
            empty.predictions, empty.target, self.members, self.task, self.classes
        )

    @property
    def setting(self) -> Setting:
        """What the rule knows in advance. That is not the number of rows, so n is 0."""
        like = self.like
        return declared_setting(
            like, Rows(like.predictions, like.target, self.loss), self.value_range, 0
        )

    def advance(self, table: PredictionTable, activations: Floats | None = None) -> Track:
        """`update`, for a table that is coded as `like` is."""
        table, rows = encode(table, self.loss, in_time=True)
        return self.advance_encoded(table, rows.predictions, activations)

    def advance_encoded(
        self, table: PredictionTable, predictions: Floats, activations: Floats | None
    ) -> Track:
        """`advance`, given the table's encoded predictions."""
        if self.value_range is not None:
            check_range(table, self.loss, self.value_range)
        self.check_layout(table.times, table.series)
        if predictions.shape[2:] != self.pending.predictions.shape[2:]:
            raise InputError(
                "these predictions differ from the earlier ones in having a column for each class; "
                "give them in the same form"
            )
        state = self._admitting(table)
        codes = None if table.series is None else _positions(table.series_names, state.series)
        series = None if codes is None else np.array(codes)[table.series]
        new = Stream(predictions, table.target, table.weights, activations, table.times, series)
        new = new.widened(_positions(table.members, state.members), len(state.members))
        if (early := state.before_latest(new.times, new.codes())).any():
            raise InputError(
                f"row {early.argmax() + 1} is earlier than a row that was already forecast; give "
                "rows in time order, and outcomes that come late to `reveal`"
            )
        stream, plan, played = state._play(state.pending.followed_by(new))
        first = _first_pending(stream, plan)
        kept = np.flatnonzero(np.arange(len(stream)) >= np.repeat(first, np.diff(plan.edges)))
        after = replace(
            state,
            memories=played.memories,
            first_steps=plan.steps[first],
            pending=stream.take(kept),
        )
        fresh = slice(len(state.pending), None)
        return Track(
            plan.unsorted(played.forecasts)[fresh], plan.unsorted(played.weights)[fresh], after
        )

    def check_layout(self, times: Times | None, series: Integers | None) -> None:
        """Refuse rows that are not timed, or not split into series, as the earlier ones were."""
        if not len(self.pending):
            return
        for before, now in (
            (_kind_of(self.pending.times), _kind_of(times)),
            ("series" if self.series else "no series", "no series" if series is None else "series"),
        ):
            if before != now:
                raise InputError(
                    f"the earlier rows had {before}, but these have {now}; give them alike"
                )

    def before_latest(self, times: Times | None, codes: Integers) -> Booleans:
        """Which of these times are before the latest one that their series has reached."""
        if times is None or self.pending.times is None or not len(self.pending):
            return np.zeros(len(codes), dtype=np.bool_)
        latest = self.pending.times[np.flatnonzero(np.diff(self.pending.codes(), append=-1))]
        return np.asarray(
            (codes < len(latest)) & (times < latest[np.minimum(codes, len(latest) - 1)])
        )

    def _admitting(self, table: PredictionTable) -> Self:
        """This state with room for the table's new members and series."""
        if set(self.members).isdisjoint(table.members):
            raise InputError(
                f"none of these members is among the earlier ones, {listing(self.members)}; "
                "name them alike"
            )
        members = tuple(dict.fromkeys((*self.members, *table.members)))
        series = tuple(dict.fromkeys((*self.series, *table.series_names)))
        count, (known, _, width) = max(len(series), 1), self.memories.members.shape
        if (known, width) == (count, len(members)):
            return self
        pending = self.pending.widened(range(width), len(members))
        state = replace(self, members=members, series=series, pending=pending)
        self.rule.check(state.setting)
        memories = fresh_memories(self.rule, state.setting, count)
        if known:
            memories.members[:known, :, :width] = self.memories.members
            memories.shared[:known] = self.memories.shared
        first_steps = np.pad(self.first_steps, (0, count - known))
        return replace(state, memories=memories, first_steps=first_steps)

    def _play(self, stream: Stream) -> tuple[Stream, Schedule, Played]:
        plan = schedule(
            len(stream), stream.times, stream.series, self.delay, self.block, self.first_steps
        )
        stream = stream.take(plan.order)
        rows = Rows(stream.predictions, stream.target, self.loss)
        try:
            played = play(
                *(self.rule, self.setting, rows, plan.edges, plan.known),
                row_weights=stream.row_weights,
                activations=stream.activations,
                memories=self.memories,
            )
        except FloatingPointError as fault:
            raise InputError(
                f"{self.rule.name} cannot go on: {fault}; if the values are huge, rescale them"
            ) from fault
        return stream, plan, played


def _first_pending(stream: Stream, plan: Schedule) -> Integers:
    """For each series, its first row not learned from, or else after its last outcome learned."""
    starts, unlearned = plan.edges[:-1], plan.known[plan.edges[1:] - 1]
    outcomes = np.append(-1, np.flatnonzero(~np.isnan(stream.target)))
    return np.asarray(np.maximum(outcomes[np.searchsorted(outcomes, unlearned) - 1] + 1, starts))


def _positions(names: tuple[str, ...], among: tuple[str, ...]) -> list[int]:
    position = {name: k for k, name in enumerate(among)}
    return [position[name] for name in names]


def _kind_of(times: Times | None) -> str:
    return "no times" if times is None else "dates" if times.dtype.kind == "M" else "numeric times"
