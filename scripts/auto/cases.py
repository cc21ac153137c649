"""What the prior is fitted to: real tables, harder variants of them, and samples of both."""

from typing import NamedTuple

import numpy as np
import sources
import zoo

import tables
from aggbench.solvers._selecting import select_by_gram
from aggbench.solvers.forms import kernel_input
from aggbench.solvers.quadratic import minimise_on_plane
from aggbench_plugins.aggregators._auto_classes import brier_risks, class_evidence
from aggbench_plugins.aggregators._auto_evidence import residual_products
from aggbench_plugins.aggregators._auto_pilot import Pilot
from aggbench_plugins.aggregators._auto_squared import squared_evidence

# Few distinct numbers of members, as JAX compiles once for each.
PLAN = [
    *(("random", size) for size in (2, 3, 5, 5, 12, 12, 30, 30, 80)),
    *(("tuned", size) for size in (2, 3, 3, 5)),
    *((style, size) for style in ("good", "strong", "family") for size in (3, 5, 12)),
]


class Table(NamedTuple):
    """A blend x, its weights and then its intercept, has the excess risk |root (x - best)|^2."""

    of_classes: bool
    predictions: np.ndarray
    target: np.ndarray
    root: np.ndarray
    best: np.ndarray

    def evidence(self, n, count, rng):
        """The evidence of `count` samples, less those with an exact member; None if all have."""
        rows = rng.integers(len(self.target), size=(count, n))
        members, target = self.predictions[rows].astype(float), self.target[rows]
        if self.of_classes:
            return _class_evidence(members, target)
        errors = members - target[..., None]
        grams = errors.mT @ errors / n
        risks = grams.diagonal(0, 1, 2)
        if not (some := risks.min(axis=1) >= 1e-6).any():
            return None
        select_by_gram(kernel_input(grams), 25, picks := np.empty(risks.shape))
        selected = picks / picks.sum(axis=1, keepdims=True)
        pilot = Pilot.of(members[some], target[some], np.ones((some.sum(), n)), risks[some])
        return squared_evidence(pilot, pilot.disagreement(), selected[some])


def _class_evidence(members, target):
    counts = np.ones(target.shape)
    pilot = Pilot.of(members, target, counts, brier_risks(members, target, counts))
    return class_evidence(pilot, logarithmic=True)


def class_table(predictions, target):
    """Log loss is stood in for by its parabola at the whole table's pilot."""
    (products,) = residual_products(_class_evidence(predictions[None], target[None]).moments)
    products += 1e-6 * np.eye(len(products))
    best = np.linalg.solve(products, np.ones(len(products)))
    root = np.pad(np.linalg.cholesky(products).T, (0, 1))
    return Table(True, predictions, target, root, np.append(best / best.sum(), 0))


def number_table(predictions, target, pull=0.0, noise=1.0):
    """The table, or None if it has next to no noise.

    `pull` moves the best blend toward the best mixture, or away if it is negative, and `noise`
    multiplies its errors.
    """
    centre, spread = target.mean(), target.std() or 1.0
    predictions, target = (predictions - centre) / spread, (target - centre) / spread
    design = np.column_stack([predictions, np.ones(len(target))])
    best = np.linalg.lstsq(design, target, rcond=1e-7)[0]
    errors = noise * (target - design @ best)
    if errors.std() < 3e-3 or np.median(np.abs(errors)) < 0.01 * errors.std():
        return None
    if pull:
        misses, ones = predictions - (design @ best + errors)[:, None], np.ones((1, len(best) - 1))
        mixture = minimise_on_plane((misses.T @ misses)[None], 0 * ones, ones)
        best += pull * (np.append(mixture, 0) - best)
    root = np.linalg.qr(design / np.sqrt(len(target)), mode="r")
    return Table(False, predictions.astype(np.float32), design @ best + errors, root, best)


def _dictionaries(families, predictions, risks, share, rng):
    """The predictions of some of the plan's choices of members."""
    order, names = np.argsort(risks), np.unique(families)
    models = np.flatnonzero(~np.isin(families, ("bagged", "partial")))
    for style, size in PLAN:
        if size > len(risks) or rng.random() > share:
            continue
        large = [name for name in names if np.sum(families == name) >= min(size, 12)]
        pool = {
            "random": models if size <= len(models) else order,
            "tuned": [order[families[order] == name][0] for name in np.unique(families[models])],
            "good": order[: len(order) // 3],
            "strong": order[len(order) // 2 :],
            "family": np.flatnonzero(families == rng.choice(large)),
        }[style]
        columns = rng.choice(pool, size, replace=False)
        if style == "strong":
            columns[0] = rng.choice(order[:3])
        yield predictions[:, columns]


def _number_tables(source, cache, careless, share, rng):
    _, families, predictions, target = tables.zoo_of(source, "number", cache, careless)
    # Wild rows are the guard's business.
    predictions = predictions.clip(target.min() - np.ptp(target), target.max() + np.ptp(target))
    risks = np.mean((predictions - target[:, None]) ** 2, axis=0)
    if risks.min() < 1e-3 * target.var():
        return
    for members in _dictionaries(families, predictions, risks, share, rng):
        yield number_table(members, target)
    # Variants on fewer rows, so that their best blends are new ones.
    for members in _dictionaries(families, predictions, risks, share / 2, rng):
        rows = rng.permutation(len(target))[: rng.choice([400, 1500, 3000], p=[0.1, 0.45, 0.45])]
        members, y, noise = members[rows], target[rows], np.exp(rng.uniform(-0.8, 0.6))
        if (variant := rng.random()) < 0.14:
            shape, far = (2, rng.choice([1, members.shape[1]])), rng.choice([0.1, 0.5])
            scale, shift = far * rng.normal(size=shape)
            yield number_table((members - y.mean()) * np.exp(scale) + y.mean() + shift * y.std(), y)
        elif variant < 0.22:
            yield number_table(members, y, -np.exp(rng.uniform(0, 3)), noise)
        else:
            yield number_table(members, y, rng.choice([0, rng.uniform(0, 0.8)]), noise)


def _independent_errors(rng):
    size, truth = rng.choice([3, 5, 12, 30]), rng.normal(size=(5000, 1))
    slopes = 1 + rng.normal(size=size) * rng.choice([0, 0.1])
    errors = rng.normal(size=(5000, size)) * rng.uniform(0.3, rng.choice([0.35, 1, 2]), size)
    members = truth * slopes + errors + rng.normal(size=size) * rng.choice([0, 0, 0.3])
    if rng.random() < 0.3:
        truth = members @ rng.normal(size=(size, 1)) + 10 * rng.normal() ** 3
        return number_table(members, truth[:, 0] + rng.normal(size=5000) * rng.choice([0.05, 1]))
    return number_table(members, truth[:, 0] + rng.normal(size=5000) * rng.choice([0, 0.3, 1]))


def all_tables(cache, published, rng):
    """Every table of the fitting, with None for those left out."""
    for source in sources.TUNING["number"]:
        for task in (source, *zoo.other_targets(source, 5)):
            for careless in (False, True):
                yield from _number_tables(task, cache, careless, 1 if task == source else 0.3, rng)
    for name in sources.FURTHER.split():
        for task in zoo.other_targets(sources.Source(name, ""), 4):
            for careless in (False, True):
                yield from _number_tables(task, cache, careless, 0.4, rng)
    for kind in ("binary", "classes"):
        for source in sources.TUNING[kind]:
            _, families, predictions, target = tables.zoo_of(source, kind, cache, False)
            predictions = predictions.clip(0, 1)
            (risks,) = brier_risks(predictions[None], target[None], np.ones((1, len(target))))
            for _ in range(3):
                for members in _dictionaries(families, predictions, risks, 1, rng):
                    rows = rng.permutation(len(target))[:3000]
                    yield class_table(members[rows], target[rows])
    for _ in range(200):
        yield _independent_errors(rng)
    for kind, _, predictions, target in tables.published_tables(published):
        for size in (2, 3, 5) * (15 if len(target) > 1000 else 3):
            if kind == "number" and size <= predictions.shape[1]:
                yield number_table(rng.permutation(predictions, axis=1)[:, :size], target)
