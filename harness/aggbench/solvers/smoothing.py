"""The best mixture under a convex loss of which only the values are known.

A secant over a width h is the exact slope of the loss averaged over that width. Newton's method
minimises the averaged loss, which has no kinks to stall at, and h then shrinks. By convexity a
secant, lowered a little, lies below the loss everywhere, which proves the gap.
"""

from functools import partial

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.rows import Rows
from aggbench.numerics.weighting import weighted_sum
from aggbench.solvers.knots import is_tall, minimise_near_knots, rows_to_keep
from aggbench.solvers.quadratic import PROHIBITIVE, minimise_on_simplex
from aggbench.solvers.secants import Probe, Secants

_TOLERANCE = 1e-9
_SHRINKAGE = 0.2
# Below the last width, the rounding of a difference would exceed what smoothing costs.
_WIDTHS = 0.25 * _SHRINKAGE ** np.arange(12)
_STEPS_PER_WIDTH = 60


def minimise_by_smoothing(
    rows: Rows, shares: Floats, penalties: Floats, *, whole: bool = True
) -> tuple[Floats, float, Floats]:
    """Weights, their gap, and the rows' weighted slopes that prove it.

    Of a `whole` sample that is tall, the rows that keep clear of a kink are set aside.
    """
    earlier = weights = _start(rows, shares, penalties)
    secants = Secants(rows, shares, penalties, weights)
    found: list[Probe] = []
    tall = whole and rows.predictions.ndim == 2 and is_tall(*rows.predictions.shape)
    straight_for = np.zeros(len(rows))

    def solve(some: Integers, linear: Floats) -> tuple[Floats, float, Floats]:
        part = shares[some] / shares[some].sum()
        return minimise_by_smoothing(rows.take(some), part, linear, whole=False)

    for width in _WIDTHS:
        # Near the end the solution moves in a straight line with the width.
        guess, earlier = np.maximum(weights + _SHRINKAGE * (weights - earlier), 0.0), weights
        tried = [secants.probe(w, width) for w in (weights, guess / guess.sum())]
        probe = min(tried, key=lambda one: (np.isinf(one.slack), one.objective))
        found.append(_descend(secants, probe, width, found[-1] if found else probe))
        weights = found[-1].weights
        if found[-1].gap <= _TOLERANCE * found[-1].objective:
            break
        straight_for = (straight_for + 1) * found[-1].straight
        if tall and np.count_nonzero(straight_for == 0) <= rows_to_keep(len(weights)):
            estimate = found[-1].slopes, straight_for, partial(secants.crosses, found[-1])
            return minimise_near_knots(secants.arms, shares, penalties, *estimate, solve)
    best = min(found, key=lambda one: one.objective)
    # A wide secant may reach outside the members' range, where the loss need not be convex.
    proof = max(found[-5:], key=lambda one: one.objective - one.gap)
    # No loss is negative, so the objective is itself a gap.
    gap = np.clip(best.objective - (proof.objective - proof.gap), 0.0, best.objective)
    return best.weights, float(gap), proof.slopes


def _start(rows: Rows, shares: Floats, penalties: Floats) -> Floats:
    """Inside the simplex, with little weight on a wild member."""
    sizes = weighted_sum(shares, np.where(np.isinf(rows.losses), 0.0, rows.losses)) + penalties
    least = sizes[sizes > 0].min(initial=PROHIBITIVE)
    weights = (penalties < PROHIBITIVE) * least / np.maximum(sizes, least)
    return np.asarray(weights / weights.sum())


def _descend(secants: Secants, probe: Probe, width: float, wider: Probe) -> Probe:
    """Newton's steps, until what is left to gain is less than the error of smoothing."""
    from aggbench.numerics.compiled import update_hessian

    curvatures, hessian = wider.curvatures, None
    for _ in range(_STEPS_PER_WIDTH):
        if probe.gap <= max(2 * probe.slack, _TOLERANCE * probe.objective):
            break
        if hessian is None or curvatures.ndim == 1:
            # A row that has just left a kink keeps some curvature, or the step would run off.
            curvatures = np.maximum(probe.curvatures, 0.1 * curvatures)
            hessian = secants.hessian(curvatures)
        linear = probe.gradient - hessian @ probe.weights
        goal = minimise_on_simplex(hessian[None] / 2, linear[None])[0][0]
        if (moved := _search_line(secants, probe, goal, width)) is None:
            break
        if curvatures.ndim == 2:
            step, change = moved.weights - probe.weights, moved.gradient - probe.gradient
            # This learns the curvature between classes, which a probe does not measure.
            update_hessian(hessian, step, change)
        probe = moved
    return probe


def _search_line(secants: Secants, start: Probe, goal: Floats, width: float) -> Probe | None:
    """A point toward `goal` where the slope has nearly vanished, or `goal` if it never does."""
    step = goal - start.weights
    low, high, length = 0.0, 1.0, 1.0
    first = at_low = float(start.gradient @ step)
    at_high = np.inf
    for _ in range(30 if first < 0 else 0):
        probe = secants.probe((1 - length) * start.weights + length * goal, width)
        slope = float(probe.gradient @ step) if np.isfinite(probe.slack) else np.inf
        if 0.5 * first <= slope <= -0.1 * first or (length == 1 and slope < 0):
            return probe
        if slope < 0:
            low, at_low = length, slope
        else:
            high, at_high = length, slope
        length = low + (high - low) * min(max(at_low / (at_low - at_high), 0.2), 0.8)
    return None
