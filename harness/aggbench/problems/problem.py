"""A finite weighted population with a dictionary and a loss."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from aggbench.arrays import Floats, Interval, read_only
from aggbench.contracts.loss import Loss
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError
from aggbench.evaluation.scoring import Scorer
from aggbench.problems.encoding import encode
from aggbench.problems.settings import declared_setting, table_setting
from aggbench.solvers.mixture import best_mixtures

# Past this many members the best mixture is sought only where it is the reference.
_MOST_MEMBERS_FOR_HULL = 2000


@dataclass(frozen=True)
class Reference:
    """The risk that the approximation gap is measured from, and what it is."""

    name: str
    risk: float


@dataclass(eq=False)
class Problem:
    """Rows with probabilities, so that every risk is computed and none is estimated."""

    name: str
    seed_key: str
    """Names the problem's random streams. A table's file name is no part of it."""
    table: PredictionTable
    rows: Rows
    value_range: Interval | None = None
    known_reference: Reference | None = None
    family: str = ""
    """The name of the study entry that this problem is a variant of."""
    swept: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that tell it from the rest of its family."""

    @property
    def loss(self) -> Loss:
        """The loss of every risk here."""
        return self.rows.loss

    @property
    def weights(self) -> Floats:
        """(K,): the rows' weights, in the scale that they were given in."""
        return np.ones(len(self.rows)) if self.table.weights is None else self.table.weights

    @cached_property
    def probabilities(self) -> Floats:
        """(K,), all positive, with sum 1."""
        return read_only(self.weights / self.weights.sum())

    @cached_property
    def scorer(self) -> Scorer:
        """Computes population risks."""
        return Scorer(self.rows, self.weights, self.setting(len(self.rows)))

    @property
    def best_member_risk(self) -> float:
        """R_min = min_j R_j."""
        return float(self.scorer.member_risks.min())

    @cached_property
    def best_mixture(self) -> tuple[Floats, float] | None:
        """The weights and risk of the best mixture; under a non-convex loss, of the best found."""
        costly = not self.loss.convex or len(self.table.members) > _MOST_MEMBERS_FOR_HULL
        if costly and self.known_reference is not None:
            return None
        weights = best_mixtures(self.scorer.population).weights[0]
        risk = float(self.scorer.mixture_risks(weights[None])[0])
        return weights, min(risk, self.best_member_risk)

    @property
    def reference(self) -> Reference:
        """The user's reference risk, else the Bayes risk, else the best mixture's."""
        if (known := self.known_reference) is None:
            assert self.best_mixture is not None
            name = "best_convex_mixture" if self.loss.convex else "best_mixture_found"
            return Reference(name, self.best_mixture[1])
        return Reference(known.name, min(known.risk, self.best_member_risk))

    def check_reference(self) -> None:
        """Refuse a reference class that cannot contain the dictionary."""
        known = self.known_reference
        if known is not None and known.risk > self.best_member_risk * (1 + 1e-9) + 1e-300:
            raise InputError(
                f"the reference risk {known.risk:g} is above the best member's risk "
                f"{self.best_member_risk:g}; the reference class must contain the dictionary"
            )

    def setting(self, n: int) -> Setting:
        """What is known of new rows: only the ranges that were declared."""
        return declared_setting(self.table, self.rows, self.value_range, n)

    def table_setting(self, n: int) -> Setting:
        """The setting of n of the table's own rows, which need not be independent."""
        return table_setting(self.table, self.rows, self.value_range, n)

    @cached_property
    def test(self) -> "Problem | None":
        """The table's test rows, as a population of their own under the same loss."""
        if self.table.test is None:
            return None
        table, rows = encode(self.table.test, self.loss)
        if table.classes != self.table.classes:
            raise InputError(
                f"the classes are {table.classes}, but those of the training table are "
                f"{self.table.classes}; code them alike"
            )
        return replace(self, table=table, rows=Rows(rows.predictions, rows.target, self.loss))


def relative_weights(weights: Floats) -> Floats:
    """A table's weights with mean 1, so that their scale does not pass for a sample size."""
    scaled = weights / weights.max()
    return np.asarray(scaled / scaled.mean())
