"""The promises of a dataset."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from aggbench.checking.promise import expect, expect_same
from aggbench.contracts.dataset import Dataset, Population
from aggbench.contracts.loss import Loss
from aggbench.problems.population import checked_population
from aggbench.registry.loading import Registry


@dataclass(frozen=True)
class Trial:
    """A dataset, with a loss that suits any target."""

    dataset: Dataset
    loss: Loss

    def population(self, n: int) -> Population:
        """The population for samples of size n, under a fixed seed."""
        given = self.dataset.population(n, np.random.default_rng(0))
        return checked_population(given, self.dataset.name, self.loss)


def trials(dataset: Dataset, registry: Registry) -> Iterator[Trial]:
    """One trial."""
    has_classes = dataset.population(1, np.random.default_rng(0)).classes
    yield Trial(dataset, registry.default_loss("probability" if has_classes else "number"))


def is_deterministic(trial: Trial) -> None:
    """One seed gives one valid population."""
    _expect_equal(trial.population(100), trial.population(100), "draw only from the given `rng`")


def varies_with_n_only_if_declared(trial: Trial) -> None:
    """Otherwise one population serves every n. Covers n = 1."""
    small, large = trial.population(1), trial.population(100)
    if not trial.dataset.varies_with_n:
        _expect_equal(small, large, "declare varies_with_n = True")


def stays_in_its_range(trial: Trial) -> None:
    """The target lies in the declared range."""
    population = trial.population(100)
    if population.range is not None and (population.classes or 0) <= 2:
        low, high = population.range
        inside = low <= population.target.min() and population.target.max() <= high
        expect(inside, f"its target leaves the range {population.range}; widen it or leave it out")


def _expect_equal(first: Population, second: Population, mend: str) -> None:
    for part in ("features", "target", "probabilities"):
        if (values := getattr(first, part)) is not None:
            expect_same(values, getattr(second, part), f"its {part} changed; {mend}", 1e-12)


CHECKS: tuple[Callable[[Trial], None], ...] = (
    is_deterministic,
    varies_with_n_only_if_declared,
    stays_in_its_range,
)
