"""Weights that fall exponentially in risk, which several rules form."""

import numpy as np

from aggbench.arrays import Floats, read_only
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.numerics.weighting import softmax
from aggbench_plugins.aggregators._risks import comparable_risks

# Stands in for a weight that is positive but too small for a float.
_SMALLEST_WEIGHT = 1e-300


def gibbs_weights(samples: Samples, eta: Floats, prior: Floats) -> Floats:
    """prior_j exp(-eta n Rh_j), normalised, for one eta per sample: (R, M)."""
    risks, rates = comparable_risks(samples), eta * samples.sizes
    # The mixture and the random draw have the same weights.
    return samples.shared(
        (gibbs_weights, eta.tobytes(), prior.tobytes()),
        lambda: read_only(tilted(risks, rates, prior, samples.setting)),
    )


def tilted(risks: Floats, rates: Floats, prior: Floats, setting: Setting) -> Floats:
    """prior_j exp(-rate risk_j), normalised, for risks (..., M) and positive rates (...)."""
    exponents = (risks.min(axis=-1, keepdims=True) - risks) * rates[..., None]
    exponents += np.log(prior)
    weights = softmax(exponents)
    if setting.loss_range is None and setting.loss.predicts == "probability":
        # Rounded to 0, a weight could turn a mixture's finite loss into an infinite one.
        weights[(weights < _SMALLEST_WEIGHT) & np.isfinite(risks)] = _SMALLEST_WEIGHT
    return weights
