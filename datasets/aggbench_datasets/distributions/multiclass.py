"""Several classes that overlap."""

from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from aggbench import limits
from aggbench.arrays import Floats
from aggbench.contracts.dataset import Population
from aggbench.numerics.weighting import softmax
from aggbench_datasets.distributions._laws import NoisyLabels, Points


class Multiclass(NoisyLabels):
    """Equally likely normal clouds on a circle, one to a class, with label noise.

    Neighbouring centres are `separation` standard deviations apart, and features past the second
    are noise. X takes `points` values, drawn once, each with its exact class probabilities.
    """

    name = "multiclass"

    classes: Annotated[int, Field(ge=2)] = 3
    features: Annotated[int, Field(ge=2)] = 2
    separation: NonNegativeFloat = 2.0
    points: Points = 2000

    def population(self, n: int, rng: np.random.Generator) -> Population:
        limits.check_shape(self.points * self.classes, 1, max(self.features, self.classes))
        return self.labelled(self._clean, self._draw(self.points, rng), self._draw)

    def _centres(self) -> Floats:
        angles = 2 * np.pi * np.arange(self.classes) / self.classes
        radius = self.separation / (2 * np.sin(np.pi / self.classes))
        return np.asarray(radius * np.column_stack([np.cos(angles), np.sin(angles)]))

    def _draw(self, count: int, rng: np.random.Generator) -> Floats:
        features = rng.normal(size=(count, self.features))
        features[:, :2] += rng.choice(self._centres(), count)
        return features

    def _clean(self, features: Floats) -> Floats:
        # The centres have one length, so -|x - centre|^2 / 2 is x . centre plus a constant.
        return softmax(features[:, :2] @ self._centres().T)
