"""Calibrating R blends of class probabilities, whose logarithms are (R, C, rows)."""

import itertools

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.weighting import softmax

# The prior of the calibration: standard deviations, and their probabilities.
_POWER_SPREADS = {0.05: 0.6, 0.25: 0.35, 1.0: 0.05}
_BIAS_SPREADS = {0.03: 0.8, 0.2: 0.17, 1.5: 0.03}
_NEWTON_STEPS = 30


def calibrated(logs: Floats, power: Floats, biases: Floats) -> Floats:
    """q_c in proportion to blend_c^power exp(bias_c)."""
    return softmax((power[:, None, None] * logs + biases[..., None]).mT).mT


def calibration(logs: Floats, labels: Integers, counts: Floats) -> tuple[Floats, Floats]:
    """The posterior means of the power and of the biases, by Laplace's method.

    The likelihood is expanded at the mode under the widest prior, and the answers under each pair
    of prior widths are averaged by their evidence.
    """
    pairs = list(itertools.product(_POWER_SPREADS.items(), _BIAS_SPREADS.items()))
    spreads = np.array([[power, *[bias] * logs.shape[1]] for (power, _), (bias, _) in pairs])
    chances = np.array([one * other for (_, one), (_, other) in pairs])
    mode, gradient, curvature = _mode(logs, labels, counts, spreads[-1] ** -2)
    side = np.matvec(curvature, mode) + gradient
    systems = curvature[:, None] + np.eye(mode.shape[1]) / spreads[:, None] ** 2
    means = np.linalg.solve(systems, side[:, None, :, None])[..., 0]
    fits = (np.matvec(means, side) - np.linalg.slogdet(systems)[1]) / 2
    change = np.vecmat(softmax(fits - np.log(spreads).sum(axis=1) + np.log(chances)), means)
    return 1 + change[:, 0], change[:, 1:]


def _mode(
    logs: Floats, labels: Integers, counts: Floats, precisions: Floats
) -> tuple[Floats, Floats, Floats]:
    """The mode of (power - 1, biases) by Newton's method, and the `_derivatives` there."""
    samples, unknowns = len(logs), len(precisions)
    seen = (labels[:, None] == np.arange(unknowns - 1)[:, None]) * counts[:, None]
    point, step, gradient = np.zeros((3, samples, unknowns))
    curvature, best = np.zeros((samples, unknowns, unknowns)), np.full(samples, -np.inf)
    going = np.ones(samples, bool)
    for _ in range(_NEWTON_STEPS):
        trial = point + step
        shares = calibrated(logs, 1 + trial[:, 0], trial[:, 1:])
        observed = np.take_along_axis(shares, labels[:, None], axis=1)[:, 0]
        value = np.vecdot(counts, np.log(observed + 1e-300)) - np.vecdot(trial**2, precisions) / 2
        rose = going & (value >= best)
        slope, bend = _derivatives(logs, shares, seen, counts)
        point[rose], best[rose] = trial[rose], value[rose]
        gradient[rose], curvature[rose] = slope[rose], bend[rose]
        side = (gradient - precisions * point)[..., None]
        whole = np.linalg.solve(curvature + np.diag(precisions), side)[..., 0]
        step = np.where(rose[:, None], whole, step / 2)
        going &= ~rose | (np.abs(step).max(axis=1) >= 0.01)
        if not going.any():
            break
    return point, gradient, curvature


def _derivatives(
    logs: Floats, shares: Floats, seen: Floats, counts: Floats
) -> tuple[Floats, Floats]:
    """The log likelihood's gradient, and minus its Hessian."""
    samples, classes = logs.shape[:2]
    expected, apart = shares * counts[:, None], logs - (shares * logs).sum(axis=1, keepdims=True)
    surprise, tilted = seen - expected, expected * apart
    gradient = np.column_stack([np.vecdot(surprise, logs).sum(axis=1), surprise.sum(axis=2)])
    curvature = np.empty((samples, classes + 1, classes + 1))
    curvature[:, 0, 0] = np.vecdot(tilted, apart).sum(axis=1)
    curvature[:, 0, 1:] = curvature[:, 1:, 0] = tilted.sum(axis=2)
    curvature[:, 1:, 1:] = np.eye(classes) * expected.sum(axis=2)[:, None] - expected @ shares.mT
    return gradient, curvature
