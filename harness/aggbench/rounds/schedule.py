"""Time order, and which outcomes are known when each row is forecast."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from aggbench.arrays import Integers, Times
from aggbench.errors import InputError

_PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M"}
_MOST_STEPS = 10**12


def _as_block(value: object) -> object:
    if isinstance(value, str) and value in _PERIODS:
        return value
    if str(value).isdecimal() and 1 <= int(str(value)) <= _MOST_STEPS:
        return int(str(value))
    raise ValueError(
        f"block must be a positive number of time steps, or hour, day, week or month "
        f"(got {value!r:.80})"
    )


Steps = Annotated[int, Field(ge=0, le=_MOST_STEPS)]
Block = Annotated[int | Literal["hour", "day", "week", "month"], BeforeValidator(_as_block)]


@dataclass(frozen=True)
class Schedule:
    """Rows sorted by series and time. A time step is the rows of one series at one time."""

    order: Integers | slice
    """The positions of the sorted rows in the table."""
    edges: Integers
    """(S + 1,): series s is the sorted rows edges[s] to edges[s + 1]."""
    steps: Integers
    """(n,): each sorted row's time step in its series, from 0."""
    known: Integers
    """(n,): a row is forecast from the outcomes of its series' rows before this one."""

    @property
    def spans(self) -> list[slice]:
        """The rows of each series."""
        return list(map(slice, self.edges[:-1].tolist(), self.edges[1:].tolist()))

    def unsorted(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values of the sorted rows, in the table's order."""
        if isinstance(self.order, slice):
            return values
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


def schedule(
    count: int,
    times: Times | None = None,
    series: Integers | None = None,
    delay: int = 0,
    block: Block = 1,
    first_steps: Integers | None = None,
) -> Schedule:
    """A block of steps is forecast at once, from the outcomes up to `delay` steps before it.

    Without times, each row is a step. `first_steps` numbers each series' first step, by its code.
    """
    if isinstance(block, str) and (times is None or times.dtype.kind != "M"):
        raise InputError(f"blocks of one {block} need dates; name them, or give a number of steps")
    rows = np.arange(count)
    if times is None and series is None and block == 1:
        offset = 0 if first_steps is None else int(first_steps[0])
        known = np.maximum(rows - delay, 0)
        return Schedule(slice(None), np.array([0, count]), np.arange(offset, offset + count), known)
    times = rows if times is None else times
    series = np.zeros(count, dtype=np.intp) if series is None else series
    order: Integers | slice = slice(None)
    if ((series[1:] < series[:-1]) | (series[1:] == series[:-1]) & (times[1:] < times[:-1])).any():
        order = np.lexsort((times, series))
    times, series = times[order], series[order]

    opens_series = _changes(series)
    opens_step = opens_series | _changes(times)
    numbers: Integers = np.cumsum(opens_step) - 1  # of the steps, through all the series
    series_first = _held(numbers, opens_series)
    steps = numbers - series_first
    if first_steps is not None:
        steps += first_steps[series]
    blocks = steps // block if isinstance(block, int) else _periods(times, block)
    block_first = _held(numbers, opens_series | _changes(blocks))
    known = np.flatnonzero(opens_step)[np.maximum(block_first - delay, series_first)]
    return Schedule(order, np.append(np.flatnonzero(opens_series), count), steps, known)


def _periods(times: Times, period: str) -> Times:
    # NumPy's weeks start on Thursday, and ours on Monday.
    shifted = times + np.timedelta64(3 if period == "week" else 0, "D")
    return np.asarray(shifted.astype(f"datetime64[{_PERIODS[period]}]"))


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.append(True, values[1:] != values[:-1])


def _held(increasing: Integers, marks: NDArray[np.bool_]) -> Integers:
    """Each row's value at the latest marked row."""
    return np.maximum.accumulate(np.where(marks, increasing, 0))
