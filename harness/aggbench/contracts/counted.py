"""A batch of samples as counts of rows, and so also a table with its row weights."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from aggbench import limits
from aggbench.arrays import Floats, Integers, read_only
from aggbench.contracts import moments
from aggbench.contracts.draws import Draws
from aggbench.contracts.gram import weighted_gram
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Sample, Samples, Streams
from aggbench.contracts.setting import Setting
from aggbench.errors import NotApplicable
from aggbench.numerics.splitting import random_part
from aggbench.numerics.weighting import weighted_sum

# Past this n, a sample's folds are drawn as counts, and its order is never formed.
_MOST_DRAWS_TO_DEAL = 2**13


class CountedSamples(Samples):
    """Samples as weights (R, K) on the rows, so that their cost does not grow with n.

    With `shuffled` the weights count i.i.d. draws, whose order is random. Without it they are
    the weights of a table's rows, which keep their order.
    """

    def __init__(
        self,
        rows: Rows,
        counts: Floats,
        setting: Setting,
        streams: Streams,
        numbers: Integers | None = None,
        shuffled: bool = False,
    ) -> None:
        numbers = np.arange(len(counts)) if numbers is None else numbers
        super().__init__(rows, setting, streams, numbers)
        self._counts = counts
        self._shuffled = shuffled

    @cached_property
    def sizes(self) -> Floats:
        return read_only(self._counts.sum(axis=1))

    @property
    def gram(self) -> Floats:
        if len(self) > 1:
            return super().gram
        # One sample reads each residual once, so they are not kept.
        rows, counts = self._rows, self._counts[0]
        return self.shared(
            "gram",
            lambda: read_only(
                weighted_gram(rows.predictions, counts, rows.target)[None] / self.sizes
            ),
        )

    @cached_property
    def draws(self) -> Draws:
        return Draws(self._rows, np.tile(np.arange(len(self._rows)), (len(self), 1)), self._counts)

    def merged(self, r: int) -> Sample:
        counts = self._counts[r]
        if np.count_nonzero(counts) == len(counts):
            return self._sample(r, self._rows, counts)
        (present,) = counts.nonzero()
        return self._sample(r, self._rows.take(present), counts[present])

    def listed(self, r: int) -> Sample:
        if not self._shuffled:
            return self.merged(r)
        draws = self._shuffle(r)
        return self._sample(r, self._rows.take(draws), np.ones(len(draws)))

    @cached_property
    def in_random_order(self) -> Integers:
        return read_only(np.stack([self._shuffle(r) for r in range(len(self))]))

    def in_order(self) -> Iterator[tuple[slice, Draws]]:
        if not self._shuffled:
            yield from super().in_order()
            return
        step = max(1, 2**19 // int(self.sizes[0]))
        for first in range(0, len(self), step):
            some = slice(first, first + step)
            index = np.stack([self._shuffle(r) for r in range(len(self))[some]])
            yield some, Draws(self._rows, index, np.ones(index.shape))

    def folds(self, count: int) -> Iterator[tuple[slice, list[Draws]]]:
        if not self._shuffled or self.sizes[0] <= _MOST_DRAWS_TO_DEAL:
            return super().folds(count)
        parts = np.empty((count, *self._counts.shape))
        for r, left in enumerate(self._counts.astype(np.int64)):
            rng, n = self._streams("folds", int(self.numbers[r])), int(self.sizes[r])
            for k in range(count):
                parts[k, r] = part = random_part(left, len(range(k, n, count)), rng)
                left -= part
        return iter([(slice(None), [Draws(self._rows, self.draws.index, part) for part in parts])])

    def split(self, first: int) -> tuple[Samples, Samples]:
        parts = np.array(
            [
                random_part(counts, first, self._streams("split", int(number)))
                for counts, number in zip(self._counts.astype(np.int64), self.numbers, strict=True)
            ],
            dtype=np.float64,
        )
        rest = self.setting.n - first
        return (
            CountedSamples(self._rows, parts, *self._part(0, first), True),
            CountedSamples(self._rows, self._counts - parts, *self._part(1, rest), True),
        )

    def _shuffle(self, r: int) -> Integers:
        if self.sizes[r] > limits.ORDERED_SAMPLE_SIZE:
            raise NotApplicable(
                f"it reads the sample draw by draw, which is limited to "
                f"n = {limits.ORDERED_SAMPLE_SIZE:,}"
            )
        draws = np.arange(len(self._rows)).repeat(self._counts[r].astype(np.intp))
        self._streams("order", int(self.numbers[r])).shuffle(draws)
        return draws

    def select(self, index: Integers | slice) -> Self:
        counts, numbers = self._counts[index], self.numbers[index]
        return type(self)(self._rows, counts, self.setting, self._streams, numbers, self._shuffled)

    def _sums(self, values: Floats) -> Floats:
        return weighted_sum(self._counts, values)

    def _products(self, values: Floats) -> Floats:
        return moments.counted_products(values, self._counts)

    def _largest(self, values: Floats) -> Floats:
        return np.asarray(np.where(self._counts > 0, values, 0.0).max(axis=1))
