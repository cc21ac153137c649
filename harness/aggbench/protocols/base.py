"""What the runner needs of a protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound
from aggbench.contracts.setting import Setting
from aggbench.problems.problem import Problem
from aggbench.protocols.parts import Parts
from aggbench.study.spec import Options

WORTH_MORE_ROWS = 0.01
"""The share of the removable risk that makes more rows worth having."""

Tables = dict[str, pl.DataFrame]
Advance = Callable[[float], None]
"""Told each further fraction of the work as it is done."""


@dataclass(frozen=True, eq=False)
class Cell:
    """A problem under a protocol at one sample size. Its rules all get the same samples."""

    problem: Problem
    protocol: str
    n: int
    options: Options
    aggregators: tuple[Aggregator, ...]
    bounds: tuple[Bound, ...]
    defaults: Mapping[str, tuple[str, ...]]
    """The names that plugins put forward, by role."""


class Protocol(ABC):
    """Work in two steps: `measure` is costly and per rule, `summarise` is cheap and per cell."""

    in_time: ClassVar[bool] = False
    """Whether rows are taken in time order, and keep their missing predictions and outcomes."""
    unused_options: ClassVar[frozenset[str]] = frozenset()
    """Those of `cell.options` that `measure` never reads, and which so make nothing stale."""

    @abstractmethod
    def cells(self, whole: Cell) -> Sequence[Cell]:
        """The cells of one problem, from a cell whose n is not yet set. Bad input fails here."""

    @abstractmethod
    def setting(self, cell: Cell) -> Setting:
        """What the cell's rules know in advance."""

    @abstractmethod
    def measure(self, cell: Cell, replicates: range, advance: Advance) -> list[Tables]:
        """Raw measurements for each of the cell's rules, which depend on no other rule.

        Those of consecutive ranges of replicates, stacked, are those of the whole range. Work
        that has no replicates belongs to the range that starts at 0.
        """

    @abstractmethod
    def summarise(self, cell: Cell, measured: Sequence[Tables]) -> Parts:
        """The cell's part of the result tables, with their key columns.

        Each item of `measured` is fetched when it is read, so read each once.
        """

    def pieces(self, cell: Cell, aggregator: Aggregator) -> Sequence[range]:
        """The consecutive ranges of replicates in which a rule is measured and stored.

        A sum's rounding depends on what is summed with it, so the ranges depend on nothing but
        the cell and the rule.
        """
        return [range(1)]

    def has_failed(self, measured: Tables) -> bool:
        """Whether one rule's measurements hold a failure, which must not be stored."""
        statuses = (table["status"] for table in measured.values() if "status" in table)
        return any("failed" in status.to_list() for status in statuses)
