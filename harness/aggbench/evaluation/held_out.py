"""Fitting a rule on part of each sample, and taking its losses on the rest."""

from functools import cached_property

import numpy as np

from aggbench.arrays import Booleans, Floats, Integers
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Claim, Evidence
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.errors import PLUGIN_FAULTS, InputError, NotApplicable, describe
from aggbench.evaluation.predicting import blocks_of, losses_at, losses_on_all
from aggbench.evaluation.training import train

# Fitting a rule costs about as much as reading each loss of its sample this many times.
_READS_PER_FIT = 2
# A matrix product passes over this many predictions in the time of one such reading.
_ROWS_PER_READ = 16


class Refit:
    """The fits of a batch without its last `size` draws. It is the contract's `HeldOut`."""

    def __init__(self, evidence: Evidence, size: int) -> None:
        self.size, self._afford = size, evidence.afford
        self.claim, self.fits, self._held = evidence.claim, evidence.fits, evidence.samples
        samples, aggregator = evidence.samples, evidence.claim.aggregator
        if (first := evidence.n - size) > 0:
            rows = first if aggregator.depends_on != "counts" else samples.draws.index.shape[1]
            evidence.afford(_READS_PER_FIT * min(rows, first) * samples.setting.size)
            training, self._held = samples.shared(("split", first), lambda: samples.split(first))
            self.claim = Claim(aggregator, training.setting)
            self.fits = fits_for_a_bound(aggregator, training)

    @cached_property
    def range(self) -> tuple[float, Floats]:
        """Where no range is known for this kind of predictor, its own on the population."""
        count, population = len(self._held), self._held.draws.rows
        if stays_in_range(self.claim):
            assert self.claim.setting.loss_range is not None
            low, high = self.claim.setting.loss_range
            return low, np.full(count, high)
        self._afford(len(population) * self.claim.setting.size / _ROWS_PER_READ)
        largest = np.concatenate(
            [
                losses_on_all(self.claim, self.fits, population, some).max(axis=1)
                for some in blocks_of(count, len(population))
            ]
        )
        return 0.0, np.where(largest > 0, largest, 1.0)

    @cached_property
    def mean(self) -> Floats:
        """The mean of each sample's rescaled losses."""
        return np.asarray((self._tallied * self._held.draws.weights).sum(axis=1) / self.size)

    @cached_property
    def mean_square(self) -> Floats:
        """The mean of their squares."""
        return np.asarray((self._tallied**2 * self._held.draws.weights).sum(axis=1) / self.size)

    @property
    def zero_or_one(self) -> Booleans:
        """A draw among several members is scored by its expected loss, which lies between."""
        sure = np.full(len(self._held), self.claim.setting.loss.zero_or_one)
        if self.claim.output == "draw" and self.fits.weights is not None:
            sure &= np.count_nonzero(self.fits.weights, axis=1) == 1
        return sure

    def in_order(self) -> Floats:
        """The rescaled losses in the order drawn."""
        draws = self._held.in_random_order
        return self._tallied if draws is self._held.draws.index else self._rescaled(draws)

    @cached_property
    def _tallied(self) -> Floats:
        return self._rescaled(self._held.draws.index)

    def _rescaled(self, index: Integers) -> Floats:
        low, high = self.range
        losses = losses_at(self.claim, self.fits, self._held.draws.rows, index)
        # An infinite range makes the bound infinite, whatever stands here.
        return np.nan_to_num((np.minimum(losses, 1e308) - low) / (high[:, None] - low)).clip(0, 1)


def fits_for_a_bound(aggregator: Aggregator, samples: Samples) -> Fits:
    """Fits that only a bound asks for. A fault of the rule is then none of the bound's."""
    try:
        aggregator.check(samples.setting)
        return train(aggregator, samples).whole
    except PLUGIN_FAULTS as fault:
        cause = fault if isinstance(fault, InputError) else describe(fault)
        rows = samples.setting.n
        raise NotApplicable(
            f"{aggregator.name} cannot be fitted on {rows} rows: {cause}"
        ) from fault


def stays_in_range(claim: Claim) -> bool:
    """Whether the range known for the members' losses also holds the rule's own."""
    setting, loss = claim.setting, claim.setting.loss
    between = "between the members" in claim.aggregator.traits and not setting.class_axis
    if setting.loss_range is None:
        return False
    if claim.output == "draw" or loss.zero_or_one:
        return True
    if claim.output == "mixture" or between:
        return loss.convex or setting.loss_range == loss.range(
            setting.value_range, setting.class_axis
        )
    # Predictions of a custom rule are checked to be probabilities, where the loss needs that.
    checked = claim.output == "custom" and loss.predicts == "probability"
    return checked and setting.loss_range == loss.range((0.0, 1.0), setting.class_axis)
