"""A problem from a dataset and a dictionary."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aggbench import limits
from aggbench.arrays import Floats, Interval, read_only
from aggbench.contracts.dataset import Dataset, Population
from aggbench.contracts.dictionary import Context, Dictionary
from aggbench.contracts.loss import Loss
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, NotApplicable
from aggbench.problems.bayes import bayes_risk
from aggbench.problems.encoding import encode, first_outside
from aggbench.problems.members import as_column, named_members
from aggbench.problems.population import checked_population
from aggbench.problems.problem import Problem, Reference
from aggbench.problems.progress import predict_all
from aggbench.problems.training_rows import TrainingRows
from aggbench.seeds import stream


def population_of(dataset: Dataset, n: int, seed: int) -> Population:
    """The dataset's population for samples of size n."""
    given: object = dataset.population(n, stream(seed, "dataset", dataset.label))
    if not isinstance(given, Population):
        raise InputError(
            f"the dataset {dataset.name!r} gave {given!r:.60}; return an aggbench.Population"
        )
    return given


def dataset_problem(
    name: str,
    dataset: Dataset,
    given: Population,
    dictionary: Dictionary | None,
    loss: Loss,
    seed: int,
) -> Problem:
    """The dictionary applied to a population of the dataset."""
    population = checked_population(given, dataset.name, loss)
    features, weights = population.features, population.probabilities
    kept = np.ones(len(features), dtype=bool) if weights is None else weights > 0
    value_range, notes = population.range, population.notes
    if dictionary is not None:
        # The stream is the dataset's, so that all dictionaries train on the same rows.
        rng = stream(seed, "training", dataset.label)
        training = TrainingRows(population, dictionary.training_rows, rng)
        span = read_only(np.stack([np.fmin.reduce(features), np.fmax.reduce(features)]))
        rng = stream(seed, "dictionary", dataset.label, dictionary.name)
        context = Context(
            features.shape[1], population.classes, population.range, loss, rng, span, training
        )
        members = named_members(dictionary.members(context), context)
        names = tuple(members)
        predictions = _stack(predict_all(members, features, name), len(names), population, loss)
        if dictionary.clip:
            value_range = _clip(predictions, context, dictionary.least_probability)
        if training.made is not None:
            kept[training.taken] = False
            notes += (f"The members trained on {len(training.made.target):,} rows of their own.",)
    elif population.members is not None:
        names = tuple(population.members)
        predictions = _stack(population.members.items(), len(names), population, loss)
    else:
        raise InputError(f"the dataset {dataset.name!r} has no members; give a `dictionary`")

    index = slice(None) if kept.all() else kept
    table = PredictionTable(
        predictions[index],
        population.target[index],
        names,
        weights=None if weights is None else weights[index],
        notes=notes,
    )
    if population.classes and loss.predicts != "number":
        table = replace(table, task="probability", classes=tuple(range(population.classes)))
    table, rows = encode(table, loss)
    problem = Problem(name, name, table, rows)
    if value_range is not None and not first_outside(table, loss, value_range):
        problem.value_range = value_range
    if population.knows_bayes:
        with suppress(NotApplicable):
            risk = bayes_risk(features[index], rows, problem.probabilities)
            problem.known_reference = Reference("bayes", risk)
    return problem


def _stack(
    columns: Iterable[tuple[str, ArrayLike]], members: int, population: Population, loss: Loss
) -> Floats:
    rows, classes = len(population.target), population.classes
    if not members:
        raise InputError("the dictionary has no members; give it at least one")
    class_axis = (classes,) if classes and classes > 2 else ()
    limits.check_shape(rows, members, *class_axis)
    by_member = np.empty((members, rows, *class_axis))
    for position, (name, column) in enumerate(columns):
        by_member[position] = as_column(name, column, rows, classes, loss)
    return np.ascontiguousarray(by_member.swapaxes(0, 1))


def _clip(predictions: Floats, context: Context, least: float) -> Interval | None:
    """Clip in place, and give the interval that is then known to hold the predictions."""
    if predictions.ndim == 3:
        if least * (classes := predictions.shape[2]) >= 1:
            raise InputError(f"with {classes} classes, least_probability must be below 1/{classes}")
        # Mixing with the uniform law keeps the sum at 1 and the order of the classes.
        predictions /= predictions.sum(axis=2, keepdims=True)
        predictions *= 1 - classes * least
        predictions += least
        return least, 1.0
    interval = {
        "number": context.range,
        "score": (-1.0, 1.0),
        "probability": (least, 1 - least),
        "label": (0.0, 1.0),
    }[context.loss.predicts]
    if interval is None:  # the population's own range would tell the members of its targets
        seen = context.training().target
        np.clip(predictions, seen.min(), seen.max(), out=predictions)
    else:
        np.clip(predictions, *interval, out=predictions)
    return interval
