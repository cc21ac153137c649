"""The cells of one entry of a study: each problem under each protocol, with its rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.setting import Setting
from aggbench.errors import PLUGIN_FAULTS, InputError, NotApplicable, describe
from aggbench.planning.problems import ProblemSource, Unbuilt
from aggbench.problems.problem import Problem
from aggbench.protocols import columns, protocol_named
from aggbench.protocols.base import Cell, Tables
from aggbench.registry.loading import Registry
from aggbench.study.reach import (
    given_options,
    protocols_of,
)
from aggbench.study.spec import Options, ProblemSpec, Study
from aggbench.study.sweeps import components

OnFailure = Callable[[Tables], None]
"""Given the `failed` rows of a problem whose dataset or dictionary raised, and so has no cells."""


class Planner:
    """Making one checks every name and parameter of the entry; `cells` does the costly part."""

    def __init__(
        self, study: Study, spec: ProblemSpec, registry: Registry, on_failure: OnFailure
    ) -> None:
        self._spec, self._registry, self._on_failure = spec, registry, on_failure
        self._options = options = Options.model_construct(
            given_options(study, spec), **dict(study.options_for(spec))
        )
        self._protocols = protocols_of(spec)
        self._chosen = components(registry.aggregators, options.aggregators or ())
        every_bound = [{"name": bound.name} for bound in registry.bounds]
        chosen = every_bound if options.bounds is None else options.bounds
        self._bounds = tuple(components(registry.bounds, chosen))
        self._source = ProblemSource(study, spec, registry)

    def cells(self) -> Iterator[Cell]:
        """The cells, in the order of the losses or the sweep."""
        return self._of_table() if self._spec.dataset is None else self._of_datasets()

    def _of_datasets(self) -> Iterator[Cell]:
        every_size = tuple(dict.fromkeys(self._options.n))
        for problem, sizes in self._source.of_datasets(every_size, self._options.seed):
            for protocol in self._protocols:
                if isinstance(problem, Unbuilt):
                    self._fail(problem, protocol, sizes)
                else:
                    options = self._options.model_copy(update={"n": sizes})
                    yield from self._cells_of(problem, protocol, options)

    def _of_table(self) -> Iterator[Cell]:
        for loss in self._source.losses:
            problems: dict[bool, Problem] = {}
            for protocol in self._protocols:
                if (in_time := protocol_named(protocol).in_time) not in problems:
                    problems[in_time] = self._source.of_table(loss, in_time)
                yield from self._cells_or_note(problems[in_time], protocol)

    def _cells_or_note(self, problem: Problem, protocol: str) -> Sequence[Cell]:
        """A default protocol that does not suit the table leaves a note, if another one runs."""
        try:
            return self._cells_of(problem, protocol, self._options)
        except NotApplicable as why:
            asked_for = self._spec.protocol or "folds" in self._options.model_fields_set
            if asked_for or len(self._protocols) == 1:
                raise
            note = f"No {protocol} results, and so no recommendation: {why}."
            problem.table = replace(problem.table, notes=(*problem.table.notes, note))
            return []

    def _cells_of(self, problem: Problem, name: str, options: Options) -> Sequence[Cell]:
        protocol = protocol_named(name)
        rules, needed = self._rules(name)
        whole = Cell(problem, name, 0, options, rules, self._bounds, self._registry.defaults)
        cells = []
        for cell in protocol.cells(whole):
            setting = protocol.setting(cell)
            shown = (rule for rule in rules if _applies(rule, setting) or rule.label in needed)
            cells.append(replace(cell, aggregators=tuple(shown)))
        return cells

    def _rules(self, protocol: str) -> tuple[tuple[Aggregator, ...], set[str]]:
        """The rules, and the labels of those that get a row even where they do not apply."""
        defaults, create = self._registry.defaults, self._registry.aggregators.create
        roles = ("single_baseline", "average_baseline") if protocol == "holdout" else ()
        baselines = [create(defaults[role][0]) for role in roles]
        listed = self._chosen or [create(name) for name in defaults[f"{protocol}_aggregators"]]
        rules = {rule.label: rule for rule in (*listed, *baselines)}
        return tuple(rules.values()), {rule.label for rule in (*self._chosen, *baselines)}

    def _fail(self, problem: Unbuilt, protocol: str, sizes: Sequence[int]) -> None:
        shared = {
            "problem": problem.name,
            "protocol": protocol,
            "loss": problem.loss.label,
            "status": "failed",
            "reason": f"building the problem raised {describe(problem.fault)}",
        }
        records = (
            shared | {"n": n, "aggregator": rule.name, "parameters": rule.parameters}
            for n in (sizes if protocol == "resample" else [None])
            for rule in self._rules(protocol)[0]
        )
        self._on_failure({"summary": columns.from_records(records, columns.SUMMARY)})


def _applies(aggregator: Aggregator, setting: Setting) -> bool:
    try:
        aggregator.check(setting)
    except NotApplicable:
        return False
    except InputError:
        raise
    except PLUGIN_FAULTS:
        pass  # a faulty rule gets its own row later
    return True
