"""The Gram matrix of a table's columns, or of their residuals."""

from functools import cache, reduce

import numpy as np

from aggbench.arrays import Floats, read_only
from aggbench.contracts.loss import residuals
from aggbench.numerics.threads import each

_LEAST_CELLS_TO_COMPILE = 2**19


def weighted_gram(
    values: Floats, weights: Floats | None = None, target: Floats | None = None
) -> Floats:
    """G_jk = sum_i weights_i <v_ij, v_ik>, for values (K, M) or (K, M, C).

    v is the values or, where a target (K,) is given, their residuals.
    """
    members = values.shape[1]
    tall = values.ndim == 2 and values.size >= _LEAST_CELLS_TO_COMPILE and 32 <= members <= 400
    if tall and _has_wide_vectors():
        return _compiled_gram(values, weights, target)
    if weights is not None and (weights == 1).all():
        weights = None
    # In blocks, so that the scaled copy stays in the cache and never doubles the table.
    step = max(512 * members // values[0].size, 2**16 // values[0].size, 1)
    starts = range(0, len(values), step)
    # The split into parts is fixed, so that the sum does not depend on the number of threads.
    parts = min(len(starts), 8)

    def part(k: int) -> Floats:
        gram = np.zeros((members, members))
        for start in starts[k::parts]:
            block = values[start : start + step]
            if target is not None:
                block = residuals(block, target[start : start + step, None])
            if weights is not None:
                roots = np.sqrt(weights[start : start + step])
                block = block * roots.reshape(-1, *[1] * (values.ndim - 1))
            if block.ndim == 3:
                block = block.transpose(0, 2, 1).reshape(-1, members)
            gram += block.T @ block
        return gram

    return reduce(np.add, each(part, parts, work=values.size * members // 8))


@cache
def _has_wide_vectors() -> bool:
    """With AVX-512 the compiled kernel outruns BLAS; with AVX2 it takes a fifth longer."""
    from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]

    return bool(get_host_cpu_features().get("avx512f"))


def _compiled_gram(values: Floats, weights: Floats | None, target: Floats | None) -> Floats:
    from aggbench.numerics.compiled import gram_of

    count, members = values.shape
    offset = np.zeros(count) if target is None else -target
    factors = np.ones(count) if weights is None else np.sqrt(weights)
    step = max(4096, -(-count // 8))

    def part(k: int) -> Floats:
        some, gram = slice(k * step, (k + 1) * step), np.empty((members, members))
        gram_of(read_only(np.ascontiguousarray(values[some])), offset[some], factors[some], gram)
        return gram

    return reduce(np.add, each(part, -(-count // step), work=values.size * members // 8))
