"""The `sequential` protocol: forecast each row from the past alone."""

from collections.abc import Sequence
from dataclasses import replace

from aggbench.contracts.setting import Setting
from aggbench.protocols.base import Advance, Cell, Protocol, Tables
from aggbench.protocols.parts import Parts
from aggbench.protocols.sequential.hindsight import check_switches
from aggbench.protocols.sequential.measure import measure
from aggbench.protocols.sequential.summary import summarise
from aggbench.protocols.sequential.timeline import timeline_of


class Sequential(Protocol):
    """Gives regret, and weights over time."""

    in_time = True
    unused_options = frozenset({"n", "exact_limit", "folds", "delta", "keep_scores"})

    def cells(self, whole: Cell) -> Sequence[Cell]:
        cell = replace(whole, n=len(whole.problem.rows))
        check_switches(timeline_of(cell))
        return [cell]

    def setting(self, cell: Cell) -> Setting:
        return timeline_of(cell).setting

    def measure(self, cell: Cell, replicates: range, advance: Advance) -> list[Tables]:
        measured = []
        for aggregator in cell.aggregators:
            measured.append(measure(timeline_of(cell), aggregator, cell.bounds))
            advance(1 / len(cell.aggregators))
        return measured

    def summarise(self, cell: Cell, measured: Sequence[Tables]) -> Parts:
        return summarise(cell, timeline_of(cell), measured)


PROTOCOL = Sequential()
