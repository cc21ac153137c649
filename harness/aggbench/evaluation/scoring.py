"""The risks of fits on rows that the rule never sees."""

from functools import cached_property, partial

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import Fits
from aggbench.contracts.rows import Rows, member_residuals
from aggbench.contracts.setting import Setting
from aggbench.errors import PLUGIN_FAULTS, NotApplicable
from aggbench.evaluation.blends import blend_risks
from aggbench.evaluation.predicting import clipped, flaw_in, shaped, undefined_loss
from aggbench.evaluation.training import Trained
from aggbench.numerics.threads import each
from aggbench.numerics.weighting import weighted_sum
from aggbench.seeds import stream

_BLOCK_CELLS = 2**16
# w'Gw is trusted while its terms exceed their sum by less than this: 11 digits survive.
_MOST_CANCELLATION = 1e5


class Scorer:
    """Exact risks under the law that gives row i a probability p_i in proportion to its weight."""

    def __init__(self, rows: Rows, weights: Floats, setting: Setting) -> None:
        self._rows = rows
        self._probabilities = weights / weights.sum()
        self.population = CountedSamples(rows, weights[None], setting, partial(stream, 0))
        """All the rows as a batch of one sample, whose statistics are the population's."""

    @property
    def member_risks(self) -> Floats:
        """R_j = sum_i p_i L_ij: (M,)."""
        return np.asarray(self.population.risks[0])

    def score(
        self, aggregator: Aggregator, trained: Trained, setting: Setting
    ) -> tuple[Trained, Floats]:
        """The fits that can be scored, and their risks. One that cannot costs only its sample."""
        if not (count := len(trained.succeeded)):
            return trained, np.empty(0)
        faults: dict[int, BaseException] = {}
        risks = self._risks(aggregator, trained.fits, setting, count, faults)
        if not (lost := np.isnan(risks)).any():
            return trained, risks
        undefined = undefined_loss(setting.loss)
        new = {int(trained.succeeded[k]): faults.get(int(k), undefined) for k in lost.nonzero()[0]}
        (kept,) = (~lost).nonzero()
        faults = dict(sorted({**trained.faults, **new}.items()))
        return Trained(trained.fits.select(kept), trained.succeeded[kept], faults), risks[kept]

    def risks(self, aggregator: Aggregator, fits: Fits, setting: Setting, count: int) -> Floats:
        """The risk of each of `count` fits: (count,). Whatever a prediction raises is raised."""
        scored, risks = self.score(aggregator, Trained(fits, np.arange(count), {}), setting)
        for fault in scored.faults.values():
            raise fault
        return risks

    def _risks(
        self,
        aggregator: Aggregator,
        fits: Fits,
        setting: Setting,
        count: int,
        faults: dict[int, BaseException],
    ) -> Floats:
        """NaN where a prediction fails, with the cause put into `faults`."""
        if aggregator.depends_on == "nothing" and count > 1:
            risk = self._risks(aggregator, fits.select(np.arange(1)), setting, 1, faults)[0]
            faults.update(dict.fromkeys(range(count), faults[0]) if faults else {})
            return np.full(count, risk)
        output = aggregator.output_in(setting)
        if output == "custom" or fits.weights is None:
            return self._custom_risks(aggregator, fits, setting, count, faults)
        if output == "draw":
            return self.gibbs_risks(fits.weights)
        if output == "mixture":
            return self.mixture_risks(fits.weights)
        intercepts = np.zeros(count) if fits.intercepts is None else fits.intercepts
        return self._affine_risks(fits.weights, intercepts)

    def _custom_risks(
        self,
        aggregator: Aggregator,
        fits: Fits,
        setting: Setting,
        count: int,
        faults: dict[int, BaseException],
    ) -> Floats:
        """Each fit predicts on its own, and the answers of many are checked and scored at once."""
        members, risks = self._rows.predictions, np.empty(count)
        shape = members[:, 0].shape
        step = max(1, _BLOCK_CELLS // members[:, 0].size)
        for first in range(0, count, step):
            some = range(count)[first : first + step]
            answers = np.empty((len(some), *shape))
            for r, answer in zip(some, answers, strict=True):
                try:
                    answer[...] = shaped(aggregator.predict(fits[r], members, setting), shape)
                except NotApplicable:
                    raise
                except PLUGIN_FAULTS as fault:
                    faults[r], answer[...] = fault.with_traceback(None), members[:, 0]
            if flaw_in(answers.reshape(-1, *shape[1:]), setting):
                for r, answer in zip(some, answers, strict=True):
                    if flaw := flaw_in(answer, setting):
                        faults[r], answer[...] = ValueError(flaw), members[:, 0]
            losses = self._rows.loss_of(clipped(answers, setting).swapaxes(0, 1))
            risks[first : first + step] = weighted_sum(self._probabilities, losses)
        risks[list(faults)] = np.nan
        return risks

    def gibbs_risks(self, weights: Floats) -> Floats:
        """G(w) = sum_j w_j R_j for weights (R, M)."""
        return weighted_sum(weights, self.member_risks)

    def mixture_risks(self, weights: Floats) -> Floats:
        """R(sum_j w_j f_j) for weights (R, M) on the simplex."""
        if self._gram_pays:
            risks = _quadratic_forms(self.population.gram[0], weights)
        else:
            risks = np.full(len(weights), np.nan)
        single = np.count_nonzero(weights, axis=1) == 1
        risks[single] = self.member_risks[weights[single].argmax(axis=1)]
        if (rest := np.isnan(risks)).any():
            risks[rest] = blend_risks(self._rows.for_mixtures, self._probabilities, weights[rest])
        return risks

    def _affine_risks(self, weights: Floats, intercepts: Floats) -> Floats:
        """With r_j = f_j - y and s = sum_j w_j - 1, the residual is sum_j w_j r_j + s y + b."""
        risks = np.full(len(weights), np.nan)
        if self._gram_pays and self._rows.predictions.ndim == 2:
            surplus = weights.sum(axis=1) - 1
            offset = intercepts + surplus * self._mean_target
            vectors = np.column_stack([weights, surplus, offset])
            risks = _quadratic_forms(self._affine_gram, vectors)
        if (rest := np.isnan(risks)).any():
            risks[rest] = blend_risks(
                self._rows, self._probabilities, weights[rest], intercepts[rest]
            )
        return risks

    @cached_property
    def _mean_target(self) -> float:
        return float(self._probabilities @ self._rows.target)

    @property
    def _gram_pays(self) -> bool:
        predictions = self._rows.predictions
        return self._rows.loss.quadratic and predictions.shape[1] ** 2 <= predictions.size

    @cached_property
    def _affine_gram(self) -> Floats:
        """The second moments of the members' residuals, the centred target and 1."""
        extra = np.stack([self._rows.target - self._mean_target, np.ones(len(self._rows))])
        weighted = extra * self._probabilities
        cross = weighted @ self._rows.statistic(member_residuals)
        return np.block([[self.population.gram[0], cross.T], [cross, weighted @ extra.T]])


def _quadratic_forms(gram: Floats, vectors: Floats) -> Floats:
    """v'Gv for each vector; NaN where cancellation has eaten too many digits."""
    lengths, step = np.sqrt(gram.diagonal()), 256

    def block(k: int) -> Floats:
        some = vectors[k * step : (k + 1) * step]
        forms = np.einsum("rm,rm->r", some @ gram, some)
        return np.where(forms * _MOST_CANCELLATION >= (np.abs(some) @ lengths) ** 2, forms, np.nan)

    return np.concatenate(each(block, -(-len(vectors) // step), work=len(vectors) * gram.size // 4))
