"""The loss of one forecast, from the form that a loss declares, or else from its own methods.

Each function takes a forecast (C,) and its row's facts, fills `slopes`, and gives the value.
"""

import math
from collections.abc import Callable

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.loss import Loss
from aggbench.numerics.weighting import MAJORITY, TIE_TOLERANCE

Price = Callable[[Floats, Floats, Floats], float]


def declared_price(loss: Loss, target: Floats) -> tuple[Price, Floats] | None:
    """A function that Numba can compile, and the facts (n, k) of the rows.

    The first fact is the forecast at which the slope changes sign.
    """
    if loss.quadratic or loss.logarithmic or loss.plurality:
        price = _quadratic if loss.quadratic else _logarithmic if loss.logarithmic else _plurality
        return price, target[:, None]
    if (kink := loss.kink(target)) is None:
        return None
    at_knot = loss.gradient(kink.knot[:, None], target[:, None])[:, 0] if loss.convex else kink.left
    rounding = np.full(len(target), kink.rounding)
    return _kinked, np.column_stack([kink.knot, kink.left, kink.right, at_knot, rounding])


def own_price(loss: Loss, class_axis: bool, gradient: bool) -> Price:
    """The slopes, or else the value, from the loss's methods. The one fact is the outcome."""

    def price(forecast: Floats, facts: Floats, slopes: Floats) -> float:
        arrays = np.array(forecast, ndmin=3 if class_axis else 2), facts[None]
        if not gradient:
            return float(loss.values(*arrays)[0, 0])
        slopes[:] = loss.gradient(*arrays).ravel()
        return math.nan

    return price


def _quadratic(forecast: Floats, facts: Floats, slopes: Floats) -> float:
    value = 0.0
    for c in range(len(forecast)):
        error = forecast[c] - (facts[0] if len(forecast) == 1 else 1.0 * (c == facts[0]))
        slopes[c] = 2 * error
        value += error**2
    return value


def _logarithmic(forecast: Floats, facts: Floats, slopes: Floats) -> float:
    if len(forecast) == 1:
        signed = min(forecast[0], 1.0) - (1 - facts[0])
        slopes[0] = -1 / signed
        return -math.log(abs(signed))
    observed = int(facts[0])
    for c in range(len(forecast)):
        slopes[c] = -1 / forecast[c] if c == observed else 0.0
    return -math.log(forecast[observed])


def _plurality(forecast: Floats, facts: Floats, slopes: Floats) -> float:
    if len(forecast) == 1:
        return 1.0 if (forecast[0] > MAJORITY) != (facts[0] == 1) else 0.0
    largest, winner = 0.0, 0
    for share in forecast:
        largest = max(largest, share)
    while forecast[winner] < largest * (1 - TIE_TOLERANCE):
        winner += 1
    return 1.0 if winner != facts[0] else 0.0


def _kinked(forecast: Floats, facts: Floats, slopes: Floats) -> float:
    error, left, right, rounding = forecast[0] - facts[0], facts[1], facts[2], facts[4]
    if rounding > 0:
        slope = min(max(error / rounding, left), right)
    else:
        slope = right if error > 0 else left if error < 0 else facts[3]
    slopes[0] = slope
    return float(slope * error - rounding * slope**2 / 2)
