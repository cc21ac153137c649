"""Forward selection with replacement."""

from collections.abc import Callable

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.draws import Draws
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Samples
from aggbench.numerics.threads import in_slices
from aggbench.numerics.weighting import TIE_TOLERANCE, ties_for_least
from aggbench.solvers.forms import form_of, kernel_input, room_for


def forward_selection(samples: Samples, steps: int) -> Floats:
    """How often each member is among the picks of the best prefix: (R, M)."""
    counts = np.empty((len(samples), samples.setting.size))
    if samples.setting.loss.quadratic and not samples.is_wide:
        from aggbench.solvers._selecting import select_by_gram

        select_by_gram(kernel_input(samples.gram), steps, counts)
        return counts

    draws = samples.draws
    if (rows := draws.rows).loss.plurality:
        from aggbench.solvers._selecting import select_by_votes

        votes, target = rows.statistic(_votes), kernel_input(rows.target)
        classes = max(rows.predictions[0, 0].size, 2)

        def vote(some: slice) -> None:
            sample = (draws.index[some], draws.weights[some])
            select_by_votes(votes, target, classes, *sample, steps, counts[some])

        in_slices(vote, len(draws), work=steps * draws.index.size * counts.shape[1])
        return counts
    if (form := form_of(draws.rows)) is not None:
        from aggbench.solvers._selecting import select_by_form

        def select(some: slice) -> None:
            room, index, weights = room_for(form, draws), draws.index[some], draws.weights[some]
            codes = room_for(form, draws, np.uint16)
            select_by_form(form, index, weights, steps, room, codes, counts[some])

        in_slices(select, len(draws), work=steps * draws.index.size * counts.shape[1])
        return counts
    for some, group in draws.groups(draws.rows.for_mixtures.predictions[0].size):
        counts[some] = _select(group, steps)
    return counts


def _select(draws: Draws, steps: int) -> Floats:
    members, each = draws.members(), np.arange(len(draws))
    totals_with = (_by_residuals if draws.rows.loss.quadratic else _by_values)(draws, members)
    counts, kept = np.zeros((2, len(draws), members.shape[2]))
    least, summed = np.full(len(draws), np.inf), np.zeros_like(members[:, :, :1])
    for step in range(1, steps + 1):
        totals = totals_with(summed, step)
        picks = (ties_for_least(totals) * (1 + (counts > 0))).argmax(axis=1)
        counts[each, picks] += 1
        summed[:, :, 0] += members[each, :, picks]
        better = (totals[each, picks] < least * (1 - TIE_TOLERANCE)) | np.isinf(least)
        kept[better], least[better] = counts[better], totals[each, picks][better]
    return np.asarray(kept)


def _by_values(draws: Draws, members: Floats) -> Callable[[Floats, int], Floats]:
    """The summed losses (R, M) of the average with each member added."""

    def totals(summed: Floats, step: int) -> Floats:
        total = np.zeros((len(draws), members.shape[2]))
        for span in draws.spans(members[0, 0].size):
            averages = members[:, span] + summed[:, span]
            averages /= step
            total += draws.total(draws.losses(averages, span), span)
        return total

    return totals


def _by_residuals(draws: Draws, members: Floats) -> Callable[[Floats, int], Floats]:
    """The same under a quadratic loss, at one product of a matrix and a vector for each step."""
    errors = draws.scaled_residuals(members)
    own = np.einsum("rkm,rkm->rm", errors, errors)

    def totals(summed: Floats, step: int) -> Floats:
        share = (step - 1) / step
        so_far = share * draws.scaled_residuals(summed / max(step - 1, 1))
        overlap = (so_far.mT @ errors)[:, 0]
        return np.asarray((so_far**2).sum(axis=1) + 2 / step * overlap + own / step**2)

    return totals


def _votes(rows: Rows) -> Floats:
    """The class that each member votes for: (K, M)."""
    if (shares := rows.predictions).ndim == 2:
        return shares
    classes = np.arange(float(shares.shape[2]))
    return (shares.reshape(-1, len(classes)) @ classes).reshape(shares.shape[:2])
