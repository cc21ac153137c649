"""The compiled search along the segments from one member to each other."""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.numerics.jit import kernel, leaf
from aggbench.numerics.weighting import TIE_TOLERANCE
from aggbench.solvers.forms import Form
from aggbench.solvers.held import Held, hold, risk, risk_slope


@kernel
def search_segments(
    form: Form,
    index: Integers,
    weights: Floats,
    centres: Integers,
    columns: Floats,
    shares: Floats,
    risks: Floats,
) -> None:
    """Each segment's best t and risk. One that cannot win is left as soon as that is proved."""
    for r in range(len(index)):
        held = hold(form, index[r], weights[r], columns)
        centre = columns[centres[r]]
        at_centre = record = risk(held, centre, 1.0, centre, 0.0)
        for j in range(len(columns)):
            shares[r, j], risks[r, j] = _search(held, centre, columns[j], at_centre, record)
            record = min(record, risks[r, j])


@leaf
def _search(
    held: Held, centre: Floats, other: Floats, at_centre: float, record: float
) -> tuple[float, float]:
    """Narrow a bracket, by turns where its tangents cross (exact at a kink) and by secants."""
    low, at_low, slope_low = 0.0, at_centre, risk_slope(held, centre, other, 0.0)
    high, at_high, slope_high = 1.0, np.inf, np.inf
    best, least, t = 0.0, at_centre, 0.5
    for turn in range(200 if slope_low < 0 else 0):
        value, slope = risk(held, centre, 1 - t, other, t), risk_slope(held, centre, other, t)
        if value == np.inf:
            break
        if value < least:
            best, least = t, value
        if slope < 0:
            low, at_low, slope_low = t, value, slope
        else:
            high, at_high, slope_high = t, value, slope
        width, t = high - low, (low + high) / 2
        floor = value - abs(slope) * width
        if at_low < np.inf and at_high < np.inf and slope_low > -np.inf:
            rise = slope_high - slope_low
            crossing = (at_low - at_high + slope_high * width) / rise
            floor = at_low + slope_low * crossing
            guess = low + (crossing if turn % 2 else -slope_low * width / rise)
            t = guess if low < guess < high else t
        if floor > record * (1 + 10 * TIE_TOLERANCE) or least - floor <= 1e-15 * least:
            break
    return best, least
