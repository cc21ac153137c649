"""Training data as a rule sees it: one `Sample`, or a batch of `Samples` with shared statistics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np

from aggbench.arrays import Floats, Integers, read_only
from aggbench.contracts.draws import Draws
from aggbench.contracts.loss import Loss
from aggbench.contracts.memo import Memo
from aggbench.contracts.rows import Rows, Statistic, member_losses, member_residuals
from aggbench.contracts.setting import Setting
from aggbench.numerics.weighting import weighted_sum

Streams = Callable[[str, int], np.random.Generator]
"""Gives the generator for a purpose and a replicate's number."""

_Shared = TypeVar("_Shared")


@dataclass(eq=False)
class Sample:
    """One training sample. It holds its own rows and no others."""

    rows: Rows
    weights: Floats
    """(rows,), all positive. A row of weight 2 stands for that row twice."""
    setting: Setting
    make_rng: Callable[[], np.random.Generator]

    @property
    def predictions(self) -> Floats:
        """(rows, M), or (rows, M, C) for class probabilities."""
        return self.rows.predictions

    @property
    def target(self) -> Floats:
        """(rows,); class numbers where the loss is for classes."""
        return self.rows.target

    @property
    def loss(self) -> Loss:
        """The loss to learn under."""
        return self.rows.loss

    @property
    def losses(self) -> Floats:
        """Each member's loss on each row: (rows, M)."""
        return self.rows.losses

    @property
    def n(self) -> float:
        """The total weight of the rows."""
        return float(self.weights.sum())

    @property
    def risks(self) -> Floats:
        """Each member's mean loss: (M,)."""
        return weighted_sum(self.weights, self.losses) / self.n

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator of this sample's own, for a rule that draws at random."""
        return self.make_rng()

    @cached_property
    def batch(self) -> "Samples":
        """This sample as a batch of one, which has the further statistics."""
        from aggbench.contracts.counted import CountedSamples

        # A closure over `self` would be a cycle, which keeps the rows until a garbage collection.
        make_rng = self.make_rng
        return CountedSamples(self.rows, self.weights[None], self.setting, lambda *_: make_rng())


class Samples(ABC):
    """R training samples. Each statistic is computed on first use, once for all rules."""

    def __init__(self, rows: Rows, setting: Setting, streams: Streams, numbers: Integers) -> None:
        self._rows = rows
        self._streams = streams
        self.memo = Memo()
        self.setting = setting
        self.numbers = numbers
        """(R,): each sample's replicate number."""

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    @abstractmethod
    def sizes(self) -> Floats:
        """Each sample's total weight n: (R,)."""

    @property
    def risks(self) -> Floats:
        """Each member's mean loss on each sample: (R, M)."""
        return self.mean(member_losses)

    @property
    def gram(self) -> Floats:
        """(R, M, M). Under a quadratic loss a mixture w has the empirical risk w'Gw."""
        return self.mean_product(member_residuals)

    @property
    def is_wide(self) -> bool:
        """Whether there are so many members that a solver should form no M x M matrix."""
        members = self.setting.size
        return members > 256 and (members > 2000 or members > 2 * self.draws.index.shape[1])

    @cached_property
    def loss_scale(self) -> Floats:
        """(R,): what to divide losses by, so that a default is free of the user's units.

        The loss's own unit, else the width of its known range, else the sample's largest loss.
        """
        known = self.setting.loss_range
        if scale := self.setting.loss.unit or (known and known[1] - known[0]):
            return read_only(np.full(len(self), scale))
        largest = self._largest(self._rows.statistic(_largest_finite_loss))
        return read_only(np.where(largest > 0, largest, 1.0))

    def mean(self, statistic: Statistic) -> Floats:
        """The mean over each sample of a statistic (K, ...) of the rows: (R, ...)."""

        def compute() -> Floats:
            values = self._rows.statistic(statistic)
            means = self._sums(values.reshape(len(values), -1)) / self.sizes[:, None]
            return read_only(means.reshape(-1, *values.shape[1:]))

        return self.memo.get(("mean", statistic), compute)

    def mean_product(self, statistic: Statistic) -> Floats:
        """The mean of <v_j, v_k> for a finite statistic v, (K, M) or (K, M, C): (R, M, M)."""

        def compute() -> Floats:
            products = self._products(self._rows.statistic(statistic))
            products /= self.sizes[:, None, None]
            return read_only(products)

        return self.memo.get(("product", statistic), compute)

    def shared(self, key: Hashable, compute: Callable[[], _Shared]) -> _Shared:
        """`compute()`, done once for all the rules and bounds that ask for this key."""
        return self.memo.get(key, compute)

    @property
    @abstractmethod
    def in_random_order(self) -> Integers:
        """(R, n) numbers of `draws.rows`, as drawn. A table's rows are shuffled."""

    @abstractmethod
    def split(self, first: int) -> tuple["Samples", "Samples"]:
        """The first `first` draws of each sample, and the rest."""

    @property
    @abstractmethod
    def draws(self) -> Draws:
        """All samples in as few rows as is cheap, for a solver that works on many at once."""

    def in_order(self) -> Iterator[tuple[slice, Draws]]:
        """The samples as `listed` gives them, in parts of the batch that fit in memory."""
        yield slice(None), self.draws

    def folds(self, count: int) -> Iterator[tuple[slice, list[Draws]]]:
        """The samples dealt into folds as `Draws.folds` says, in parts of the batch."""
        return ((some, draws.folds(count)) for some, draws in self.in_order())

    @abstractmethod
    def merged(self, r: int) -> Sample:
        """Sample r in as few rows as is cheap: a repeated row may come once, with its count."""

    @abstractmethod
    def listed(self, r: int) -> Sample:
        """Sample r in the order drawn. Its weights are 1 unless the user gave row weights."""

    @abstractmethod
    def select(self, index: Integers | slice) -> Self:
        """Some of the samples."""

    def _part(self, k: int, n: int) -> tuple[Setting, Streams, Integers]:
        def streams(purpose: str, number: int) -> np.random.Generator:
            return self._streams(f"{purpose} of part {k}", number)

        return replace(self.setting, n=n), streams, self.numbers

    def _sample(self, r: int, rows: Rows, weights: Floats) -> Sample:
        make_rng = partial(self._streams, "rule", int(self.numbers[r]))
        return Sample(rows, read_only(weights), self.setting, make_rng)

    @abstractmethod
    def _sums(self, values: Floats) -> Floats: ...

    @abstractmethod
    def _products(self, values: Floats) -> Floats: ...

    @abstractmethod
    def _largest(self, values: Floats) -> Floats: ...


def _largest_finite_loss(rows: Rows) -> Floats:
    return np.asarray(rows.losses.max(axis=1, where=np.isfinite(rows.losses), initial=0.0))
