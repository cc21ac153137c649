"""Slopes and curvatures of a mixture's risk, from differences of the loss's values."""

from dataclasses import dataclass

import numpy as np

from aggbench.arrays import Booleans, Floats
from aggbench.contracts.fit import combine
from aggbench.contracts.gram import weighted_gram
from aggbench.contracts.rows import Rows
from aggbench.numerics.weighting import weighted_sum
from aggbench.solvers.quadratic import simplex_gaps

# The ends give the secant; with their neighbours, its derivative.
_STENCIL = np.array([-1.0, -15 / 16, 0.0, 15 / 16, 1.0])
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Probe:
    """What the differences say at one mixture."""

    weights: Floats
    objective: float
    gradient: Floats
    slopes: Floats
    """Shaped as the mixture's predictions and times the rows' shares, as is `curvatures`."""
    curvatures: Floats
    slack: float
    """How far the secants must be lowered; infinite where the loss has no finite secant."""
    gap: float
    straight: Booleans
    """The rows on which the secant is the loss itself, in the last class."""


class Secants:
    """Probes one sample. A width is a share of the members' spread around `start` on each row."""

    def __init__(self, rows: Rows, shares: Floats, penalties: Floats, start: Floats) -> None:
        centre = combine(rows.predictions, start[None])
        # Differences from a mixture keep a large offset out of the sums.
        self.arms = rows.predictions - centre
        self._rows, self._penalties, self._centre = rows, penalties, centre[:, 0]
        self._spreads = combine(np.abs(self.arms), start[None]).reshape(len(rows), -1)
        self._extents = np.ptp(self.arms, axis=1).reshape(len(rows), -1)
        # Where every mixture's loss is infinite, the other rows still tell mixtures apart.
        self._shares = np.where(np.isfinite(rows.loss_of(centre)[:, 0]), shares, 0.0)

    def probe(self, weights: Floats, width: float) -> Probe:
        """Differences along each class in turn; a single number counts as one class."""
        mixed = self._centre + combine(self.arms, weights[None])[:, 0]
        points, shares = mixed.reshape(len(mixed), -1), self._shares
        slopes, curvatures, slack = np.empty(points.shape), np.empty(points.shape), 0.0
        for c in range(points.shape[1]):
            used = (self._spreads[:, c] > 0) & (shares > 0)
            reach = np.maximum(width * self._spreads[:, c], 64 * np.spacing(np.abs(points[:, c])))
            with np.errstate(all="ignore"):
                x, f = self._values_around(points, c, reach * used)
                reach = (x[4] - x[0]) / 2
                secant = (f[4] - f[0]) / (2 * reach)
                bend = (f[4] - f[3]) / (x[4] - x[3]) - (f[1] - f[0]) / (x[1] - x[0])
                sag = np.abs(f[0] + secant * (x[2] - x[0]) - f[2])
                straight = ~used | (sag < _ROUNDING * (f[0] + f[4]) + 1e-300)
                if mixed.ndim == 2:
                    # Several classes move at once, and only the error of each slope is bounded.
                    sag *= self._extents[:, c] / reach
                sound = used & np.isfinite(secant + bend + sag)
                slopes[:, c] = np.where(sound, secant * shares, 0.0)
                curvatures[:, c] = np.where(sound & (bend > 0), bend * shares / (2 * reach), 0.0)
            slack += shares[used] @ sag[used] if (sound == used).all() else np.inf

        if mixed.ndim == 1:
            gradient = slopes[:, 0] @ self.arms + self._penalties
        else:
            gradient = np.matvec(self.arms, slopes).sum(axis=0) + self._penalties
        objective = float(weighted_sum(shares, f[2, :, None])[0] + self._penalties @ weights)
        gap = float(simplex_gaps(gradient, weights) + slack)
        shaped = slopes.reshape(mixed.shape), curvatures.reshape(mixed.shape)
        return Probe(weights, objective, gradient, *shaped, slack, gap, straight)

    def crosses(self, probe: Probe, weights: Floats) -> Booleans:
        """The rows on which the loss at `weights` lies above the probe's secant."""
        places = self._centre[:, None] + self.arms @ np.column_stack([probe.weights, weights])
        before, after = self._rows.loss_of(places).T
        with np.errstate(invalid="ignore"):
            rise = self._shares * (after - before - 100 * _ROUNDING * (after + before))
            below = rise <= probe.slopes * (places[:, 1] - places[:, 0])
        return np.asarray((self._shares > 0) & ~below)

    def hessian(self, curvatures: Floats) -> Floats:
        """The M x M matrix of these curvatures. Under a kink few rows have any, and count."""
        parts = (curvatures.reshape(self._spreads.shape) * self._spreads**2).sum(axis=1)
        bent = parts >= 1e-4 * parts.mean()
        return weighted_gram(self.arms[bent] * np.sqrt(curvatures[bent])[:, None])

    def _values_around(self, points: Floats, c: int, reach: Floats) -> tuple[Floats, Floats]:
        """The stencil's places in class c and the losses there, each (5, rows)."""
        around = np.repeat(points[:, None], len(_STENCIL), axis=1)
        for _ in range(12):
            around[:, :, c] = points[:, c, None] + reach[:, None] * _STENCIL
            losses = self._rows.loss_of(around if self.arms.ndim == 3 else around[:, :, 0])
            # Such a row reaches past the edge of the loss's domain.
            if not (outside := (reach > 0) & ~np.isfinite(losses[:, 0] + losses[:, 4])).any():
                break
            reach = np.where(outside, reach / 16, reach)
        return around[:, :, c].T, losses.T
