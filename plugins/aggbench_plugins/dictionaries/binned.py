"""Members that average the training target within bins of one feature."""

from typing import Annotated

import numpy as np
from pydantic import Field

from aggbench import limits
from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench_plugins.dictionaries._fitting import Count, as_member, responses


class Stumps(Dictionary):
    """The training mean on each side of one cut, for `count` quantiles of each feature."""

    name = "stumps"

    count: Count = 7

    def members(self, context: Context) -> dict[str, Member]:
        limits.check_shape(1, self.count * context.features)
        bins = _Bins(context)
        members = {
            f"x{feature + 1} at {cut:.12g}": bins.member(feature, np.array([cut]))
            for feature in range(context.features)
            for cut in bins.cuts(feature, self.count + 1)
        }
        return members or {"mean": bins.member(0, np.empty(0))}


class Histograms(Dictionary):
    """The training mean in each of 1, 2, 4, ..., 2 ** `depth` quantile bins of each feature."""

    name = "histograms"

    depth: Annotated[int, Field(ge=0, le=20)] = 6

    def members(self, context: Context) -> dict[str, Member]:
        bins = _Bins(context)
        members = {"mean": bins.member(0, np.empty(0))}
        for feature in range(context.features):
            for depth in range(1, self.depth + 1):
                # A feature of few values runs out of cuts, and then gives no new member.
                if len(cuts := bins.cuts(feature, 2**depth)):
                    name = f"x{feature + 1} in {len(cuts) + 1} bins"
                    members.setdefault(name, bins.member(feature, cuts))
        return members


class _Bins:
    def __init__(self, context: Context) -> None:
        self._context, self._responses = context, responses(context)
        self._features = context.training().features

    def cuts(self, feature: int, bins: int) -> Floats:
        """Distinct training values below the largest, so that no bin is empty."""
        ordered = np.sort(self._features[:, feature])
        cuts = ordered[(np.arange(1, bins) * len(ordered) - 1) // bins]
        if not len(below := ordered[ordered < ordered[-1]]):
            return np.empty(0)
        return np.unique(np.minimum(cuts, below[-1]))

    def member(self, feature: int, cuts: Floats) -> Member:
        def estimate(features: Floats) -> Floats:
            seen = np.searchsorted(cuts, self._features[:, feature])
            totals = np.column_stack([np.bincount(seen, column) for column in self._responses.T])
            means = totals / np.bincount(seen)[:, None]
            return np.asarray(means[np.searchsorted(cuts, features[:, feature])])

        return as_member(estimate, self._context)
