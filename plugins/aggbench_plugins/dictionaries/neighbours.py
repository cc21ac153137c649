"""The nearest-neighbour path."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from aggbench.arrays import Floats, Integers
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.numerics.distinct import distinct_rows
from aggbench_plugins.dictionaries._fitting import as_member, once, responses, standardiser


class Neighbours(Dictionary):
    """The mean target of the k nearest training rows, in standardised features, for each of `k`.

    A k past the number of training rows means all of them. One search serves the whole path.
    """

    name = "neighbours"

    k: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (1, 2, 4, 8, 16, 32, 64, 128)

    def members(self, context: Context) -> dict[str, Member]:
        standardise, target = standardiser(context), responses(context)
        # Ties go by position, so a table that is sorted by its target must be shuffled.
        order = context.rng.permutation(len(target))
        seen, target = standardise(context.training().features)[order], target[order]
        counts = np.array(sorted({min(k, len(target)) for k in self.k}))
        path = once(lambda features: _means(standardise(features), seen, target, counts))

        def member(position: int) -> Member:
            return as_member(lambda features: path(features)[:, position], context)

        return {f"{k} neighbours": member(position) for position, k in enumerate(counts)}


def _means(features: Floats, seen: Floats, target: Floats, counts: Integers) -> Floats:
    """(rows, counts, target columns)."""
    points, point_of_row = distinct_rows(features)
    lengths, means = np.einsum("ij,ij->i", seen, seen), []
    step = max(1, 2**20 // target.size)
    for start in range(0, len(points), step):
        distances = lengths - 2 * points[start : start + step] @ seen.T  # less a row's constant
        near = np.argpartition(distances, counts[-1] - 1, axis=1)[:, : counts[-1]]
        nearest = np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(), 1)
        means.append(target[nearest].cumsum(axis=1)[:, counts - 1] / counts[:, None])
    return np.concatenate(means)[point_of_row]
