"""Rows as an online rule takes them, and their joining to the rows that are still pending."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aggbench.arrays import Floats, Integers, Times


@dataclass(frozen=True)
class Stream:
    """n rows. Predictions and outcomes are encoded for the loss, and NaN where missing."""

    predictions: Floats
    target: Floats
    row_weights: Floats | None = None
    activations: Floats | None = None
    times: Times | None = None
    series: Integers | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, index: Integers | slice) -> Self:
        """Some of the rows, in the order of `index`."""
        parts = {name: part[index] for name, part in vars(self).items() if part is not None}
        return type(self)(**parts)

    def followed_by(self, later: Self) -> Self:
        """These rows, and then those. Weights and activations that one of them lacks are 1."""
        if not len(self):
            return later

        def joined(name: str) -> NDArray[Any] | None:
            first, second = getattr(self, name), getattr(later, name)
            if first is None and second is None:
                return None
            if first is None:
                first = np.ones((len(self), *second.shape[1:]))
            elif second is None:
                second = np.ones((len(later), *first.shape[1:]))
            return np.concatenate([first, second])

        parts: list[Any] = [joined(part.name) for part in fields(self)]
        return type(self)(*parts)

    def widened(self, positions: Sequence[int], members: int) -> Self:
        """The rows with their members at these positions among more, of which the rest sleep."""
        if list(positions) == list(range(members)):
            return self

        def spread(values: Floats) -> Floats:
            wider = np.full((len(values), members, *values.shape[2:]), np.nan)
            wider[:, positions] = values
            return wider

        activations = None if self.activations is None else np.nan_to_num(spread(self.activations))
        return replace(self, predictions=spread(self.predictions), activations=activations)

    def codes(self) -> Integers:
        """Each row's series."""
        return np.zeros(len(self), dtype=np.intp) if self.series is None else self.series
