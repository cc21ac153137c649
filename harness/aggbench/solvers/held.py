"""One sample under a loss with a `Form`, laid out for compiled loops, and its risk."""

from typing import NamedTuple

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.compiled import gather, held_rows, smallest
from aggbench.numerics.jit import inner, kernel, leaf
from aggbench.solvers.forms import Form

# A product of probabilities above this has lost no digit to underflow.
_SMALLEST_PRODUCT = 1e-290


class Held(NamedTuple):
    """The n rows of a sample. `columns` is (M, at least n), and the other arrays are (n,)."""

    columns: Floats
    shares: Floats
    left: Floats
    right: Floats
    rounding: float
    logarithmic: bool
    run_ends: Integers
    """Where each run of rows with equal shares ends."""


@inner
def hold(form: Form, index: Integers, counts: Floats, columns: Floats) -> Held:
    """Copy a sample into `columns`. Under a logarithmic loss its rows are reordered."""
    rows, shares = held_rows(index, counts)
    if form.logarithmic:
        rows, shares = _group_by_share(rows, shares)
    n, runs = len(rows), 0
    left, right, run_ends = np.empty(n), np.empty(n), np.empty(n, np.intp)
    for i in range(n):
        left[i], right[i] = form.left[rows[i]], form.right[rows[i]]
        if i == n - 1 or shares[i] != shares[i + 1]:
            run_ends[runs] = i + 1
            runs += 1
    gather(form.table, rows, form.scale, form.offset, columns)
    return Held(columns, shares, left, right, form.rounding, form.logarithmic, run_ends[:runs])


@inner
def _group_by_share(rows: Integers, shares: Floats) -> tuple[Integers, Floats]:
    """A counting sort by the multiple of the least share, which brings equal counts together."""
    least, starts, keys = smallest(shares), np.zeros(65, np.intp), np.empty(len(rows), np.intp)
    for i in range(len(rows)):
        keys[i] = int(min(shares[i] / least + 0.5, 63.0))
        starts[keys[i] + 1] += 1
    for key in range(64):
        starts[key + 1] += starts[key]
    new_rows, new_shares = np.empty(len(rows), np.intp), np.empty(len(rows))
    for i in range(len(rows)):
        new_rows[starts[keys[i]]], new_shares[starts[keys[i]]] = rows[i], shares[i]
        starts[keys[i]] += 1
    return new_rows, new_shares


@leaf
def kink_slope(x: float, left: float, right: float, rounding: float) -> float:
    """The slope u of a `Kink` at x from its knot, where its value is u x - rounding u^2 / 2."""
    if rounding > 0:
        return min(max(x * (1 / rounding), left), right)
    return right if x > 0 else left


@leaf
def risk(held: Held, first: Floats, a: float, second: Floats, b: float) -> float:
    """The mean loss of a first + b second."""
    shares, total, start = held.shares, 0.0, 0
    if not held.logarithmic:
        left, right, rounding = held.left, held.right, held.rounding
        for i in range(len(shares)):
            x = a * first[i] + b * second[i]
            slope = kink_slope(x, left[i], right[i], rounding)
            total += shares[i] * slope * (x - rounding * slope / 2)
        return total
    # One log serves a whole block of rows. No factor exceeds 1, so an underflow shows at the end.
    block = 512
    for end in held.run_ends:
        while start < end:
            stop, product = min(start + block, end), 1.0
            for k in range(np.uint64(start), np.uint64(stop)):
                product *= a * first[k] + b * second[k]
            if product < _SMALLEST_PRODUCT and stop - start > 1:
                block = (stop - start) // 2
                continue
            if product == 0:
                return np.inf
            total -= shares[start] * np.log(product)
            start, block = stop, min(2 * block, 512) if product > 1e-100 else block
    return total


@leaf
def risk_slope(held: Held, first: Floats, second: Floats, t: float) -> float:
    """The derivative in t of the mean loss of (1 - t) first + t second; a subgradient at a kink."""
    shares, total = held.shares, 0.0
    if held.logarithmic:
        for i in range(len(shares)):
            change = second[i] - first[i]
            slope = change / ((1 - t) * first[i] + t * second[i])
            total -= shares[i] * slope if change != 0 else 0.0
        return total
    left, right, rounding = held.left, held.right, held.rounding
    for i in range(len(shares)):
        x = (1 - t) * first[i] + t * second[i]
        total += shares[i] * kink_slope(x, left[i], right[i], rounding) * (second[i] - first[i])
    return total


@kernel
def add_risks(form: Form, start: int, shares: Floats, mixed: Floats, out: Floats) -> None:
    """Add the loss of each line of `mixed` on the rows from `start` on.

    Under a logarithmic loss their shares must be equal.
    """
    some, ends = slice(start, start + mixed.shape[1]), np.full(1, mixed.shape[1])
    left, right = form.left[some].copy(), form.right[some].copy()
    held = Held(mixed, shares[some].copy(), left, right, form.rounding, form.logarithmic, ends)
    for r in range(len(out)):
        out[r] += risk(held, mixed[r], 1.0, mixed[r], 0.0)
