"""The ridge path."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench_plugins.dictionaries._fitting import as_member, responses, standardiser


class Ridge(Dictionary):
    """Ridge regression on standardised features, for each of `penalties`.

    A member minimises mean((y - a - x . b)^2) + penalty |b|^2. One SVD serves the whole path.
    """

    name = "ridge"

    penalties: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (
        *(0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
        *(1.0, 3.0, 10.0, 30.0, 100.0),
    )

    def members(self, context: Context) -> dict[str, Member]:
        standardise, target = standardiser(context), responses(context)
        seen, level = standardise(context.training().features), target.mean(axis=0)
        left, singular, right = np.linalg.svd(seen, full_matrices=False)
        projected = left.T @ (target - level)

        def member(penalty: float) -> Member:
            gains = singular / (singular**2 + len(seen) * penalty)
            slopes = right.T @ (gains[:, None] * projected)
            return as_member(lambda features: standardise(features) @ slopes + level, context)

        return {f"penalty {penalty:.12g}": member(penalty) for penalty in self.penalties}
