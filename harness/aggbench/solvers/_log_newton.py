"""The mixture of least log loss, by compiled quasi-Newton steps that are small quadratic programs.

Member j gives row k's outcome the probability table[k, j] scale[k] + offset[k]. The table is read
where it lies, once for each step.
"""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.compiled import (
    add_multiple,
    assign,
    dot,
    held_rows,
    sum_products,
    update_hessian,
)
from aggbench.numerics.jit import inner_with, kernel, leaf, spliced
from aggbench.solvers._active_set import minimise

# A step may cut no row's probability below this share, as Newton's method only doubles it back.
_LEAST_SHARE = 0.02


@kernel
def solve_each(
    table: Floats,
    scale: Floats,
    offset: Floats,
    index: Integers,
    counts: Floats,
    penalties: Floats,
    weights: Floats,
    slopes: Floats,
) -> None:
    """Improve each sample's `weights`, all positive where allowed, and give the final gradient."""
    for r in range(len(index)):
        rows, shares = held_rows(index[r], counts[r])
        _solve(table, scale, offset, rows, shares, penalties[r], weights[r], slopes[r])


@spliced
def _solve(
    table: Floats,
    scale: Floats,
    offset: Floats,
    rows: Integers,
    shares: Floats,
    penalties: Floats,
    weights: Floats,
    slopes: Floats,
) -> None:
    n, members = len(rows), len(weights)
    mixed, moved = np.empty(n), np.empty(n)
    hessian, goal, ones = np.empty((members, members)), np.zeros(members), np.ones(members)
    linear, step, change = np.empty(members), np.empty(members), np.empty(members)
    _sweep(table, scale, offset, rows, shares, weights, mixed, slopes)
    stride, last_gap, earlier_gap = min(max(n // (16 * members + 256), 1), 16), np.inf, np.inf
    # The risk is within about the square of the gap. On a large table each further digit costs a
    # whole sweep.
    tolerance = 1e-10 if n * members < 500_000 else 1e-8

    for iteration in range(200):
        gap, least = 0.0, np.inf
        for j in range(members):
            gap += weights[j] * (slopes[j] + penalties[j])
            least = min(least, slopes[j] + penalties[j])
        gap -= least
        if gap <= tolerance:
            break
        if iteration < 2 or gap > 0.2 * earlier_gap or (stride == 1 and gap > 0.1 * last_gap):
            stride = stride if iteration < 5 else max(stride // 3, 1)
            _hessian(table, scale, offset, rows, shares, mixed, stride, hessian)
        else:
            update_hessian(hessian, step, change)
        earlier_gap, last_gap = last_gap, gap

        for j in range(members):
            linear[j] = slopes[j] + penalties[j] - dot(hessian[j], weights, members)
        minimise(hessian, linear, ones, goal)
        assign(change, slopes)
        _sweep(table, scale, offset, rows, shares, goal, moved, slopes)
        for j in range(members):
            step[j] = goal[j] - weights[j]
        length = _step_length(shares, mixed, moved, dot(penalties, step, members))
        if length == 1:
            assign(weights, goal)
            mixed, moved = moved, mixed
        else:
            add_multiple(weights, length, step, members)
            _sweep(table, scale, offset, rows, shares, weights, mixed, slopes)
            if length == 0 and stride == 1 and gap < 1e-7:
                break
        for j in range(members):
            step[j], change[j] = length * step[j], slopes[j] - change[j]


@leaf
def _sweep(
    table: Floats,
    scale: Floats,
    offset: Floats,
    rows: Integers,
    shares: Floats,
    weights: Floats,
    mixed: Floats,
    slopes: Floats,
) -> None:
    """The mixture's probabilities and the gradient, four rows at a time.

    A row to which the mixture gives no probability is left out of the gradient.
    """
    slopes.fill(0.0)
    last = len(rows) - 1
    for i in range(0, last + 1, 4):
        a, b, c, d = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        sa, sb, sc, sd = scale[a], scale[b], scale[c], scale[d]
        oa, ob, oc, od = offset[a], offset[b], offset[c], offset[d]
        pa, pb, pc, pd = table[a], table[b], table[c], table[d]
        ma = mb = mc = md = 0.0
        for j in range(len(weights)):
            ma += weights[j] * _probability(pa[j], sa, oa)
            mb += weights[j] * _probability(pb[j], sb, ob)
            mc += weights[j] * _probability(pc[j], sc, oc)
            md += weights[j] * _probability(pd[j], sd, od)
        ma, mb = _record(shares, mixed, i, ma), _record(shares, mixed, i + 1, mb)
        mc, md = _record(shares, mixed, i + 2, mc), _record(shares, mixed, i + 3, md)
        for j in range(len(weights)):
            first = ma * _probability(pa[j], sa, oa) + mb * _probability(pb[j], sb, ob)
            second = mc * _probability(pc[j], sc, oc) + md * _probability(pd[j], sd, od)
            slopes[j] -= first + second


# Compiled apart, without leave to reorder: 1 - p must be formed before it is weighted.
@inner_with(fastmath={"contract"})
def _probability(entry: float, scale: float, offset: float) -> float:
    return entry * scale + offset


@leaf
def _record(shares: Floats, mixed: Floats, i: int, value: float) -> float:
    if i >= len(mixed):
        return 0.0
    mixed[i] = value
    return float(shares[i] / value) if value > 1e-300 else 0.0


@spliced
def _hessian(
    table: Floats,
    scale: Floats,
    offset: Floats,
    rows: Integers,
    shares: Floats,
    mixed: Floats,
    stride: int,
    out: Floats,
) -> None:
    """The mean of p_j p_k / mixed^2, estimated from every `stride`-th row."""
    chosen, factors, k = np.empty(len(rows), np.intp), np.empty(len(rows)), 0
    for i in range(0, len(rows), stride):
        if mixed[i] > 1e-300:
            chosen[k], factors[k] = rows[i], np.sqrt(shares[i] * stride) / mixed[i]
            k += 1
    sum_products(table, chosen[:k], scale, offset, factors[:k], out)


@leaf
def _step_length(shares: Floats, mixed: Floats, moved: Floats, penalty_slope: float) -> float:
    """A length t whose slopes at t/2 and t prove a descent; values would drown in rounding."""
    length = 1.0
    for i in range(len(mixed)):
        if moved[i] < _LEAST_SHARE * mixed[i]:
            length = min(length, (1 - _LEAST_SHARE) * mixed[i] / (mixed[i] - moved[i]))
    for _ in range(40):
        slope = 2 * penalty_slope
        for i in range(len(mixed)):
            ratio = moved[i] / mixed[i] - 1 if mixed[i] > 1e-300 else 0.0
            half, whole = 1 + length / 2 * ratio, 1 + length * ratio
            slope -= shares[i] * ratio * (half + whole) / (half * whole)
        if slope <= 1e-15:
            return length
        length /= 2
    return 0.0
