"""Least squares on a growing basis. With several features the model is a sum over them."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from aggbench import limits
from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.numerics.distinct import distinct_rows
from aggbench_plugins.dictionaries._fitting import as_member, responses, unit_scaled

_Order = Annotated[int, Field(ge=0, le=200)]
_Basis = Callable[[Floats, int], Floats]
"""From features in [0, 1] and an order to (rows, features, terms), without the constant term."""


class Polynomials(Dictionary):
    """Least-squares polynomials of each degree from 0 to `degree`."""

    name = "polynomials"

    degree: _Order = 10

    def members(self, context: Context) -> dict[str, Member]:
        return {f"degree {k}": _fit(_legendre, k, context) for k in range(self.degree + 1)}


class Fourier(Dictionary):
    """Least-squares sums of sines and cosines, with 0 to `frequencies` cycles over the span."""

    name = "fourier"

    frequencies: _Order = 10

    def members(self, context: Context) -> dict[str, Member]:
        return {f"frequency {k}": _fit(_waves, k, context) for k in range(self.frequencies + 1)}


def _legendre(unit: Floats, degree: int) -> Floats:
    # They span the same functions as powers do, and keep the least squares well conditioned.
    return np.asarray(np.polynomial.legendre.legvander(2 * unit - 1, degree)[..., 1:])


def _waves(unit: Floats, frequencies: int) -> Floats:
    angles = 2 * np.pi * unit[..., None] * np.arange(1, frequencies + 1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=2)


def _fit(basis: _Basis, order: int, context: Context) -> Member:
    def design(features: Floats) -> Floats:
        return basis(unit_scaled(features, context), order).reshape(len(features), -1)

    def estimate(features: Floats) -> Floats:
        limits.check_shape(len(context.training().target), 1, 2 * order * context.features)
        seen, target = design(context.training().features), responses(context)
        # Centred, so that where rows are too few the shortest solution leaves the level free.
        centre, level = seen.mean(axis=0), target.mean(axis=0)
        varies = np.ptp(seen, axis=0) > 1e-9
        slopes = np.linalg.lstsq((seen - centre) * varies, target - level, rcond=1e-10)[0]
        points, point_of_row = distinct_rows(features)
        blocks = np.array_split(points, 1 + len(points) * seen.shape[1] // 2**20)
        fitted = np.concatenate([(design(rows) - centre) @ slopes + level for rows in blocks])
        return fitted[point_of_row]

    return as_member(estimate, context)
