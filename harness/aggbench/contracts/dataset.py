"""The contract of a dataset."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from aggbench.arrays import Floats, Interval
from aggbench.contracts.component import Component


class Examples(NamedTuple):
    """Rows to train on: features (rows, d) and a target (rows,)."""

    features: Floats
    target: Floats


Draw = Callable[[int, np.random.Generator], Examples]
"""Makes the given number of fresh rows."""


@dataclass(frozen=True)
class Population:
    """A law with finitely many outcomes: K rows of features and target, each with a probability."""

    features: Floats
    """(K, d)."""
    target: Floats
    """(K,); class numbers 0 .. C-1 for classification."""
    probabilities: Floats | None = None
    """(K,), in any scale; None for equal ones."""
    classes: int | None = None
    """C, where the target is a class."""
    range: Interval | None = None
    """An interval that holds the target, and the predictions of any sensible member."""
    knows_bayes: bool = False
    """Whether rows of equal features spell out the whole law of the target given those features."""
    members: Mapping[str, Floats] | None = None
    """Predictions by member, from a dataset that brings its own dictionary."""
    training: Examples | Draw | None = None
    """Other rows of the same law, or a way to draw them, for dictionaries that need training.

    Left out, they are fresh draws from a population that `knows_bayes`, which is a law rather than
    a sample. From any other they are taken out, so that no member is scored on a row it has seen.
    """
    notes: tuple[str, ...] = ()
    """Sentences for the report, such as the data's credit."""


class Dataset(Component):
    """A source of populations."""

    varies_with_n: ClassVar[bool] = False
    """Whether each sample size has a population of its own, as a hard instance must."""

    @abstractmethod
    def population(self, n: int, rng: np.random.Generator) -> Population:
        """The population that samples of size n are drawn from and scored on."""
