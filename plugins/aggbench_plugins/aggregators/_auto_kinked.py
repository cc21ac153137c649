"""`auto` under a loss of two straight arms, such as the absolute one."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.loss import Kink, Loss
from aggbench_plugins.aggregators._auto_evidence import Evidence
from aggbench_plugins.aggregators._auto_pilot import Pilot, mix, tuned_size
from aggbench_plugins.aggregators._auto_posterior import Blends, blend

_ROUNDS = 3
_BAND = 0.5
# The pilot is shifted once its mean slope is this many standard errors from 0.
_EVIDENT = 3.0
_HALVINGS = 30


def kinked_blend(pilot: Pilot, loss: Loss) -> Blends:
    """The posterior blends, by reweighted least squares.

    Each round replaces the loss by a parabola with its slope at the current blend, and with a
    curvature that falls as 1 / distance from the knot.
    """
    flat = loss.kink(pilot.target.ravel())
    assert flat is not None
    knot, left, right = (a.reshape(pilot.target.shape) for a in (flat.knot, flat.left, flat.right))
    kink, average, n = Kink(knot, left, right, flat.rounding), pilot.average, pilot.n[:, None]
    weights, intercepts = pilot.weights.copy(), np.zeros(len(n))
    misses = pilot.predictions - knot
    some = pilot.errs(misses, pilot.disagreement())
    first = np.where(some[:, None], _typical(pilot, np.abs(misses)), 1.0)
    shift = _shift(pilot, kink, misses, first) * some[:, None]
    knot, misses = knot - shift, misses + shift
    for _ in range(_ROUNDS):
        distances = np.abs(misses)
        # On few rows a blend's own errors shrink by overfitting, so the pilot's keep them up.
        scale = np.maximum(_typical(pilot, distances), first * 20 / (20 + n))
        slopes = np.clip(misses / _rounding(pilot, kink, scale), left, right)
        curvatures = 1 / np.maximum((distances + _BAND * scale) * 2 / (right - left), kink.rounding)
        scatter = average(slopes**2)
        if not (some := some & (scatter[:, 0] > 0)).any():
            break
        response, part = knot + misses - slopes / curvatures, pilot.select(some)
        worth = (n * average(slopes**2 / curvatures) * average(curvatures))[some] / scatter[some]
        moments = part.moments(part.shares * curvatures[some], response[some])
        evidence = Evidence.of(part, moments, worth[:, 0], affine=True)
        # A hedge toward a mixture would keep a quantile from reaching its level.
        weights[some], intercepts[some] = blend(part, evidence, hedged=False)
        misses = mix(pilot.members, weights) + intercepts[:, None] - knot
    return weights, intercepts + shift[:, 0]


def _shift(pilot: Pilot, kink: Kink, misses: Floats, scale: Floats) -> Floats:
    """The constant (R, 1) that best mends the pilot, times max(0, 1 - (_EVIDENT / z)^2).

    The prior expects members near the right level, but a mean is far from a high quantile.
    """
    rounding, n = _rounding(pilot, kink, scale), pilot.n[:, None]

    def slopes(shift: Floats | float) -> Floats:
        return np.asarray(np.clip((misses + shift) / rounding, kink.left, kink.right))

    mean, square = pilot.average(slopes(0.0)), pilot.average(slopes(0.0) ** 2)
    surprise = np.maximum(n * mean**2, 1e-300)
    if not (share := 1 - np.minimum(_EVIDENT**2 * square, surprise) / surprise).any():
        return np.asarray(share)
    # A faint pull toward 0 settles the answer where the loss is flat.
    pull = 0.01 * np.sqrt(square) / (n * scale)
    # Halving on this scale finds a small shift as precisely as a huge one.
    step = np.asinh(np.abs(misses).max(axis=1, keepdims=True) / scale) / 2
    place = np.zeros(n.shape)
    for _ in range(_HALVINGS):
        shift = scale * np.sinh(place)
        place -= step * np.sign(pilot.average(slopes(shift)) + pull * shift)
        step /= 2
    return np.asarray(share * scale * np.sinh(place))


def _rounding(pilot: Pilot, kink: Kink, scale: Floats) -> Floats:
    """The kink is rounded off over a share of the errors' scale, which falls as n grows."""
    reach = _BAND * scale / np.sqrt(30 * tuned_size(pilot.n[:, None]))
    return np.asarray(np.maximum(kink.rounding, reach * 2 / (kink.right - kink.left)))


def _typical(pilot: Pilot, distances: Floats) -> Floats:
    """The mean distance if the errors are normal, but far less if a few rows hold most of it.

    A band as wide as that mean would then cover nearly all rows, and give least squares.
    """
    power_mean = 1.3 * pilot.average(np.sqrt(np.sqrt(distances))) ** 4
    return np.asarray(np.maximum(power_mean, 1e-3 * pilot.average(distances)))
