"""Members that repeat one another."""

from collections import defaultdict
from collections.abc import Callable
from hashlib import blake2b

import numpy as np

from aggbench.contracts.table import PredictionTable
from aggbench.errors import listing

_ROWS_TO_JUDGE_BY = 32


def describe_duplicates(table: PredictionTable) -> list[str]:
    """A sentence on the members that are identical, if there are any."""
    values = table.predictions
    sets = [list(range(len(table.members)))]
    # A few rows nearly always tell all members apart. Adding zero gives -0.0 the bytes of 0.0.
    few = np.ascontiguousarray(values[:: len(values) // _ROWS_TO_JUDGE_BY + 1].swapaxes(0, 1)) + 0.0
    keys: list[Callable[[int], bytes]] = [
        lambda j: few[j].tobytes(),
        lambda j: blake2b((values[:, j] + 0.0).tobytes()).digest(),
    ]
    for key in keys:
        alike = defaultdict(list)
        for j in (j for members in sets for j in members):
            alike[key(j)].append(j)
        sets = [members for members in alike.values() if len(members) > 1]
    if not sets:
        return []
    spelt = "; ".join(listing((table.members[j] for j in members), 10) for members in sets[:10])
    spelt += f"; and {len(sets) - 10} more sets" * (len(sets) > 10)
    return [f"Duplicate members, kept, so that a uniform prior counts each copy: {spelt}."]
