"""Minimising a mixture's risk over the simplex."""

from dataclasses import dataclass, replace

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.draws import Draws
from aggbench.contracts.fit import combine
from aggbench.contracts.gram import weighted_gram
from aggbench.contracts.loss import residuals
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Sample, Samples
from aggbench.numerics.threads import in_slices
from aggbench.numerics.weighting import weighted_sum
from aggbench.solvers.forms import Form, form_of, room_for
from aggbench.solvers.knots import is_tall, minimise_tall
from aggbench.solvers.quadratic import PROHIBITIVE, minimise_on_simplex, simplex_gaps
from aggbench.solvers.selection import forward_selection
from aggbench.solvers.smoothing import minimise_by_smoothing

_SEARCH_STEPS = 25
# From this many members on, a few rounds among the promising ones cost less than one among all.
_MANY_UNDER_A_KINK, _MANY_UNDER_LOG = 200, 400


@dataclass(frozen=True)
class Solutions:
    """Weights (R, M) on the simplex."""

    weights: Floats
    gaps: Floats | None
    """(R,): how far above its minimum each objective can be; None where the loss is not convex."""


def best_mixtures(samples: Samples, penalties: Floats | None = None) -> Solutions:
    """For each sample, argmin_w of Rh(sum_j w_j f_j) + penalties'w over the simplex.

    `penalties` is (R, M), and an infinite one bars its member. Under a loss that is not convex
    the answer is the best that a short search finds, and `penalties` is not read.
    """
    loss, count, members = samples.setting.loss, len(samples), samples.setting.size
    if members == 1:
        return Solutions(np.ones((count, 1)), np.zeros(count))
    if not (loss.convex or loss.quadratic):
        return Solutions(_search(samples), None)
    if penalties is None:
        penalties = np.zeros((count, members))
    else:
        penalties = np.minimum(penalties - penalties.min(axis=1, keepdims=True), PROHIBITIVE)

    many = _MANY_UNDER_LOG if loss.logarithmic else _MANY_UNDER_A_KINK
    if samples.is_wide or (members >= many and not loss.quadratic):
        found = [
            _by_working_set(samples.merged(r), penalties[r], samples.is_wide) for r in range(count)
        ]
    elif loss.quadratic:
        return Solutions(*minimise_on_simplex(samples.gram, penalties))
    elif (form := form_of(samples.draws.rows)) is not None and not _is_tall(form, samples.draws):
        return Solutions(*_by_form(form, samples.draws, penalties)[:2])
    else:
        found = [_solve(samples.merged(r), penalties[r])[:2] for r in range(count)]
    weights, gaps = zip(*found, strict=True)
    return Solutions(np.array(weights), np.array(gaps))


def _search(samples: Samples) -> Floats:
    """The better of forward selection and the plain average."""
    counts = forward_selection(samples, _SEARCH_STEPS)
    tried = np.stack([counts, np.ones(counts.shape)], axis=1)
    tried /= tried.sum(axis=2, keepdims=True)
    return np.asarray(tried[np.arange(len(tried)), samples.draws.summed_losses(tried).argmin(1)])


def _by_form(form: Form, draws: Draws, penalties: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, gaps and, under a kink, the dual slopes (R, m) of the rows held."""
    weights = np.asarray(penalties < PROHIBITIVE, dtype=np.float64)
    weights /= weights.sum(axis=1, keepdims=True)
    gaps, slopes = np.empty(len(draws)), np.zeros(draws.index.shape)

    def solve(some: slice) -> None:
        sample = (draws.index[some], draws.weights[some], penalties[some])
        if form.logarithmic:
            from aggbench.solvers import _log_newton

            gradients = np.empty(weights[some].shape)
            _log_newton.solve_each(*form[:3], *sample, weights[some], gradients)
            gaps[some] = simplex_gaps(gradients + penalties[some], weights[some])
        else:
            from aggbench.solvers import _interior

            room = room_for(form, draws)
            _interior.solve_each(form, *sample, room, weights[some], slopes[some], gaps[some])

    in_slices(solve, len(draws), work=50 * draws.index.size * weights.shape[1])
    return weights, gaps, slopes


def _solve(sample: Sample, penalties: Floats) -> tuple[Floats, float, Floats]:
    """Weights, their gap, and slopes for the rows of `for_mixtures`, which price any member."""
    rows, shares = sample.rows.for_mixtures, sample.weights / sample.n
    if rows.loss.quadratic:
        errors = residuals(rows.predictions, rows.target[:, None])
        weights, gaps = minimise_on_simplex(weighted_gram(errors, shares)[None], penalties[None])
        slopes = 2 * (combine(errors, weights)[:, 0].T * shares).T
        return weights[0], gaps[0], slopes
    if (form := form_of(rows)) is None:
        return minimise_by_smoothing(rows, shares, penalties)

    def solve(some: Integers, linear: Floats) -> tuple[Floats, float, Floats]:
        draws = Draws(rows, some[None], sample.weights[None, some])
        weights, gaps, duals = _by_form(form, draws, linear[None])
        return weights[0], gaps[0], duals[0]

    if _is_tall(form, sample.batch.draws):
        return minimise_tall(form, shares, penalties, solve)
    weights, gap, duals = solve(np.arange(len(rows)), penalties)
    if not form.logarithmic:
        return weights, gap, duals
    observed = rows.predictions @ weights * form.scale + form.offset
    return weights, gap, -form.scale * shares / np.maximum(observed, 1e-200)


def _is_tall(form: Form, draws: Draws) -> bool:
    held = int(np.count_nonzero(draws.weights, axis=1).max())
    return not (form.logarithmic or form.rounding) and is_tall(held, form.table.shape[1])


def _by_working_set(sample: Sample, penalties: Floats, wide: bool) -> tuple[Floats, float]:
    """Solve among a few members, add those that the slopes favour, and repeat.

    For a `wide` sample no M x M matrix is formed, so the cost grows only linearly with M.
    """
    rows = sample.rows.for_mixtures
    alone = weighted_sum(sample.weights / sample.n, rows.losses) + penalties
    size = alone.min() if np.isfinite(alone.min()) else 1.0
    chosen: Integers = np.sort(np.lexsort((penalties, alone))[:64])
    while True:
        few = Rows(rows.predictions[:, chosen], rows.target, rows.loss)
        part, gap, slopes = _solve(replace(sample, rows=few), penalties[chosen])
        towards = rows.predictions - combine(few.predictions, part[None])
        prices = np.einsum("kmc,kc->m", np.atleast_3d(towards), slopes.reshape(len(rows), -1))
        shortfalls = (prices + penalties)[chosen].min() - (prices + penalties)
        favoured = np.argsort(-shortfalls, kind="stable")[: max(64, np.count_nonzero(part))]
        if not len(favoured := favoured[shortfalls[favoured] > 1e-11 * size]):
            weights = np.zeros(len(penalties))
            weights[chosen] = part
            return weights, gap + shortfalls.max()
        if not wide and np.count_nonzero(part) > 0.9 * len(chosen):
            # Nearly every member helps, as with independent errors, so rounds would gain nothing.
            return _solve(sample, penalties)[:2]
        chosen = np.union1d(chosen, favoured)
