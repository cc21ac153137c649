"""The posterior mean of a blend, under a prior that is revised as the sample is heard."""

import numpy as np

from aggbench.arrays import Floats
from aggbench_plugins.aggregators import _auto_prior as prior
from aggbench_plugins.aggregators._auto_evidence import Evidence
from aggbench_plugins.aggregators._auto_pilot import Pilot

Blends = tuple[Floats, Floats]
"""The weights (R, M) and the intercepts (R,)."""

_ROUNDS = 3
_FEW_ROWS = 20
# An unknown's prior widens once the sample puts it this many standard errors from the prior's mean.
_SURPRISE = 3.0
# No retreat lasts far beyond this squared distance, in standard errors, from the selected mixture.
_DECISIVE = 3000.0
# A further retreat, left out of the fitting, since it is for tables unlike those of the fitting.
_HEDGE, _HEDGE_REACH = 0.2, 1000.0


def blend(pilot: Pilot, evidence: Evidence, *, hedged: bool = True) -> Blends:
    """The posterior blends under the fitted prior."""
    weights, intercepts = posterior_blend(evidence, prior.fitted_constants(), hedged)
    # A handful of rows cannot tell the noise's size, so they move the pilot only part of the way.
    reach = np.minimum(pilot.n / _FEW_ROWS, 1.0)
    return pilot.weights + reach[:, None] * (weights - pilot.weights), reach * intercepts


def posterior_blend(evidence: Evidence, constants: prior.Constants, hedged: bool = False) -> Blends:
    """The posterior means of w and of the intercept, moved toward the selected mixture.

    Each round takes independent normal priors for w, s and b from the network, and finds the
    posterior given sum_j w_j = 1 + s. The network then hears what the sample and the other priors
    say of each unknown.
    """
    xp, (samples, size) = evidence.moments.__array_namespace__(), evidence.pilot.shape
    places, identity = xp.arange(size + 2), xp.eye(size + 2)
    # From here on the pilot's mean squared error is 1, and b is in its units.
    unit, worth = xp.sqrt(evidence.moments[:, -1:, -1]), evidence.worth[:, None]
    scales = xp.where(xp.arange(size + 3) == size + 1, 1.0, 1 / unit)
    moments = evidence.moments * scales[:, None] * scales[..., None]
    gram, cross = moments[:, :-1, :-1], moments[:, :-1, -1]
    tie = (places < size) - identity[size]
    free = xp.where(places < size, 1.0, evidence.affine[:, None])
    # Keeps duplicate members solvable where the data are nearly free of noise.
    steadied = gram * (1 + identity * (1e-10 + 8 * xp.finfo(gram.dtype).eps))

    first = prior.first_impression(constants, evidence, moments)
    state = prior.State(0 * first.members, 0 * first.shared)
    news, noise = xp.zeros((samples, 4, size + 2)), xp.ones((samples, 1))
    # Before the first round only b is heard, as its column needs no other to be judged.
    heard, doubt = identity[-1] * cross[:, -1:], 1 / worth + 1e3 * (1 - identity[-1])
    for _ in range(_ROUNDS):
        state = prior.updated(constants, evidence, first, state, news, noise)
        centres, spreads = prior.normal_prior(constants, evidence, state, gram[:, size, size])
        surplus = xp.maximum((heard - centres) ** 2 - _SURPRISE**2 * doubt, 0.0)
        precisions, rate = 1 / (spreads**2 + surplus * free / 4), worth / noise
        covariance = xp.linalg.inv(steadied * rate[..., None] + identity * precisions[:, None])
        mean, along = xp.matvec(covariance, cross * rate + precisions * centres), covariance @ tie
        step = along / _dot(along, tie)
        mean = mean + step * (1 - _dot(mean, tie))
        covariance = covariance - step[..., None] * along[:, None]
        error = xp.maximum(1 + _dot(mean, xp.matvec(gram, mean) - 2 * cross), 0.0)
        unsure = _dot(gram.reshape(samples, -1), covariance.reshape(samples, -1))
        noise = xp.maximum(error + unsure, 1e-6)
        # With its own prior taken out, each unknown is `heard` with the variance `doubt`.
        variances = xp.maximum(covariance.diagonal(0, 1, 2), 1e-10)
        learnt = xp.maximum(1 - precisions * variances, 1e-3)
        shift, doubt = (mean - centres) / learnt, variances / learnt
        heard, errors = centres + shift, xp.sqrt(doubt)
        news = xp.asinh(xp.stack([heard / errors, shift / errors, 2 * learnt - 1, 4 * mean], 1))

    state = prior.updated(constants, evidence, first, state, news, noise)
    selected, rate = xp.concat([evidence.selected, xp.zeros((samples, 2))], axis=1), worth / noise
    away = mean - selected
    distance = rate * xp.abs(_dot(away, xp.matvec(gram, away))) + 0.05
    gain = rate * _dot(away, cross - xp.matvec(gram, selected)) / xp.sqrt(distance)
    departure = [xp.log(distance) / 2, xp.log(_dot(learnt, free) + 0.1), xp.asinh(gain)]
    kept = 1 - prior.retreat(constants, state, departure) / (1 + distance / _DECISIVE)
    kept = kept * (1 - hedged * _HEDGE / (1 + kept**2 * distance / _HEDGE_REACH))
    mean = selected + kept * away
    intercepts = evidence.offset + mean[:, -1] * unit[:, 0] - mean[:, size] * evidence.centre
    return mean[:, :size], intercepts


def _dot(one: Floats, other: Floats) -> Floats:
    """Each sample's inner product, as a column."""
    products: Floats = one.__array_namespace__().vecdot(one, other)
    return products[:, None]
