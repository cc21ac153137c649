"""Names for the array types that signatures use, and two small things about arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
Booleans = NDArray[np.bool_]
Interval = tuple[float, float]
Times = NDArray[Any]
"""Dates or numbers."""

_Scalar = TypeVar("_Scalar", bound=np.generic)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A view that refuses writes, so that one plugin cannot change what the next one sees."""
    view = array.view()
    view.flags.writeable = False
    return view


def missing_members(predictions: Floats) -> Booleans:
    """(rows, M): where a member's prediction, or any of its class probabilities, is NaN."""
    missing: Booleans = np.isnan(predictions)
    return missing if missing.ndim == 2 else np.logical_or.reduce(missing, axis=2)
