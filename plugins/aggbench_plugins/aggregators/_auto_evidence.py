"""What samples say about their blends, each as one weighted least-squares problem."""

from typing import NamedTuple

import numpy as np

from aggbench.arrays import Floats
from aggbench.solvers.quadratic import minimise_on_plane
from aggbench_plugins.aggregators._auto_pilot import Pilot, tuned_size


class Evidence(NamedTuple):
    """The log likelihood of (w, s, b) is -worth / (2 noise) times their mean squared error.

    The first axis of each field is the sample's.
    """

    moments: Floats
    """From `Pilot.moments`."""
    worth: Floats
    """How many independent, equally noisy rows the sample is worth."""
    size: Floats
    """From `tuned_size`."""
    regrets: Floats
    pilot: Floats
    """The pilot's weights."""
    selected: Floats
    """The mixture that fits the sample, with no shrinkage."""
    affine: Floats
    """1 where s and b may differ from 0, else 0."""
    centre: Floats
    """The pilot's mean, where they may."""
    offset: Floats
    """A part of b that has been taken off the response already."""

    @classmethod
    def of(
        cls,
        pilot: Pilot,
        moments: Floats,
        worth: Floats,
        *,
        affine: bool,
        selected: Floats | None = None,
    ) -> "Evidence":
        """Unless it is given, the selected mixture is the best one by the moments."""
        moments[moments[:, -1, -1] == 0, -1, -1] = 1e-12
        if selected is None:
            selected = _best_mixture(moments)
        zeros, mixtures = np.zeros(len(worth)), (pilot.regrets, pilot.weights, selected)
        centre, offset = (pilot.mean, _take_offset(moments, selected)) if affine else (zeros, zeros)
        return cls(moments, worth, tuned_size(pilot.n), *mixtures, zeros + affine, centre, offset)


def residual_products(moments: Floats) -> Floats:
    """The mean products of the members' errors, over the pilot's mean squared error: (R, M, M)."""
    crosses = moments[:, :-3, -1:]
    return np.asarray((moments[:, :-3, :-3] - crosses - crosses.mT) / moments[:, -1:, -1:] + 1)


def _take_offset(moments: Floats, selected: Floats) -> Floats:
    """Take the mixture's mean error off the response, if it is large enough to drown out the rest.

    None of it is taken below one standard deviation of the errors, and all of it above two.
    """
    errors = moments[:, -1] - np.vecmat(selected, moments[:, :-3])
    mean, square = errors[:, -2], errors[:, -1] - np.vecdot(errors[:, :-3], selected)
    spread = np.sqrt(np.maximum(square - mean**2, 1e-12 * mean**2))
    offset = mean * (np.abs(mean) / np.where(spread, spread, 1.0) - 1).clip(0, 1)
    least = 1e-12 * moments[:, -1, -1]
    moments[:, -1] -= offset[:, None] * moments[:, -2]
    moments[:, :, -1] -= offset[:, None] * moments[:, :, -2]
    moments[:, -1, -1] = np.maximum(moments[:, -1, -1], least)
    return np.asarray(offset)


def _best_mixture(moments: Floats) -> Floats:
    ones = np.ones((len(moments), moments.shape[1] - 3))
    # The ridge shares weight among tied members, so that their order does not matter.
    products = residual_products(moments) + 1e-3 * np.eye(ones.shape[-1])
    return minimise_on_plane(products, 0 * ones, ones)
