"""Fitting a rule to samples. Every protocol, and `aggbench.fit`, comes through here."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from aggbench import limits
from aggbench.arrays import Integers
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fit, Fits, Predictor
from aggbench.contracts.samples import Sample, Samples
from aggbench.contracts.setting import Setting
from aggbench.errors import PLUGIN_FAULTS, NotApplicable

_SIMPLEX_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Trained:
    """The outcome of fitting a batch, in which single samples may have failed."""

    fits: Fits
    """The fits of the samples in `succeeded`."""
    succeeded: Integers
    """Positions in the batch."""
    faults: dict[int, BaseException]
    """What was raised, by position in the batch."""

    @property
    def whole(self) -> Fits:
        """The fits of all the samples. Whatever the rule raised on one of them is raised."""
        for fault in self.faults.values():
            raise fault
        return self.fits


def train(aggregator: Aggregator, samples: Samples) -> Trained:
    """Fit every sample. A fault costs only its own sample; `NotApplicable` is passed on."""
    try:
        if (fits := aggregator.fit_batch(samples)) is not None:
            _check(aggregator, fits, samples.setting, len(samples))
            return Trained(fits, np.arange(len(samples)), {})
        batched = False
    except NotApplicable:
        raise
    except PLUGIN_FAULTS as fault:
        if len(samples) == 1:
            return Trained(Fits(), np.arange(0), {0: fault})
        batched = True

    fitted: dict[int, Fit] = {}
    faults: dict[int, BaseException] = {}
    for r in range(len(samples)):
        try:
            if batched:
                fitted[r] = train_one(aggregator, samples.select(slice(r, r + 1)))
            else:
                fitted[r] = _fit_plainly(aggregator, samples, r)
        except NotApplicable:
            raise
        except PLUGIN_FAULTS as fault:
            # Without its traceback the fault does not keep the sample's rows alive.
            faults[r] = fault if not faults else fault.with_traceback(None)
    try:
        # All at once, since checking one small fit takes longer than making it.
        stacked = _checked_stack(aggregator, list(fitted.values()), samples.setting)
    except PLUGIN_FAULTS:
        for r in list(fitted):
            try:
                _checked_stack(aggregator, [fitted[r]], samples.setting)
            except PLUGIN_FAULTS as fault:
                faults[r] = fault
                del fitted[r]
        stacked = _checked_stack(aggregator, list(fitted.values()), samples.setting)
    return Trained(stacked, np.array(list(fitted), dtype=np.intp), dict(sorted(faults.items())))


def train_one(aggregator: Aggregator, samples: Samples) -> Fit:
    """The fit of a batch of one sample. Whatever the rule raises is raised."""
    return train(aggregator, samples).whole[0]


def _fit_plainly(aggregator: Aggregator, samples: Samples, r: int) -> Fit:
    if aggregator.reads_weights and aggregator.depends_on in ("nothing", "counts"):
        sample = samples.merged(r)
    else:
        sample = samples.listed(r)
        if samples.setting.row_weights and not aggregator.reads_weights:
            sample = _repeat_rows(sample)
    return as_fit(aggregator.fit(sample))


def as_fit(answer: Fit | Predictor | ArrayLike) -> Fit:
    """Any answer of `Aggregator.fit` as a `Fit`."""
    if isinstance(answer, Fit):
        return answer
    return Fit(predictor=answer) if callable(answer) else Fit(np.array(answer, dtype=np.float64))


def _checked_stack(aggregator: Aggregator, fits: list[Fit], setting: Setting) -> Fits:
    if not fits:
        return Fits()
    stacked = Fits.stack(fits)
    _check(aggregator, stacked, setting, len(fits))
    return stacked


def _repeat_rows(sample: Sample) -> Sample:
    counts = sample.weights.astype(np.intp)
    if (counts != sample.weights).any() or sample.n > limits.ORDERED_SAMPLE_SIZE:
        raise NotApplicable("the rows have weights, and the rule does not declare `reads_weights`")
    rows = sample.rows.take(np.repeat(np.arange(len(counts)), counts))
    return replace(sample, rows=rows, weights=np.ones(len(rows)))


def _check(aggregator: Aggregator, fits: Fits, setting: Setting, replicates: int) -> None:
    output, weights = aggregator.output_in(setting), fits.weights
    if output != "custom" and (weights is None or any(fits.predictors or ())):
        raise ValueError(f'a {output} is given by weights; for a predictor, set output = "custom"')
    if weights is None:
        return
    if weights.shape != (replicates, setting.size):
        raise ValueError(
            f"the weights have shape {weights.shape[1:]}; give one per member, {setting.size}"
        )
    totals = weights.sum(axis=1)
    if not np.isfinite(totals if fits.intercepts is None else totals + fits.intercepts).all():
        raise ValueError("the weights are not finite")
    if output in ("mixture", "draw") and (
        weights.min() < 0
        or np.abs(totals - 1).max() > _SIMPLEX_TOLERANCE
        or (fits.intercepts is not None and fits.intercepts.any())
    ):
        raise ValueError(
            f"the weights of a {output} must be at least 0 and sum to 1, with no intercept; "
            'normalise them, or set output = "affine"'
        )
