"""What the certificates on the Gibbs risk share: they are stated for losses in [0, 1]."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts import assumptions
from aggbench.contracts.bound import Assumption, Bound, BoundValue, Evidence
from aggbench.contracts.rows import Rows

NEGLIGIBLE = 1e-13
"""A member of less weight is charged the largest loss, which is valid and saves its limit."""
READS_PER_DRAW = 20
"""Putting one draw in order to bet on it takes as long as reading this many losses."""


class GibbsCertificate(Bound):
    """Holds for all weights at once, so for those of any rule, however it was tuned."""

    kind = "certificate"
    controls = "gibbs_risk"
    assumes: ClassVar[tuple[Assumption, ...]] = (
        assumptions.independent_rows,
        assumptions.simplex_weights,
        assumptions.bounded_loss,
    )

    def evaluate(self, evidence: Evidence) -> BoundValue:
        return rescaled(empirical_gibbs(evidence), self.limit(evidence), *evidence.loss_range)

    @abstractmethod
    def limit(self, evidence: Evidence) -> Floats:
        """The bound for losses rescaled to [0, 1]: (R,)."""


def rescaled(empirical: Floats, limit: Floats, low: float, high: Floats | float) -> BoundValue:
    """A certificate for losses in [0, 1], capped at 1, on the scale of losses in [low, high]."""
    width = high - low
    with np.errstate(invalid="ignore"):  # where no finite range exists
        value = np.where((limit >= 1) | np.isinf(width), high, low + width * limit)
        seen = np.nan_to_num(low + width * empirical)
    return BoundValue(value, {"empirical": seen, "deviation": value - seen})


def unit_risks(evidence: Evidence) -> Floats:
    """The members' mean rescaled losses: (R, M)."""
    low, high = evidence.loss_range
    return evidence.samples.shared(
        "rescaled risks", lambda: ((evidence.samples.risks - low) / (high - low)).clip(0, 1)
    )


def unit_mean_squares(evidence: Evidence) -> Floats:
    """The means of the squares of the members' rescaled losses: (R, M)."""
    low, high = evidence.loss_range
    samples = evidence.samples
    squares = samples.mean(_squared_losses) - 2 * low * samples.risks + low**2
    return (squares / (high - low) ** 2).clip(0, 1)


def averaged(evidence: Evidence, values: Floats) -> Floats:
    """sum_j w_j values_j for values (R, M)."""
    return np.asarray(np.einsum("rm,rm->r", evidence.weights, values))


def empirical_gibbs(evidence: Evidence) -> Floats:
    """r = sum_j w_j Rh_j, rescaled. It is not the empirical risk of the mixture."""
    return averaged(evidence, unit_risks(evidence)).clip(0, 1)


def complexity(evidence: Evidence, constant: float, members: int = 1) -> Floats:
    """(KL + log(constant / delta)) / n; KL counts twice for a draw of two members."""
    return (members * evidence.divergence + math.log(constant / evidence.delta)) / evidence.n


def _squared_losses(rows: Rows) -> Floats:
    return rows.losses**2
