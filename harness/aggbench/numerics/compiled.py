"""Compiled linear algebra for the solvers.

Numba's own `np.dot` would bring in a second BLAS with its own threads, and costs more to call than
these small products take. A sample is held as `columns` (M, capacity): one member to a line, of
which the first n places are in use.
"""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.jit import inner, kernel, leaf

BLOCK = 512
"""Rows at a time, so that all members' columns stay in the cache."""


@leaf
def dot(a: Floats, b: Floats, n: int) -> float:
    """The inner product of the first n entries."""
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@leaf
def add_multiple(out: Floats, factor: float, a: Floats, n: int) -> None:
    """out += factor a, on the first n entries."""
    for i in range(n):
        out[i] += factor * a[i]


@leaf
def assign(out: Floats, a: Floats) -> None:
    """out[:] = a, which Numba is slow to compile."""
    for i in range(len(out)):
        out[i] = a[i]


@leaf
def smallest(a: Floats) -> float:
    """a.min(), which Numba is slow to compile, and cannot compile for a `leaf`."""
    least = np.inf
    for i in range(len(a)):
        if a[i] < least or a[i] != a[i]:
            least = a[i]
    return least


@inner
def nonzero_places(a: Floats) -> Integers:
    """np.flatnonzero, which Numba is slow to compile."""
    places, count = np.empty(len(a), np.intp), 0
    for i in range(len(a)):
        places[count] = i
        count += a[i] != 0
    return places[:count]


@inner
def held_rows(index: Integers, weights: Floats) -> tuple[Integers, Floats]:
    """One sample's rows of positive weight, and their shares of the total."""
    rows, shares = np.empty(len(index), np.intp), np.empty(len(index))
    n, total = 0, 0.0
    for i in range(len(index)):
        if weights[i] > 0:
            rows[n], shares[n] = index[i], weights[i]
            total += weights[i]
            n += 1
    for i in range(n):
        shares[i] /= total
    return rows[:n], shares[:n]


@leaf
def gather(table: Floats, rows: Integers, scale: Floats, offset: Floats, columns: Floats) -> None:
    """columns[j, i] = table[k, j] scale[k] + offset[k], with k = rows[i]."""
    # Eight rows at a time fill whole cache lines of the columns.
    whole = len(rows) // 8 * 8
    for start in range(0, whole, 8):
        for j in range(table.shape[1]):
            for step in range(8):
                i = np.uint64(start + step)
                k = np.uint64(rows[i])
                columns[j, i] = table[k, j] * scale[k] + offset[k]
    for last in range(whole, len(rows)):
        row = rows[last]
        for j in range(table.shape[1]):
            columns[j, last] = table[row, j] * scale[row] + offset[row]


@leaf
def mix(columns: Floats, weights: Floats, out: Floats) -> None:
    """out = sum_j weights_j columns_j."""
    out.fill(0.0)
    for start in range(0, len(out), 4 * BLOCK):
        part = out[start : start + 4 * BLOCK]
        for j in range(len(weights)):
            if weights[j] != 0:
                add_multiple(part, weights[j], columns[j, start:], len(part))


@leaf
def correlate(columns: Floats, values: Floats, out: Floats) -> None:
    """out_j = <columns_j, values>."""
    out.fill(0.0)
    for start in range(0, len(values), 4 * BLOCK):
        part = values[start : start + 4 * BLOCK]
        for j in range(len(out)):
            out[j] += dot(columns[j, start:], part, len(part))


@inner
def block_for(members: int, n: int) -> Floats:
    """Room for one block of columns, which start on cache lines that do not evict each other."""
    width = (min(n, BLOCK) // 8 + 1 | 1) * 8
    room = np.empty(members * width + 8)
    skip = np.intp(-np.intp(room.ctypes.data) // 8 % 8)
    return room[skip : skip + members * width].reshape(members, width)


@leaf
def add_products(columns: Floats, start: int, factors: Floats, block: Floats, out: Floats) -> None:
    """Add sum_i factors_i^2 c_ji c_ki to out[j, k] for k <= j, over one block from `start` on.

    `block` is overwritten, and may be `columns` itself.
    """
    last, n = len(columns) - 1, len(factors)
    for j in range(last + 1):
        source, scaled = columns[j, start:], block[j]
        if columns is block:
            for i in range(n):
                scaled[i] *= factors[i]
        else:
            for i in range(n):
                scaled[i] = source[i] * factors[i]
    # Tiles of 4 x 3 sums stay in registers, even where there are only 16, as with AVX2.
    for j in range(0, last + 1, 4):
        a0, a1 = block[j], block[min(j + 1, last)]
        a2, a3 = block[min(j + 2, last)], block[min(j + 3, last)]
        for k in range(0, min(j + 3, last) + 1, 3):
            b0, b1, b2 = block[k], block[min(k + 1, last)], block[min(k + 2, last)]
            s0 = s1 = s2 = t0 = t1 = t2 = u0 = u1 = u2 = v0 = v1 = v2 = 0.0
            for i in range(n):
                s, t, u, v = a0[i], a1[i], a2[i], a3[i]
                s0, s1, s2 = s0 + s * b0[i], s1 + s * b1[i], s2 + s * b2[i]
                t0, t1, t2 = t0 + t * b0[i], t1 + t * b1[i], t2 + t * b2[i]
                u0, u1, u2 = u0 + u * b0[i], u1 + u * b1[i], u2 + u * b2[i]
                v0, v1, v2 = v0 + v * b0[i], v1 + v * b1[i], v2 + v * b2[i]
            tile = (s0, s1, s2, t0, t1, t2, u0, u1, u2, v0, v1, v2)
            for down in range(min(4, last + 1 - j)):
                for across in range(min(3, j + down + 1 - k)):
                    out[j + down, k + across] += tile[3 * down + across]


@inner
def sum_products(
    table: Floats, rows: Integers, scale: Floats, offset: Floats, factors: Floats, out: Floats
) -> None:
    """out[j, k] = sum_i factors_i^2 c_ji c_ki, for the columns c that `gather` gives."""
    block = block_for(len(out), len(rows))
    out.fill(0.0)
    for start in range(0, len(rows), BLOCK):
        gather(table, rows[start : start + BLOCK], scale, offset, block)
        add_products(block, 0, factors[start : start + BLOCK], block, out)
    for j in range(len(out)):
        for k in range(j):
            out[k, j] = out[j, k]


@kernel
def gram_of(table: Floats, offset: Floats, factors: Floats, out: Floats) -> None:
    """`sum_products` of all the rows. It can outrun BLAS, which repacks its input."""
    rows, ones = np.empty(len(table), np.intp), np.empty(len(table))
    for i in range(len(table)):
        rows[i], ones[i] = i, 1.0
    sum_products(table, rows, ones, offset, factors, out)


@leaf
def extend_factor(factor: Floats, k: int) -> None:
    """Turn row k of a matrix into that of its Cholesky factor, given the rows above.

    A pivot that rounding has consumed is raised, which amounts to a tiny ridge on that entry.
    """
    row = factor[k]
    solve_lower(factor, row, k)
    row[k] = np.sqrt(max(row[k] - dot(row, row, k), 1e-15 * row[k], 1e-300))


@leaf
def solve_lower(factor: Floats, x: Floats, k: int) -> None:
    """x = inverse(L) x, for the leading k x k part L of a factor."""
    for a in range(k):
        x[a] = (x[a] - dot(factor[a], x, a)) / factor[a, a]


@leaf
def solve_upper(factor: Floats, x: Floats, k: int) -> None:
    """x = inverse(L') x."""
    for a in range(k - 1, -1, -1):
        x[a] /= factor[a, a]
        add_multiple(x, -x[a], factor[a], a)


@leaf
def solve_within(factor: Floats, x: Floats, normal: Floats, k: int) -> None:
    """x = argmin of d'LL'd / 2 - x'd over the d with e'd = 0, where `normal` is inverse(L) e."""
    solve_lower(factor, x, k)
    add_multiple(x, -dot(normal, x, k) / dot(normal, normal, k), normal, k)
    solve_upper(factor, x, k)


@kernel
def update_hessian(hessian: Floats, step: Floats, change: Floats) -> None:
    """BFGS: make the matrix take the last step to the change that it made in the gradient."""
    members = len(step)
    image = np.empty(members)
    for j in range(members):
        image[j] = dot(hessian[j], step, members)
    expected, found = dot(image, step, members), dot(change, step, members)
    if expected > 0 and found > 0.01 * expected:
        for j in range(members):
            add_multiple(hessian[j], change[j] / found, change, members)
            add_multiple(hessian[j], -image[j] / expected, image, members)
