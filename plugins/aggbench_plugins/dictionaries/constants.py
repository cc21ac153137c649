"""Members that ignore the features."""

from typing import Annotated

import numpy as np
from pydantic import Field

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench_plugins.dictionaries._fitting import Count, levels


class Constants(Dictionary):
    """One member for each of `values`, or for `count` values from low to high.

    With over two classes a value is a class number, and the default is every class and their
    even mixture.
    """

    name = "constants"

    values: Annotated[tuple[float, ...], Field(min_length=1)] | None = None
    count: Count = 11

    def members(self, context: Context) -> dict[str, Member]:
        classes = context.classes or 0
        if self.values is None and classes > 2:
            sure = {f"class {label}": _constant(label) for label in range(classes)}
            return sure | {"even": _constant(np.full(classes, 1 / classes))}
        members: dict[str, Member] = {}
        for value in self.values or levels(context, self.count):
            name = f"constant {value:g}"
            while name in members:  # a repeated value is a member of its own: it doubles a prior
                name += "'"
            members[name] = _constant(value)
        return members


def _constant(value: float | Floats) -> Member:
    return lambda features: np.full((len(features), *np.shape(value)), value)
