"""Knowing which pieces of a study are missing, and summarising each cell once it is whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from aggbench.errors import PLUGIN_FAULTS, RULE_NOT_RUN, describe
from aggbench.execution.tasks import Outcome, Task, raised_by_a_plugin
from aggbench.protocols import columns, protocol_named
from aggbench.protocols.base import Cell, Tables
from aggbench.protocols.parts import Parts, Records, stack
from aggbench.protocols.problems import describe_problems
from aggbench.store.keys import piece_key
from aggbench.store.shelf import Shelf

_PROMISED = {"summary": columns.SUMMARY, "bounds": columns.BOUNDS, "scores": columns.SCORES}


class Collector:
    """Gathers a study's pieces, from tasks and from a shelf that knows its rules by `names`."""

    def __init__(
        self, cells: Sequence[Cell], shelf: Shelf | None = None, names: Sequence[Sequence[str]] = ()
    ) -> None:
        self.cells, self._shelf, self._names = cells, shelf, names
        self._pieces = [
            [protocol_named(cell.protocol).pieces(cell, rule) for rule in cell.aggregators]
            for cell in cells
        ]
        self._held: dict[tuple[int, int, range], Tables] = {}
        self._lost: dict[int, dict[int, str]] = defaultdict(dict)
        self._parts: dict[int, list[Parts]] = {}
        self._missing = [0] * len(cells)
        self.tasks = [task for number in range(len(cells)) for task in self._tasks_of(number)]
        total = sum(len(pieces) for rules in self._pieces for pieces in rules)
        self.work = {"computed": sum(self._missing), "reused": total - sum(self._missing)}

    def receive(self, task: Task, outcome: Outcome) -> None:
        """Take a task's outcome, and store what did not fail."""
        protocol, sound = protocol_named(self.cells[task.cell].protocol), {}
        for rule, measured in zip(task.rules, outcome, strict=True):
            if isinstance(measured, str):
                self._lost[task.cell].setdefault(rule, measured)
            elif self._shelf is None or protocol.has_failed(measured):
                self._held[task.cell, rule, task.replicates] = measured
            else:
                sound[self._key(task.cell, rule, task.replicates)] = measured
        if self._shelf is not None:
            self._shelf.put(sound)
        self._missing[task.cell] -= len(task.rules)
        if not self._missing[task.cell]:
            self._parts[task.cell] = self._summarise(task.cell)

    def parts(self) -> list[Parts]:
        """The parts of the result tables, once every task's outcome is in."""
        parts: list[Parts] = [{name: pl.DataFrame(schema=kind) for name, kind in _PROMISED.items()}]
        parts.append({"problems": describe_problems(self.cells)})
        for number in range(len(self.cells)):
            parts += self._parts.pop(number) if number in self._parts else self._summarise(number)
        return parts

    def _key(self, number: int, rule: int, replicates: range) -> str:
        return piece_key(self._names[number][rule], replicates)

    def _tasks_of(self, number: int) -> Iterator[Task]:
        rules = self.cells[number].aggregators
        groups: dict[tuple[range, int, int | None], list[int]] = defaultdict(list)
        for rule, pieces in enumerate(self._pieces[number]):
            # A rule that may draw from the global generators must have them to itself.
            alone = rule if rules[rule].depends_on == "chance" else None
            for piece in pieces:
                if self._shelf is None or self._key(number, rule, piece) not in self._shelf:
                    groups[piece, pieces[-1].stop, alone].append(rule)
                    self._missing[number] += 1
        for (piece, whole, _), group in groups.items():
            share = len(piece) / whole * len(group) / len(rules) / len(self.cells)
            yield Task(number, tuple(group), piece, share)

    def _summarise(self, number: int) -> list[Parts]:
        cell, lost = self.cells[number], self._lost[number]
        rules = [rule for rule in range(len(cell.aggregators)) if rule not in lost]
        parts = []
        if rules:
            survivors = replace(cell, aggregators=tuple(cell.aggregators[k] for k in rules))
            measured = _Fetched(lambda k: self._measured(number, rules[k]), len(rules))
            try:
                parts.append(protocol_named(cell.protocol).summarise(survivors, measured))
            except PLUGIN_FAULTS as fault:
                if not raised_by_a_plugin(fault):
                    raise
                lost |= dict.fromkeys(rules, describe(fault))
        return [*parts, *(_failure(cell, rule, lost[rule]) for rule in sorted(lost))]

    def _measured(self, number: int, rule: int) -> Tables:
        pieces = [self._take(number, rule, piece) for piece in self._pieces[number][rule]]
        return pieces[0] if len(pieces) == 1 else stack(pieces)

    def _take(self, number: int, rule: int, replicates: range) -> Tables:
        if self._shelf is None or (number, rule, replicates) in self._held:
            return self._held.pop((number, rule, replicates))
        return self._shelf.take(self._key(number, rule, replicates))


class _Fetched(Sequence[Tables]):
    """Items that are fetched on use, so that only one rule's need be in memory at a time."""

    def __init__(self, fetch: Callable[[int], Tables], count: int) -> None:
        self._fetch, self._count = fetch, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        return self._fetch(range(self._count)[position])


def _failure(cell: Cell, rule: int, reason: str) -> Parts:
    key = columns.rule_key(cell, cell.aggregators[rule])
    unused = {"status": "not_applicable", "reason": RULE_NOT_RUN}
    bounds = [key | columns.bound_identity(b, cell.options.delta) | unused for b in cell.bounds]
    return {
        "summary": Records([key | {"status": "failed", "reason": reason}], columns.SUMMARY),
        "bounds": Records(bounds, columns.BOUNDS),
    }
