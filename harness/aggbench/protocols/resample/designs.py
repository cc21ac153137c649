"""The samples of a cell: all of them with their probabilities, or seeded random ones."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.aggregator import DependsOn
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.numerics.threads import each
from aggbench.protocols.base import Cell
from aggbench.seeds import stream

# Drawing one row's count costs about as much as this many single draws.
_DRAWS_PER_COUNT = 4


class Design(ABC):
    """A numbered list of samples, handed out in chunks of bounded memory."""

    exact: ClassVar[bool] = True

    def __init__(self, cell: Cell, setting: Setting) -> None:
        self._cell = cell
        self._setting = setting
        self._rows = cell.problem.rows
        self._law = cell.problem.probabilities

    def numbers(self, replicates: range) -> range:
        """The samples that fall to a range of replicates."""
        return range(len(self._enumeration[1]) if replicates.start == 0 else 0)

    def chunks(self, replicates: range) -> Iterator[tuple[Samples, Floats]]:
        """Batches of samples with their probabilities, or with ones where they are drawn."""
        numbers, step = self.numbers(replicates), self._chunk_size
        # The runner's ranges are fixed, so no result depends on how work is shared out.
        for edge in range(numbers.start, numbers.stop, step):
            yield self._batch(np.arange(edge, min(edge + step, numbers.stop)))

    def sample(self, number: int) -> Samples:
        """One sample as a batch of one. Past the end of an enumeration, an `IndexError`."""
        return self._batch(np.array([number]))[0]

    def _batch(self, numbers: Integers) -> tuple[Samples, Floats]:
        codes, masses = self._codes(numbers)
        shared = self._setting, self._stream, numbers
        if self._counted:
            return CountedSamples(self._rows, codes.astype(np.float64), *shared, True), masses
        return ListedSamples(self._rows, codes, *shared), masses

    @property
    @abstractmethod
    def _counted(self) -> bool:
        """Whether a sample is coded as counts over the rows, rather than as a list of rows."""

    @property
    def _enumeration(self) -> tuple[Integers, Floats]:
        raise NotImplementedError

    def _codes(self, numbers: Integers) -> tuple[Integers, Floats]:
        codes, probabilities = self._enumeration
        return codes[numbers], probabilities[numbers]

    @property
    def _width(self) -> int:
        return len(self._rows) if self._counted else self._cell.n

    @property
    def _chunk_size(self) -> int:
        """A power of two that leaves room for one M x M matrix per sample."""
        return _power_of_two(min(2**25 // self._setting.size**2, 2**21 // self._width, 8192))

    def _stream(self, purpose: str, number: int) -> np.random.Generator:
        cell = self._cell
        return stream(cell.options.seed, cell.problem.seed_key, cell.n, purpose, number)


class EveryCount(Design):
    """Every multiset of n rows, with its multinomial probability."""

    @property
    def _counted(self) -> bool:
        return len(self._rows) <= self._cell.n

    @cached_property
    def _enumeration(self) -> tuple[Integers, Floats]:
        from scipy.special import gammaln

        n, rows, log_law = self._cell.n, len(self._rows), np.log(self._law)
        if self._counted:
            bars = _sorted_tuples(n + 1, rows - 1)
            codes = np.diff(bars, axis=1, prepend=0, append=n)
            log_mass = codes @ log_law - gammaln(codes + 1).sum(axis=1)
        else:
            codes = _sorted_tuples(rows, n)
            # A row drawn c times has repeats 1 .. c, whose logs add up to log c!.
            repeats = np.tril(codes[:, :, None] == codes[:, None, :]).sum(axis=2)
            log_mass = (log_law[codes] - np.log(repeats)).sum(axis=1)
        mass = np.exp(log_mass - log_mass.max())
        mass /= mass.sum()
        return codes[mass > 0], mass[mass > 0]


class EverySequence(Design):
    """Every sequence of n rows."""

    @property
    def _counted(self) -> bool:
        return False

    @cached_property
    def _enumeration(self) -> tuple[Integers, Floats]:
        n, rows = self._cell.n, len(self._rows)
        codes = np.arange(rows**n)[:, None] // rows ** np.arange(n - 1, -1, -1) % rows
        return codes, self._law[codes].prod(axis=1)


class MonteCarlo(Design):
    """Random samples. Sample r is the same however many others are drawn."""

    exact = False

    def numbers(self, replicates: range) -> range:
        return replicates

    @property
    def _counted(self) -> bool:
        return len(self._rows) * _DRAWS_PER_COUNT <= self._cell.n

    def _codes(self, numbers: Integers) -> tuple[Integers, Floats]:
        size = _power_of_two(min(2**17 // self._width, 512))
        first, last = int(numbers[0]) // size, int(numbers[-1]) // size
        kind = np.int64 if self._counted else np.int32
        codes = np.empty((int(numbers[-1]) + 1 - first * size, self._width), dtype=kind)

        def fill(k: int) -> None:
            # A shorter draw is the start of a longer one.
            part = codes[k * size : (k + 1) * size]
            part[:] = self._block(first + k, len(part))

        each(fill, last + 1 - first, work=64 * codes.size)
        start = numbers[0] - first * size
        return codes[start : start + len(numbers)], np.ones(len(numbers))

    def _block(self, block: int, size: int) -> Integers:
        rng, n = self._stream("draws", block), self._cell.n
        if self._counted:
            return rng.multinomial(n, self._law, size=size)
        if self._cumulative is None:
            return rng.integers(len(self._rows), size=(size, n), dtype=np.int32)
        return np.searchsorted(self._cumulative, rng.random((size, n)), "right")

    @cached_property
    def _cumulative(self) -> Floats | None:
        return None if (self._law == self._law[0]).all() else np.cumsum(self._law)[:-1]


def design_for(cell: Cell, *depends_on: DependsOn) -> type[Design]:
    """Enumeration where the outcomes that matter are few enough, and otherwise Monte Carlo."""
    n, rows, limit = cell.n, len(cell.problem.rows), cell.options.exact_limit
    # Past 64 there are at least 2^64 outcomes, and counting them exactly would be slow.
    if "chance" in depends_on:
        return MonteCarlo
    if "order" in depends_on:
        return EverySequence if n <= 64 and rows**n <= limit else MonteCarlo
    few = min(n, rows - 1) <= 64 and math.comb(n + rows - 1, min(n, rows - 1)) <= limit
    return EveryCount if few else MonteCarlo


def _sorted_tuples(values: int, length: int) -> Integers:
    """Every non-decreasing tuple of `length` numbers below `values`."""
    if length <= 1:
        return np.arange(values)[:, None] if length else np.empty((1, 0), dtype=np.intp)
    tuples = itertools.combinations_with_replacement(range(values), length)
    return np.fromiter(itertools.chain.from_iterable(tuples), dtype=np.intp).reshape(-1, length)


def _power_of_two(most: int) -> int:
    return 1 << max(most.bit_length() - 1, 0)
