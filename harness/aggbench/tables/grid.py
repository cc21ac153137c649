"""Members' predictions as one array, before the task is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from aggbench.arrays import Floats, Interval
from aggbench.contracts.table import Classes, Label
from aggbench.tables.column import Column
from aggbench.tables.names import folded
from aggbench.tables.spelling import as_number

_ROWS_TO_JUDGE_BY = 100
_CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class Values:
    """Numbers, or else positions in a list of labels. NaN is a missing value."""

    array: Floats
    labels: tuple[str, ...] | None = None

    def distinct(self) -> list[Label]:
        """The labels, or the numbers that occur, in order."""
        if self.labels is not None:
            return list(self.labels)
        numbers = pl.Series(self.array.reshape(-1)).unique().drop_nans().sort()
        return [int(number) if number.is_integer() else number for number in numbers]

    @cached_property
    def extremes(self) -> Interval:
        """The least and the greatest value, from one pass over memory; NaN if any is missing."""
        flat, step = self.array.reshape(-1), _CELLS_IN_CACHE
        blocks = (flat[start : start + step] for start in range(0, len(flat), step))
        ends = np.array([(block.min(), block.max()) for block in blocks] or [(0.0, 0.0)])
        return float(ends.min()), float(ends.max())

    @property
    def is_complete(self) -> bool:
        """Whether no value is missing."""
        return not np.isnan(self.extremes[0])

    @cached_property
    def span(self) -> Interval:
        """The `extremes` of the values that are there."""
        if self.is_complete:
            return self.extremes
        return np.fmin.reduce(self.array, axis=None), np.fmax.reduce(self.array, axis=None)

    @cached_property
    def classes(self) -> list[Label]:
        """The distinct values if they could be classes, as words and whole numbers can."""
        if self.labels is None and (np.nan_to_num(self.array[:_ROWS_TO_JUDGE_BY]) % 1).any():
            return []
        labels = self.distinct()
        return [] if any(isinstance(label, float) for label in labels) else labels


@dataclass(frozen=True)
class Grid:
    """(K, M) predictions, or (K, M, C) probabilities of `classes`."""

    values: Values
    members: tuple[str, ...]
    classes: Classes | None = None


def column_values(column: Column, *, keep_nan: bool) -> Values:
    """(K,) numbers, or labels where the column holds words."""
    if column.is_numeric:
        return Values(column.numbers(keep_nan=keep_nan))
    values = label_values([column])
    return Values(values.array[:, 0], values.labels)


def label_values(columns: Sequence[Column]) -> Values:
    """(K, M) labels, in one list for all the columns."""
    texts = [column.labels() for column in columns]
    labels = pl.concat([text.unique() for text in texts]).unique().drop_nulls().sort()
    positions = [text.cast(pl.Enum(labels)).to_physical().cast(pl.Float64) for text in texts]
    return Values(np.stack([p.to_numpy() for p in positions], axis=1), tuple(labels))


def as_label(text: str) -> Label:
    """A class as a header or an option spells it: a whole number where it is one."""
    number = as_number(text)
    return int(number) if number is not None and number.is_integer() else text


def positions_of(labels: Iterable[Label], classes: Sequence[Label]) -> list[int | None]:
    """Where each label is among the classes, in any letter case or way to write a number."""
    exact = {label: position for position, label in enumerate(classes)}
    alike: dict[str, int | None] = {}
    for position, label in enumerate(classes):
        key = _plain(label)
        alike[key] = None if key in alike else position
    return [exact[label] if label in exact else alike.get(_plain(label)) for label in labels]


def _plain(label: Label) -> str:
    return folded(str(as_label(str(label))))
