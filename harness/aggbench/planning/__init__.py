"""From a study to its cells. All bad input is found here, before any work is done."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aggbench.errors import InputError
from aggbench.planning.cells import OnFailure, Planner
from aggbench.protocols import columns
from aggbench.protocols.base import Cell
from aggbench.registry.loading import Registry
from aggbench.study.reach import refuse_unread_options
from aggbench.study.spec import Study


def plan(study: Study, registry: Registry, on_failure: OnFailure) -> list[Cell]:
    """Every cell of the study, in the order of its problems."""
    refuse_unread_options(study)
    planners = []
    # Every name and parameter is checked before the first table is read or member trained.
    for spec in study.problems:
        with _naming(spec.name):
            planners.append(Planner(study, spec, registry, on_failure))
    cells: dict[tuple[Any, ...], Cell] = {}
    for spec, planner in zip(study.problems, planners, strict=True):
        with _naming(spec.name):
            planned = list(planner.cells())
        for cell in planned:
            if cells.setdefault(tuple(columns.cell_key(cell).values()), cell) is not cell:
                raise InputError(
                    f"two problems are named {cell.problem.name!r}; give each its own `name`"
                )
    return list(cells.values())


@contextmanager
def _naming(problem: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if problem is None:
            raise
        raise InputError(f"problem {problem!r}: {error}") from error
