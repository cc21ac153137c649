"""A batch of samples, each with a first mixture around which its blend is sought."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from aggbench.arrays import Booleans, Floats
from aggbench.numerics.threads import each
from aggbench.numerics.weighting import softmax

_BLOCK_CELLS = 2**16
_SHARPNESS, _GROWTH = 4.5, 0.66
# A pilot whose errors are below this share of the members' spread has no errors but rounding.
_EXACT = 1e-10


class Pilot(NamedTuple):
    """Mixtures p of R samples. A blend is p + sum_j w_j (f_j - p) + s (p - mean p) + b."""

    members: Floats
    """(R, rows, M) or (R, rows, M, C)."""
    target: Floats
    """(R, rows)."""
    shares: Floats
    """(R, rows): the rows' weights over their total."""
    n: Floats
    """(R,): that total."""
    regrets: Floats
    """(R, M): log(Rh_j / least Rh)."""
    weights: Floats
    predictions: Floats
    mean: Floats
    """(R,) or (R, C)."""

    @classmethod
    def of(cls, members: Floats, target: Floats, counts: Floats, risks: Floats) -> "Pilot":
        """Weights in proportion to Rh_j^-k, for positive risks; k grows with n."""
        n, regrets = counts.sum(axis=1), np.log(risks / risks.min(axis=1, keepdims=True))
        weights = softmax(-_SHARPNESS * tuned_size(n)[:, None] ** _GROWTH * regrets)
        shares, predictions = counts / n[:, None], mix(members, weights)
        mean = np.einsum("ri,ri...->r...", shares, predictions)
        return cls(members, target, shares, n, regrets, weights, predictions, mean)

    def select(self, some: Booleans) -> "Pilot":
        """Some of the samples."""
        return self if some.all() else Pilot(*(field[some] for field in self))

    def average(self, values: Floats) -> Floats:
        """The means (R, 1) of values (R, rows)."""
        return np.asarray(np.vecdot(self.shares, values)[:, None])

    def disagreement(self) -> Floats:
        """sum_j pilot_j (f_j - p)^2 on each row, for members with no class axis."""

        def block(some: slice) -> Floats:
            apart = self.members[:, some] - self.predictions[:, some, None]
            return mix(np.square(apart, out=apart), self.weights)

        return np.concatenate(_by_block(block, self.members), axis=1)

    def errs(self, misses: Floats, disagreement: Floats) -> Booleans:
        """In which samples the pilot's misses are more than rounding."""
        return (self.average(misses**2) > _EXACT**2 * self.average(disagreement))[:, 0]

    def moments(self, trust: Floats, response: Floats) -> Floats:
        """The weighted mean products of f_1 - p .. f_M - p, p - mean p, 1 and response - p.

        Both arguments are shaped as the pilot's predictions. Taking p off first keeps a large
        offset or a strong signal from eating the digits.
        """
        samples, size = self.weights.shape
        roots = np.sqrt(trust / trust.sum(axis=tuple(range(1, trust.ndim)), keepdims=True))
        members = np.moveaxis(self.members, 2, -1)

        def block(some: slice) -> Floats:
            pilot = self.predictions[:, some]
            columns = np.empty((*pilot.shape, size + 3))
            np.subtract(members[:, some], pilot[..., None], out=columns[..., :size])
            columns[..., size] = pilot - self.mean[:, None]
            columns[..., size + 1] = 1.0
            columns[..., size + 2] = response[:, some] - pilot
            columns *= roots[:, some, ..., None]
            flat = columns.reshape(samples, -1, size + 3)
            return flat.mT @ flat

        return reduce(np.add, _by_block(block, self.members))


def tuned_size(n: Floats) -> Floats:
    """n / 300, held to the range around the sample sizes that the constants were tuned at."""
    return np.asarray(n.clip(30.0, 3000.0) / 300)


def mix(members: Floats, weights: Floats) -> Floats:
    """sum_j w_j f_j, for each sample's own weights (R, M)."""
    if members.ndim == 3:
        return (members @ weights[..., None])[..., 0]
    return (weights[:, None, None] @ members)[:, :, 0]


def _by_block(function: Callable[[slice], Floats], members: Floats) -> list[Floats]:
    rows, size = members.shape[1:3]
    step = max(_BLOCK_CELLS, 1024 * size) // members[0, 0].size + 1
    blocks = -(-rows // step)
    return each(lambda k: function(slice(k * step, (k + 1) * step)), blocks, work=4 * members.size)
