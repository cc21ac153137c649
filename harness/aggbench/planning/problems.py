"""The problems of one entry of a study: its table under each loss, or each point of its sweep."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from aggbench.contracts.component import spell
from aggbench.contracts.dataset import Dataset
from aggbench.contracts.loss import Loss, Predicts
from aggbench.contracts.table import PredictionTable
from aggbench.errors import PLUGIN_FAULTS, InputError
from aggbench.problems.encoding import check_range, encode
from aggbench.problems.from_dataset import dataset_problem, population_of
from aggbench.problems.problem import Problem, Reference
from aggbench.registry.entries import name_in
from aggbench.registry.loading import Registry
from aggbench.study.reach import (
    describe_unread_options,
    protocols_of,
)
from aggbench.study.spec import ProblemSpec, Study
from aggbench.study.sweeps import Variant, components, sweep
from aggbench.tables.reading import read_table


@dataclass(frozen=True)
class Unbuilt:
    """A problem whose dataset or dictionary raised."""

    name: str
    loss: Loss
    fault: BaseException


class ProblemSource:
    """Names and parameters are checked at once. Tables are read, and members trained, later."""

    def __init__(self, study: Study, spec: ProblemSpec, registry: Registry) -> None:
        self._folder, self._spec, self._registry = study.folder, spec, registry
        self._name, self._notes = _table_name(study, spec), describe_unread_options(study, spec)
        self.losses: list[Loss | None] = [*components(registry.losses, spec.loss or ())] or [None]
        """None stands for the default of the problem's task."""
        self._datasets = sweep(registry.datasets, spec.dataset) if spec.dataset else []
        self._dictionaries: list[Variant[Any]] = (
            sweep(registry.dictionaries, spec.dictionary)
            if spec.dictionary
            else [Variant(None, {})]
        )
        self._tables: dict[tuple[Predicts | None, bool], PredictionTable] = {}

    def of_table(self, loss: Loss | None, in_time: bool) -> Problem:
        """The table under a loss. Rows `in_time` keep their missing values."""
        spec, predicts = self._spec, loss.predicts if loss else None
        if (predicts, in_time) not in self._tables:
            self._tables[predicts, in_time] = read_table(
                spec.table, spec, folder=self._folder, predicts=predicts, keep_missing=in_time
            )
        table = self._tables[predicts, in_time]
        table, rows = encode(
            table, loss or self._registry.default_loss(table.task), in_time=in_time
        )
        return self._declare(
            Problem(self._name, spec.name or "table", table, rows, family=self._name)
        )

    def of_datasets(
        self, sizes: tuple[int, ...], seed: int
    ) -> Iterator[tuple[Problem | Unbuilt, tuple[int, ...]]]:
        """Each problem of the sweep, with the sample sizes that it serves."""
        for dataset, dictionary, loss in itertools.product(
            self._datasets, self._dictionaries, self.losses
        ):
            for some in [(n,) for n in sizes] if dataset.component.varies_with_n else [sizes]:
                yield self._of_dataset(dataset, dictionary, loss, some[0], seed), some

    def _of_dataset(
        self,
        dataset: Variant[Dataset],
        dictionary: Variant[Any],
        loss: Loss | None,
        n: int,
        seed: int,
    ) -> Problem | Unbuilt:
        spec, swept = self._spec, {**dataset.swept, **dictionary.swept}
        family = spec.name or "-".join(
            name_in(part) for part in (spec.dataset, spec.dictionary) if part
        )
        name = f"{family}[{spell(swept)}]" if swept else family
        used = loss or self._registry.default_loss("number")
        try:
            population = population_of(dataset.component, n, seed)
            if loss is None and (population.classes or 0) > 2:
                used = self._registry.default_loss("probability")
            problem = dataset_problem(
                name, dataset.component, population, dictionary.component, used, seed
            )
        except InputError:
            raise
        except PLUGIN_FAULTS as fault:
            return Unbuilt(name, used, fault)
        if "holdout" in protocols_of(spec) and np.ptp(problem.weights):
            raise InputError(
                f"the rows of the dataset {dataset.component.name!r} are the outcomes of "
                "a law, not observations that could be held out; use protocol resample"
            )
        return self._declare(replace(problem, family=family, swept=swept))

    def _declare(self, problem: Problem) -> Problem:
        """Apply what the user says is known of the problem."""
        known, value_range = self._spec.reference_risk, self._spec.range
        problem.table = replace(problem.table, notes=(*problem.table.notes, *self._notes))
        if value_range is not None:
            check_range(problem.table, problem.loss, value_range)
            problem.value_range = value_range
        if known is not None:
            problem.known_reference = Reference("given", known)
            problem.check_reference()
        try:
            if problem.test is not None and value_range is not None:
                check_range(problem.test.table, problem.loss, value_range)
        except InputError as error:
            raise InputError(f"in the test table, {error}") from error
        return problem


def _table_name(study: Study, spec: ProblemSpec) -> str:
    """The given name, else the file's. Frames have none, so several are numbered as problems."""
    if spec.name or isinstance(spec.table, str | Path):
        return spec.name or Path(spec.table).stem
    frames = [
        number
        for number, each in enumerate(study.problems, 1)
        if not (each.name or each.table is None or isinstance(each.table, str | Path))
    ]
    own = next(number for number, each in enumerate(study.problems, 1) if each is spec)
    return f"table {own}" if len(frames) > 1 else "table"
