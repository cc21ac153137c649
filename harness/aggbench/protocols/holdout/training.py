"""A fold's training sample. It is a copy of its own rows, so no held-out row can reach a rule."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from aggbench.arrays import Floats, read_only
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.gram import weighted_gram
from aggbench.contracts.rows import member_residuals
from aggbench.contracts.samples import Samples
from aggbench.problems.problem import relative_weights
from aggbench.protocols.base import Cell
from aggbench.protocols.holdout.splits import Splits
from aggbench.seeds import stream


class TrainingSamples:
    """Makes the samples of a cell's folds."""

    def __init__(self, cell: Cell, splits: Splits) -> None:
        self._problem, self._seed, self._splits = cell.problem, cell.options.seed, splits

    def sample(self, fold: int, share: float = 1.0) -> Samples:
        """A share of the fold's training rows, as a batch of one."""
        problem, index = self._problem, self._splits.training(fold, share)
        rows = problem.rows if len(index) == len(problem.rows) else problem.rows.take(index)
        samples = _FoldSamples(
            rows,
            relative_weights(problem.weights[index])[None],
            problem.table_setting(len(index)),
            partial(stream, self._seed, problem.seed_key, "holdout"),
            np.array([fold]),
        )
        fits_in_memory = len(self._splits) * len(problem.table.members) <= len(problem.rows)
        if share == 1 and self._splits.kind != "test" and fits_in_memory:
            samples.known_gram = partial(self._gram_without, fold)
        return samples

    def _gram_without(self, fold: int) -> Floats:
        # The others' sum, not the total less its own: a huge held-out error would leave a trace.
        others = [part for k, part in enumerate(self._parts) if k != fold]
        return np.asarray(sum(gram for gram, _ in others) / sum(mass for _, mass in others))

    @cached_property
    def _parts(self) -> list[tuple[Floats, float]]:
        problem, parts = self._problem, []
        for index in self._splits.held_out:
            weights = None if problem.table.weights is None else problem.table.weights[index]
            gram = weighted_gram(member_residuals(problem.rows.take(index)), weights)
            parts.append((gram, float(len(index) if weights is None else weights.sum())))
        return parts


class _FoldSamples(CountedSamples):
    known_gram: Callable[[], Floats] | None = None

    @property
    def gram(self) -> Floats:
        return super().gram if self.known_gram is None else self._known

    @cached_property
    def _known(self) -> Floats:
        assert self.known_gram is not None
        return read_only(self.known_gram()[None])
