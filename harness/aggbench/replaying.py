"""Running one rule on one replicate again, in this process, to debug it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aggbench import limits
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.samples import Sample
from aggbench.errors import InputError, listing, unknown
from aggbench.evaluation.training import train_one
from aggbench.execution.tasks import keeping_global_generators
from aggbench.numerics.threads import using_threads
from aggbench.planning import plan
from aggbench.protocols.base import Cell
from aggbench.protocols.columns import rule_key
from aggbench.protocols.resample.designs import design_for
from aggbench.protocols.resample.setting import population_setting
from aggbench.registry.loading import PluginSource
from aggbench.runner import registry_for
from aggbench.store.folder import recall
from aggbench.study.loading import StudySource, load_study
from aggbench.study.spec import Study


@dataclass(frozen=True)
class Replay:
    """One replicate of one rule."""

    key: dict[str, Any]
    """The key columns of its row in `scores`."""
    sample: Sample
    fit: Fit
    risk: float
    estimation_excess: float


def replay(
    study: StudySource,
    aggregator: str,
    replicate: int,
    *,
    problem: str | None = None,
    loss: str | None = None,
    n: int | None = None,
    plugins: Iterable[PluginSource] = (),
) -> Replay:
    """Fit and score one `resample` replicate of a study, or of the last run into a result folder.

    Give `problem`, `loss` and `n` where the study has several. What the rule raises is raised.
    """
    with keeping_global_generators(), using_threads():
        cells = _cells(study, list(plugins))
        cell = _choose_cell([c for c in cells if c.protocol == "resample"], problem, loss, n)
        rule = _choose_rule(cell, aggregator)
        setting = population_setting(cell.problem, cell.n)
        design = design_for(cell, rule.depends_on)(cell, setting)
        numbers = design.numbers(range(cell.options.replicates))
        if not isinstance(replicate, int) or replicate not in numbers:
            raise InputError(
                f"there is no replicate {replicate!r}; choose from 0 to {len(numbers) - 1}"
            )
        samples = design.sample(replicate)
        rule.check(setting)
        fit = train_one(rule, samples)
        risk = float(cell.problem.scorer.risks(rule, Fits.stack([fit]), setting, 1)[0])
    listable = cell.n <= limits.ORDERED_SAMPLE_SIZE
    sample = samples.listed(0) if listable else samples.merged(0)
    key = rule_key(cell, rule) | {"replicate": replicate}
    return Replay(key, sample, fit, risk, risk - cell.problem.best_member_risk)


def _cells(study: StudySource, plugins: list[PluginSource]) -> list[Cell]:
    if not (isinstance(study, str | Path) and Path(study).is_dir()):
        return _planned(load_study(study, plugins), plugins)
    if (source := recall(Path(study), "source")) is None:
        raise InputError(f"no run wrote to {study}; give its result folder, or the study itself")
    if any(str(each.get("table")).endswith(" in memory>") for each in source["study"]["problems"]):
        raise InputError(f"the table of {study} was in memory; give the study itself")
    try:
        return _planned(load_study(source["study"]), plugins or source["plugins"])
    except InputError as error:
        raise InputError(
            f"the study of {study} needs something that the folder does not keep, such as a table "
            f"or a script's own plugin (name its file with --plugin): {error}"
        ) from None


def _planned(study: Study, plugins: list[PluginSource]) -> list[Cell]:
    return plan(study, registry_for(study, plugins), lambda failed: None)


def _choose_cell(
    cells: Sequence[Cell], problem: str | None, loss: str | None, n: int | None
) -> Cell:
    if not cells:
        raise InputError("only the resample protocol has replicates, and the study does not use it")
    for option, wanted in {"problem": problem, "loss": loss, "n": n}.items():
        by_value: dict[str, list[Cell]] = {}
        for cell in cells:
            value = {"problem": cell.problem.name, "loss": cell.problem.loss.label, "n": cell.n}
            by_value.setdefault(str(value[option]), []).append(cell)
        if wanted is None and len(by_value) > 1:
            raise InputError(f"choose one {option} with --{option}: {listing(by_value)}")
        if wanted is not None and str(wanted) not in by_value:
            raise unknown(option, str(wanted), by_value)
        cells = cells if wanted is None else by_value[str(wanted)]
    return cells[0]


def _choose_rule(cell: Cell, wanted: str) -> Aggregator:
    by_label = {rule.label: rule for rule in cell.aggregators}
    if wanted in by_label:
        return by_label[wanted]
    if not (variants := [label for label, rule in by_label.items() if rule.name == wanted]):
        raise unknown("aggregator", wanted, by_label)
    if len(variants) > 1:
        raise InputError(f"{wanted} has several variants; choose one of {listing(variants)}")
    return by_label[variants[0]]
