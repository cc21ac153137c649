"""Every step function of a given resolution."""

import itertools
from typing import Annotated

import numpy as np
from pydantic import Field

from aggbench import limits
from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.errors import InputError
from aggbench_plugins.dictionaries._fitting import Count, levels, unit_scaled


class StepFunctions(Dictionary):
    """Every function that takes one of `values` on each of `bins` equal bins of the first feature.

    There are len(values) ** bins of them, and doubling `bins` keeps them all. The default values
    are the classes, or a low and a high number.
    """

    name = "step_functions"

    bins: Count = 4
    values: Annotated[tuple[float, ...], Field(min_length=2)] | None = None

    def members(self, context: Context) -> dict[str, Member]:
        classes = context.classes or 0
        values = self.values or (range(classes) if classes > 2 else levels(context, 2))
        if len(values) ** self.bins > limits.MEMBERS:
            raise InputError(
                f"{len(values)} values on {self.bins} bins make more step functions than the "
                f"limit of {limits.MEMBERS:,} members; use fewer `bins` or `values`"
            )
        return {
            " ".join(f"{height:.12g}" for height in heights): _steps(np.array(heights), context)
            for heights in itertools.product(values, repeat=self.bins)
        }


def _steps(heights: Floats, context: Context) -> Member:
    def predict(features: Floats) -> Floats:
        places = unit_scaled(features, context)[:, 0] * len(heights)
        return heights.take(places.astype(np.intp), mode="clip")

    return predict
