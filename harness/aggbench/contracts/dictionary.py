"""The contract of a dictionary."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from aggbench import limits
from aggbench.arrays import Floats, Interval
from aggbench.contracts.component import Component
from aggbench.contracts.dataset import Examples
from aggbench.contracts.loss import Loss


@dataclass(frozen=True)
class Context:
    """What a dictionary may know. The population's targets are not part of it."""

    features: int
    """The number of feature columns."""
    classes: int | None
    """C, where the target is a class."""
    range: Interval | None
    loss: Loss
    rng: np.random.Generator
    span: Floats
    """(2, d): the least and the greatest value of each feature."""
    training: Callable[[], Examples]
    """Gives the dictionary's own rows, which are independent of every sample."""


Member = Callable[[Floats], ArrayLike]
"""Maps features (K, d) to predictions.

Class probabilities (K, C) suit every loss. A (K,) array is read as the loss reads it: numbers,
probabilities of class 1 or scores, or class numbers where there are over two classes.
"""


class Estimator(Protocol):
    """A model in scikit-learn's style. One that is not fitted is trained on `Context.training`."""

    def predict(self, features: Any, /) -> Any:
        """Numbers or class numbers."""


Members = Mapping[str, Member | Estimator] | Sequence[Member | Estimator]


class Dictionary(Component):
    """A set of named predictors, fixed before any sample is drawn."""

    clip: bool = False
    """Keep numbers in the target's range, scores in [-1, 1] and probabilities off 0 and 1."""
    least_probability: Annotated[float, Field(gt=0, lt=0.5)] = 0.001
    """What `clip` leaves to every class."""
    training_rows: Annotated[int, Field(ge=2, le=limits.ORDERED_SAMPLE_SIZE)] | None = None
    """Left out: 500 draws of a law, all the rows that a dataset sets aside, or half of a table."""

    @abstractmethod
    def members(self, context: Context) -> Members:
        """The predictors, by name or as a list."""
