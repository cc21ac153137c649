"""The best mixture under a loss with a `Kink`, by a compiled interior-point method.

With r = Xw the mixture's distances from the knots, c the rows' shares and s the rounding, it finds
the saddle point of

    sum_i c_i (u_i r_i - s u_i^2 / 2) + penalties'w

over w on the simplex and slopes u in [left, right], by Mehrotra's predictor and corrector. Each
step solves one M x M system. Any u proves a lower bound, so the gap is a true one.
"""

from typing import NamedTuple

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.compiled import (
    BLOCK,
    add_multiple,
    add_products,
    assign,
    block_for,
    correlate,
    dot,
    extend_factor,
    mix,
    smallest,
    solve_lower,
    solve_within,
)
from aggbench.numerics.jit import inner, kernel, leaf, spliced
from aggbench.solvers.forms import Form
from aggbench.solvers.held import Held, hold, risk

_TOLERANCE = 1e-10


class _Point(NamedTuple):
    """The unknowns, or a step in them. All but `slopes` stay positive."""

    weights: Floats
    prices: Floats
    """The multipliers of weights >= 0."""
    slopes: Floats
    above: Floats
    """The multipliers of slopes <= right."""
    below: Floats
    """The multipliers of slopes >= left."""
    mixed: Floats
    """Xw, of any sign."""


@kernel
def solve_each(
    form: Form,
    index: Integers,
    counts: Floats,
    penalties: Floats,
    columns: Floats,
    weights: Floats,
    slopes: Floats,
    gaps: Floats,
) -> None:
    """Write each sample's weights, its rows' slopes times their shares, and its duality gap."""
    for r in range(len(index)):
        held = hold(form, index[r], counts[r], columns)
        gaps[r], pull = _solve(held, penalties[r], weights[r])
        assign(slopes[r, : len(pull)], pull)


@spliced
def _solve(held: Held, penalties: Floats, best: Floats) -> tuple[float, Floats]:
    columns, shares, rounding = held.columns, held.shares, held.rounding
    members, n = len(best), len(shares)
    point, step = _blank(members, n), _blank(members, n)
    size = _start(held, penalties, point)
    weights, prices, slopes, above, below, mixed = point
    factor, across, scores = np.empty((members, members)), np.empty(members), np.empty(members)
    ease, pull, best_pull = np.empty(n), np.empty(n), np.zeros(n)
    block = block_for(members, n)
    # Slopes of 0 prove the first lower bound.
    upper, lower = np.inf, smallest(penalties)

    for _ in range(100):
        for i in range(n):
            pull[i] = shares[i] * slopes[i]
        correlate(columns, pull, scores)
        add_multiple(scores, 1.0, penalties, members)
        bound = smallest(scores) - rounding * dot(pull, slopes, n) / 2
        if bound > lower:
            lower = bound
            assign(best_pull, pull)
        value = risk(held, mixed, 1.0, mixed, 0.0) + dot(penalties, weights, members)
        if value < upper:
            upper = value
            assign(best, weights)
        slack = _slack(held, point, step, 0.0, 0.0)
        if not min(upper - lower, 1e3 * slack) > _TOLERANCE * upper + 1e-14 * size:
            break

        for i in range(n):
            room_up, room_down = held.right[i] - slopes[i], slopes[i] - held.left[i]
            ease[i] = 1 / (rounding + above[i] / room_up + below[i] / room_down)
            pull[i] = np.sqrt(shares[i] * ease[i])
        factor.fill(0.0)
        for start in range(0, n, BLOCK):
            add_products(columns, start, pull[start : start + BLOCK], block, factor)
        lift = 0.0
        for j in range(members):
            factor[j, j] += prices[j] / weights[j]
            lift += weights[j] ** 2 * factor[j, j]
        for j in range(members):
            # A constant added to every entry changes no step on the simplex, and keeps the matrix
            # regular along w, where Xw vanishes on the rows that lie on their knots.
            for k in range(j + 1):
                factor[j, k] += lift
            extend_factor(factor, j)
        across.fill(1.0)
        solve_lower(factor, across, members)

        _direction(held, point, scores, ease, factor, across, 0.0, 0.0, pull, step)
        primal, dual = _lengths(held, point, step)
        aim = slack * (_slack(held, point, step, primal, dual) / slack) ** 3 / 3
        _direction(held, point, scores, ease, factor, across, aim, 1.0, pull, step)
        primal, dual = _lengths(held, point, step)
        add_multiple(weights, primal, step.weights, members)
        add_multiple(mixed, primal, step.mixed, n)
        add_multiple(above, primal, step.above, n)
        add_multiple(below, primal, step.below, n)
        add_multiple(prices, dual, step.prices, members)
        add_multiple(slopes, dual, step.slopes, n)

    return max(_round_off(held, penalties, point, size, best) - lower, 0.0), best_pull


@inner
def _blank(members: int, n: int) -> _Point:
    return _Point(
        np.zeros(members), np.zeros(members), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    )


@leaf
def _start(held: Held, penalties: Floats, point: _Point) -> float:
    """Weights that fall with a member's size, so that a wild one does not set the scale."""
    members, n = len(penalties), len(held.shares)
    for j in range(members):
        column, size = held.columns[j], 1e-300 + penalties[j]
        for i in range(n):
            size += held.shares[i] * (held.right[i] - held.left[i]) * abs(column[i])
        point.prices[j] = size
    size = smallest(point.prices)
    for j in range(members):
        point.weights[j] = size / point.prices[j]
    total = point.weights.sum()
    for j in range(members):
        point.weights[j] /= total
        point.prices[j] = size / (4 * members * point.weights[j])
    mix(held.columns, point.weights, point.mixed)
    for i in range(n):
        margin = size / (2 * (held.right[i] - held.left[i]))
        point.slopes[i] = (held.left[i] + held.right[i]) / 2
        point.above[i] = max(point.mixed[i], 0.0) + margin
        point.below[i] = max(-point.mixed[i], 0.0) + margin
    return float(size)


@leaf
def _direction(
    held: Held,
    point: _Point,
    scores: Floats,
    ease: Floats,
    factor: Floats,
    across: Floats,
    aim: float,
    correct: float,
    scratch: Floats,
    step: _Point,
) -> None:
    """Newton's step toward products of `aim`, less `correct` times those of the last `step`."""
    members, n = len(scores), len(ease)
    weights, prices, slopes, above, below, mixed = point
    d_weights, d_prices, d_slopes, d_above, d_below, d_mixed = step
    left, right, shares = held.left, held.right, held.shares
    for i in range(n):
        d_above[i] = (aim + correct * d_above[i] * d_slopes[i]) / (right[i] - slopes[i])
    for i in range(n):
        d_below[i] = (aim - correct * d_below[i] * d_slopes[i]) / (slopes[i] - left[i])
    for i in range(n):
        d_slopes[i] = ease[i] * (mixed[i] - held.rounding * slopes[i] - d_above[i] + d_below[i])
    for i in range(n):
        scratch[i] = -shares[i] * d_slopes[i]
    for j in range(members):
        d_prices[j] = (aim / members - correct * d_prices[j] * d_weights[j]) / weights[j]
    correlate(held.columns, scratch, d_weights)
    level = dot(scores, weights, members)
    for j in range(members):
        d_weights[j] += d_prices[j] - (scores[j] - level)
    solve_within(factor, d_weights, across, members)
    mix(held.columns, d_weights, d_mixed)
    for j in range(members):
        d_prices[j] -= prices[j] * (1 + d_weights[j] / weights[j])
    for i in range(n):
        d_slopes[i] += ease[i] * d_mixed[i]
    for i in range(n):
        d_above[i] -= above[i] * (1 - d_slopes[i] / (right[i] - slopes[i]))
    for i in range(n):
        d_below[i] -= below[i] * (1 + d_slopes[i] / (slopes[i] - left[i]))


@leaf
def _lengths(held: Held, point: _Point, step: _Point) -> tuple[float, float]:
    """How far the primal and the dual unknowns can go and stay inside their limits."""
    primal = _reach(point.weights, step.weights, 1.0)
    primal = _reach(point.below, step.below, _reach(point.above, step.above, primal))
    dual = _reach(point.prices, step.prices, 1.0)
    slopes, moves, left, right = point.slopes, step.slopes, held.left, held.right
    for i in range(len(slopes)):
        end = slopes[i] + dual * moves[i]
        if (end > right[i]) | (end < left[i]):
            dual = ((right[i] if moves[i] > 0 else left[i]) - slopes[i]) / moves[i]
    if held.rounding > 0:
        primal = dual = min(primal, dual)
    return 0.9995 * primal, 0.9995 * dual


@leaf
def _reach(values: Floats, moves: Floats, length: float) -> float:
    for i in range(len(values)):
        if values[i] + length * moves[i] < 0:
            length = -values[i] / moves[i]
    return length


@leaf
def _slack(held: Held, point: _Point, step: _Point, primal: float, dual: float) -> float:
    """The sum of the products that vanish at the solution, after a step of these lengths."""
    total = 0.0
    for j in range(len(point.weights)):
        weight = point.weights[j] + primal * step.weights[j]
        total += weight * (point.prices[j] + dual * step.prices[j])
    for i in range(len(held.shares)):
        slope = point.slopes[i] + dual * step.slopes[i]
        up = (point.above[i] + primal * step.above[i]) * (held.right[i] - slope)
        down = (point.below[i] + primal * step.below[i]) * (slope - held.left[i])
        total += held.shares[i] * (up + down)
    return total


@leaf
def _round_off(held: Held, penalties: Floats, point: _Point, size: float, best: Floats) -> float:
    """Set to 0 the weights that only the barrier holds up, if that costs nothing; the objective."""
    members, least = len(best), np.inf
    for cut in (0.0, 1.0):
        for j in range(members):
            point.weights[j] = 0.0 if best[j] * size < cut * point.prices[j] else best[j]
        total = point.weights.sum()
        for j in range(members):
            point.weights[j] /= total
        mix(held.columns, point.weights, point.mixed)
        value = risk(held, point.mixed, 1.0, point.mixed, 0.0)
        value += dot(penalties, point.weights, members)
        if value <= least * (1 + _TOLERANCE):
            least = value
            assign(best, point.weights)
    return least
