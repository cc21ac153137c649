"""The rule for those who do not want to choose."""

import numpy as np

from aggbench.arrays import Booleans, Floats
from aggbench.contracts.aggregator import Aggregator, Output
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.samples import Samples
from aggbench.contracts.setting import Setting
from aggbench.numerics.threads import each
from aggbench.numerics.weighting import softmax
from aggbench.solvers.selection import forward_selection
from aggbench_plugins.aggregators import _auto_classes as classes
from aggbench_plugins.aggregators._auto_guard import guard_details, guarded
from aggbench_plugins.aggregators._auto_kinked import kinked_blend
from aggbench_plugins.aggregators._auto_pilot import Pilot
from aggbench_plugins.aggregators._auto_squared import squared_blend

# The cost grows as M^3, so of more members than this only the best and greedy's take part.
_MOST_MEMBERS = 500
# Small samples are fitted together, in groups whose arrays have about this many cells.
_GROUP_CELLS = 2**19


class Auto(Aggregator):
    """A Bayesian blend, whose prior is learnt from many real tables. It has no parameters.

    For numbers it predicts b + sum_j w_j f_j with the posterior means of b and w, which may be
    negative; under squared loss, it is reined in on rows where a member goes wild. For
    probabilities and votes the weights sum to 1, and the blend is then calibrated.
    Under a loss of no declared form it stays a mixture, the only blend sure to be a valid
    prediction. Members that all agree on the sample are passed on as they are.
    """

    name = "auto"
    output = "affine"
    depends_on = "counts"
    reads_weights = True

    def output_in(self, setting: Setting) -> Output:
        loss = setting.loss
        if _of_classes(setting):
            return "custom" if loss.quadratic or loss.logarithmic or loss.plurality else "mixture"
        if loss.quadratic:
            return "custom"
        return "affine" if loss.kink(np.zeros(1)) else "mixture"

    def fit_batch(self, samples: Samples) -> Fits:
        setting = samples.setting
        if self.output_in(setting) == "mixture":
            return Fits(_shrunken_selection(samples))
        risks = None if _of_classes(setting) else samples.risks
        selected = _selection(samples) if setting.loss.quadratic and risks is not None else None
        draws, size = samples.draws, setting.size
        cells = draws.index.shape[1] * draws.rows.predictions[0].size + size * (2 * size + 64)
        step = max(_GROUP_CELLS // cells, 1)

        def fit_group(k: int) -> Fits:
            some = slice(k * step, (k + 1) * step)
            given = (None if array is None else array[some] for array in (risks, selected))
            return _fits(setting, *_rows_of(samples, some), *given)

        # A large sample shares out its own rows, which takes less memory than two at once.
        groups = each(fit_group, -(-len(samples) // step), work=len(samples) * cells * (step > 1))
        return Fits(
            np.concatenate([fits.weights for fits in groups]),
            np.concatenate([fits.intercepts for fits in groups]),
            {k: np.concatenate([fits.details[k] for fits in groups]) for k in groups[0].details},
        )

    def predict(self, fit: Fit, predictions: Floats, setting: Setting) -> Floats:
        if fit.weights is None or self.output_in(setting) != "custom":
            return super().predict(fit, predictions, setting)
        if _of_classes(setting):
            return classes.probabilities(predictions, fit.weights, fit.details)
        return guarded(predictions, fit)


def _of_classes(setting: Setting) -> bool:
    return setting.loss.predicts in ("probability", "label")


def _rows_of(samples: Samples, some: slice) -> tuple[Floats, Floats, Floats]:
    """The members' predictions, the target and the rows' weights, each with an axis of samples."""
    draws = samples.draws
    if len(counts := draws.weights[some]) == 1:
        sample = samples.merged(some.start)
        return sample.predictions[None], sample.target[None], sample.weights[None]
    # A row that the sample does not hold gives way to one that it does, so it can have no effect.
    index = draws.index[some]
    index = np.where(counts > 0, index, np.take_along_axis(index, counts.argmax(1)[:, None], 1))
    return draws.rows.predictions.take(index, axis=0), draws.rows.target[index], counts


def _fits(
    setting: Setting,
    members: Floats,
    target: Floats,
    counts: Floats,
    risks: Floats | None,
    selected: Floats | None,
) -> Fits:
    """Classes come with no `risks`, and only squared loss comes with a `selected` mixture."""
    details = classes.uncalibrated(members) if risks is None else {}
    risks = classes.brier_risks(members, target, counts) if risks is None else risks
    best = risks <= risks.min(axis=1, keepdims=True) * (1 + 1e-9)
    weights, intercepts = best / best.sum(axis=1, keepdims=True), np.zeros(len(risks))
    if (some := ~_all_agree(members) & (risks.min(axis=1) > 0)).any():
        unpicked = np.ones(risks.shape) if selected is None else selected == 0
        kept = np.sort(np.lexsort((risks, unpicked))[some, :_MOST_MEMBERS])
        places = np.flatnonzero(some)[:, None], kept
        taking_part = members if some.all() else members[some]
        if setting.size > _MOST_MEMBERS:
            taking_part = np.stack([m[:, k] for m, k in zip(taking_part, kept, strict=True)])
        pilot, weights[some] = Pilot.of(taking_part, target[some], counts[some], risks[places]), 0
        if details:
            weights[places], found = classes.calibrated_blend(pilot, setting.loss.logarithmic)
            for name, values in found.items():
                details[name][some] = values
        elif selected is None:
            weights[places], intercepts[some] = kinked_blend(pilot, setting.loss)
        else:
            weights[places], intercepts[some] = squared_blend(pilot, selected[places])
    if selected is not None:
        selected = np.where(some[:, None], selected, weights)
        details = guard_details(members, counts.sum(axis=1), (weights, intercepts), selected)
    return Fits(weights, intercepts, details)


def _all_agree(members: Floats) -> Booleans:
    # Two members nearly always settle it, without a pass over the whole table.
    agree = (members[:, :, 0] == members[:, :, -1]).reshape(len(members), -1).all(axis=1)
    for r in np.flatnonzero(agree):
        agree[r] = (members[r] == members[r, :, :1]).all()
    return np.asarray(agree)


def _selection(samples: Samples) -> Floats:
    picks = forward_selection(samples, 25)
    return np.asarray(picks / picks.sum(axis=1, keepdims=True))


def _shrunken_selection(samples: Samples) -> Floats:
    """Greedy selection, moved toward weights that fall smoothly with a member's risk.

    The smooth weights are exp(-z_j), where z_j is Rh_j - least Rh in units of least Rh / sqrt(n).
    """
    risks, sizes = np.minimum(samples.risks, 1e150), samples.sizes[:, None]
    least = risks.min(axis=1, keepdims=True)
    smooth = softmax((least - risks) / (least + 1e-150) * np.sqrt(sizes))
    share = 0.6 / np.sqrt(1 + sizes / 300)
    return np.asarray((1 - share) * _selection(samples) + share * smooth)
