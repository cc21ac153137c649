"""A batch of samples as lists of row numbers."""

from functools import cached_property
from typing import Self

import numpy as np

from aggbench.arrays import Floats, Integers, read_only
from aggbench.contracts import moments
from aggbench.contracts.draws import Draws
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Sample, Samples, Streams
from aggbench.contracts.setting import Setting


class ListedSamples(Samples):
    """Samples as row numbers (R, n), so that their cost does not grow with the population."""

    def __init__(
        self, rows: Rows, draws: Integers, setting: Setting, streams: Streams, numbers: Integers
    ) -> None:
        super().__init__(rows, setting, streams, numbers)
        self._draws = draws

    @cached_property
    def sizes(self) -> Floats:
        return read_only(np.full(len(self), float(self._draws.shape[1])))

    @cached_property
    def draws(self) -> Draws:
        return Draws(self._rows, self._draws, np.ones(self._draws.shape))

    @property
    def in_random_order(self) -> Integers:
        return self.draws.index

    def split(self, first: int) -> tuple[Samples, Samples]:
        early, late = map(np.ascontiguousarray, np.hsplit(self._draws, [first]))
        return (
            ListedSamples(self._rows, early, *self._part(0, first)),
            ListedSamples(self._rows, late, *self._part(1, late.shape[1])),
        )

    def merged(self, r: int) -> Sample:
        return self.listed(r)

    def listed(self, r: int) -> Sample:
        return self._sample(r, self._rows.take(self._draws[r]), np.ones(self._draws.shape[1]))

    def select(self, index: Integers | slice) -> Self:
        draws, numbers = self._draws[index], self.numbers[index]
        return type(self)(self._rows, draws, self.setting, self._streams, numbers)

    def _sums(self, values: Floats) -> Floats:
        return moments.listed_sums(values, self._draws)

    def _products(self, values: Floats) -> Floats:
        return moments.listed_products(values, self._draws)

    def _largest(self, values: Floats) -> Floats:
        return np.asarray(values[self._draws].max(axis=1))
