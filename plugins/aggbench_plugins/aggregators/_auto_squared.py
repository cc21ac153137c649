"""`auto` under squared loss."""

import numpy as np

from aggbench.arrays import Floats
from aggbench_plugins.aggregators._auto_evidence import Evidence
from aggbench_plugins.aggregators._auto_pilot import Pilot
from aggbench_plugins.aggregators._auto_posterior import Blends, blend

# Each pair is a value at n = 300 and the power of n / 300 that it is multiplied by. They were
# fitted from n = 100 up, and keep that size's values below it.
_DISAGREEMENT_POWER = (0.33, -1.48)
_LEVEL_POWER = (0.69, -0.29)
_OUTLIER = (34.9, 1.12)
_DISAGREEMENT_SCALE = 0.119


def squared_blend(pilot: Pilot, selected: Floats) -> Blends:
    """The posterior blends under squared loss."""
    weights, intercepts = pilot.weights.copy(), np.zeros(len(selected))
    disagreement = pilot.disagreement()
    if (some := pilot.errs(pilot.predictions - pilot.target, disagreement)).any():
        pilot = pilot.select(some)
        evidence = squared_evidence(pilot, disagreement[some], selected[some])
        weights[some], intercepts[some] = blend(pilot, evidence)
    return weights, intercepts


def squared_evidence(pilot: Pilot, disagreement: Floats, selected: Floats) -> Evidence:
    """Least squares with less weight on noisy rows and on outliers.

    A row's variance is taken to grow with the members' disagreement on it, and with the pilot's
    level as far as the errors do. All of this fades as n grows, so the limit is least squares.
    """
    average, errors = pilot.average, np.abs(pilot.predictions - pilot.target)
    squares, size = errors**2, np.maximum(pilot.n[:, None], 100.0) / 300
    floor, levels = 1e-9 * average(squares), pilot.predictions - pilot.mean[:, None]
    levels /= np.sqrt(average(levels**2) + floor)
    trend = average(errors * levels) / average(errors)
    disagreement = disagreement * (_DISAGREEMENT_SCALE / (average(disagreement) + floor))
    trust = np.exp(
        -_at(_DISAGREEMENT_POWER, size) * np.log1p(disagreement)
        - _at(_LEVEL_POWER, size) * trend * 2 * np.tanh(levels / 2)
    )
    surprises = trust * squares
    trust /= 1 + surprises / (average(surprises) * _at(_OUTLIER, size))
    moments = pilot.moments(pilot.shares * trust, pilot.target)
    return Evidence.of(pilot, moments, pilot.n, affine=True, selected=selected)


def _at(law: tuple[float, float], size: Floats) -> Floats:
    return np.asarray(law[0] * size ** law[1])
