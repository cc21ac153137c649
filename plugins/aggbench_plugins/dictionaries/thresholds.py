"""Members that compare one feature with a fixed cut."""

import numpy as np

from aggbench import limits
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench_plugins.dictionaries._fitting import Count, levels, refuse_many_classes


class Thresholds(Dictionary):
    """A high prediction on one side of a fixed cut and a low one on the other.

    Each feature's span gets `count` evenly spaced cuts, each in both directions. The dictionaries
    of counts 1, 3, 7, 15, ... are nested.
    """

    name = "thresholds"

    count: Count = 15

    def members(self, context: Context) -> dict[str, Member]:
        refuse_many_classes(context, self.name, instead="stumps")
        limits.check_shape(1, 2 * self.count * context.features)
        low, high = levels(context, 2)
        members = {}
        for feature, (first, last) in enumerate(context.span.T):
            shares = np.arange(1, self.count + 1) / (self.count + 1)
            for cut in first + (last - first) * shares:
                members[f"x{feature + 1} > {cut:.12g}"] = _step(feature, cut, low, high)
                members[f"x{feature + 1} <= {cut:.12g}"] = _step(feature, cut, high, low)
        return members


def _step(feature: int, cut: float, below: float, above: float) -> Member:
    return lambda features: np.where(features[:, feature] > cut, above, below)
