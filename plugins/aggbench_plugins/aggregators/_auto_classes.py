"""`auto` for probabilities and votes: a blend, and then its calibration."""

from collections.abc import Mapping

import numpy as np

from aggbench.arrays import Floats
from aggbench_plugins.aggregators._auto_calibration import calibrated, calibration
from aggbench_plugins.aggregators._auto_evidence import Evidence
from aggbench_plugins.aggregators._auto_pilot import Pilot, mix
from aggbench_plugins.aggregators._auto_posterior import blend

# Added to a probability before it is taken for a variance.
_LOG_CUSHION, _CUSHION = 0.01, 0.08
# The cushion understates a row's information, and this makes up for it.
_WORTH = 1.7
# Negative weights can take a probability down to this share of what the positive ones give.
_FLOOR = 0.5
# The uniform forecast joins the blend with the weight of this many rows.
_SMOOTHING = 0.3


def brier_risks(members: Floats, target: Floats, counts: Floats) -> Floats:
    """Each member's mean Brier score (R, M), which is finite where its log loss is not."""
    if members.ndim == 3:
        scores = 2 * (members - target[..., None]) ** 2
    else:
        samples, rows = np.arange(len(target))[:, None], np.arange(target.shape[1])
        observed = members[samples, rows, :, target.astype(np.intp)]
        scores = np.einsum("rimc,rimc->rim", members, members) - 2 * observed + 1
    return np.asarray(np.maximum(np.vecmat(counts, scores) / counts.sum(axis=1)[:, None], 1e-12))


def class_evidence(pilot: Pilot, logarithmic: bool) -> Evidence:
    """One step of Fisher scoring from the pilot, for weights that sum to 1."""
    cushion = _LOG_CUSHION if logarithmic else _CUSHION
    trust = pilot.shares[:, None] * (1 + 2 * cushion) / (_by_class(pilot.predictions) + cushion)
    if pilot.members.ndim == 3:
        moments = pilot.moments(trust.sum(axis=1), pilot.target)
    else:
        moments = pilot.moments(trust.mT, np.eye(trust.shape[1])[pilot.target.astype(np.intp)])
    moments[:, -1, -1] = noise = np.maximum(moments[:, -1, -1], 1e-12)
    worth = _WORTH * pilot.n * noise * trust.sum(axis=(1, 2))
    return Evidence.of(pilot, moments, worth, affine=False)


def calibrated_blend(pilot: Pilot, logarithmic: bool) -> tuple[Floats, dict[str, Floats]]:
    """The posterior weights, and the details of their blend's calibration."""
    weights = blend(pilot, class_evidence(pilot, logarithmic))[0]
    weights /= weights.sum(axis=1, keepdims=True)
    smoothing, counts = _SMOOTHING / (pilot.n + 1), pilot.shares * pilot.n[:, None]
    logs = _log_blend(pilot.members, weights, smoothing)
    power, biases = calibration(logs, pilot.target.astype(np.intp), counts)
    return weights, {"smoothing": smoothing, "power": power, "biases": biases}


def uncalibrated(members: Floats) -> dict[str, Floats]:
    """The details that leave each sample's mixture as it is."""
    samples, classes = len(members), 2 if members.ndim == 3 else members.shape[3]
    biases = np.zeros((samples, classes))
    return {"smoothing": np.zeros(samples), "power": np.ones(samples), "biases": biases}


def probabilities(
    members: Floats, weights: Floats, details: Mapping[str, float | Floats]
) -> Floats:
    """One fit's forecasts, shaped as one member's predictions."""
    smoothing, power, biases = (np.array([details[k]]) for k in ("smoothing", "power", "biases"))
    if not smoothing.any():
        return np.asarray(mix(members[None], weights[None])[0])
    (shares,) = calibrated(_log_blend(members[None], weights[None], smoothing), power, biases)
    # However sharp the calibration, rounding must not make a forecast certain.
    shares = shares * (1 - 1e-12 * len(shares)) + 1e-12
    return np.asarray(shares[1] if members.ndim == 2 else shares.T)


def _by_class(predictions: Floats) -> Floats:
    """(R, C, rows), so that sums over the classes run along whole rows of memory."""
    if predictions.ndim == 2:
        return np.stack([1 - predictions, predictions], axis=1)
    return np.ascontiguousarray(predictions.mT)


def _log_blend(members: Floats, weights: Floats, smoothing: Floats) -> Floats:
    positive = np.maximum(weights, 0.0)
    floor = _FLOOR * _by_class(mix(members, positive / positive.sum(axis=1, keepdims=True)))
    held = np.maximum(_by_class(mix(members, weights)), floor)
    return np.asarray(np.log(np.maximum(held, 0.0) + smoothing[:, None, None] / held.shape[1]))
