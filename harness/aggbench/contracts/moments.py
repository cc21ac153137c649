"""Sums and sums of products over each sample of a batch, for values (K, M) or (K, M, C)."""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.gram import weighted_gram
from aggbench.numerics.threads import each


def counted_products(values: Floats, counts: Floats) -> Floats:
    """sum_i counts_ri <v_ij, v_ik>: (R, M, M)."""
    rows, members = values.shape[:2]
    if len(counts) > 8 and rows * members**2 <= 2**22:
        vectors = values.reshape(rows, members, -1)
        outer = (vectors @ vectors.mT).reshape(rows, -1)
        return (counts @ outer).reshape(-1, members, members)
    return np.stack([weighted_gram(values, one) for one in counts])


def listed_sums(values: Floats, draws: Integers) -> Floats:
    """The sums of values (K, M) over the rows that each sample lists: (R, M)."""
    # Samples this small are not worth loading Numba.
    if draws.shape[1] * values.shape[1] <= 64:
        return np.asarray(values.take(draws.T, axis=0).sum(axis=0))
    from aggbench.numerics.gather import sum_rows

    return sum_rows(values, draws)


def listed_products(values: Floats, draws: Integers) -> Floats:
    """The sums of <v_ij, v_ik> over the rows that each sample lists: (R, M, M)."""
    (count, n), members = draws.shape, values.shape[1]
    step, out = max(1, 2**16 // (n * values[0].size)), np.empty((count, members, members))

    def fill(k: int) -> None:
        some = slice(k * step, (k + 1) * step)
        taken = values.take(draws[some], axis=0)
        if values.ndim == 3:
            taken = taken.swapaxes(2, 3).reshape(len(taken), -1, members)
        np.matmul(taken.mT, taken, out=out[some])

    each(fill, -(-count // step), work=count * n * values[0].size * members // 8)
    return out
