"""The best mixture of one given member with any other."""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.draws import Draws
from aggbench.contracts.samples import Samples
from aggbench.numerics.search import golden_section
from aggbench.numerics.threads import in_slices
from aggbench.numerics.weighting import ties_for_least
from aggbench.solvers.forms import Form, form_of, room_for


def best_segments(samples: Samples, centres: Integers) -> tuple[Integers, Floats]:
    """For each sample and its centre e, the j and t that minimise Rh((1 - t) f_e + t f_j).

    The loss must be convex, and e a member of least risk. Of tied j the first is given.
    """
    quadratic, each = samples.setting.loss.quadratic, np.arange(len(samples))
    # Of the Gram matrix only the diagonal and one row are read, so it pays only while it is small.
    if quadratic and samples.setting.size <= 200:
        own = np.einsum("rjj->rj", samples.gram)
        shares, risks = _on_parabolas(own, samples.gram[each, centres], centres)
    elif (form := form_of(samples.draws.rows)) is not None:
        shares, risks = _by_form(form, samples.draws, centres)
    else:
        shares, risks = np.empty((2, len(samples), samples.setting.size))
        search = _by_residuals if quadratic else _by_values
        for some, group in samples.draws.groups(samples.draws.rows.predictions[0].size):
            shares[some], risks[some] = search(group, centres[some])
    partners = ties_for_least(risks).argmax(axis=1)
    return partners, shares[each, partners]


def _on_parabolas(own: Floats, cross: Floats, centres: Integers) -> tuple[Floats, Floats]:
    """From G_jj and G_ej, each (R, M)."""
    centre = own[np.arange(len(own)), centres, None]
    fall = centre - cross
    bend = fall + own - cross
    # Between copies of one member both are rounding.
    descends = (fall > 1e-14 * centre) & (bend > 1e-14 * centre)
    shares = np.minimum(descends * fall / np.where(descends, bend, 1.0), 1.0)
    return shares, centre - shares * (2 * fall - shares * bend)


def _by_residuals(draws: Draws, centres: Integers) -> tuple[Floats, Floats]:
    errors = draws.scaled_residuals(draws.members())
    cross = np.vecmat(errors[np.arange(len(draws)), :, centres], errors)
    return _on_parabolas(np.einsum("rkm,rkm->rm", errors, errors), cross, centres)


def _by_form(form: Form, draws: Draws, centres: Integers) -> tuple[Floats, Floats]:
    from aggbench.solvers._segment_search import search_segments

    shares, risks = np.empty((2, len(draws), form.table.shape[1]))

    def search(some: slice) -> None:
        sample = (draws.index[some], draws.weights[some], centres[some])
        search_segments(form, *sample, room_for(form, draws), shares[some], risks[some])

    in_slices(search, len(draws), work=10 * draws.index.size * shares.shape[1])
    return shares, risks


def _by_values(draws: Draws, centres: Integers) -> tuple[Floats, Floats]:
    members = draws.members()
    centre = members[np.arange(len(draws)), :, centres][:, :, None]
    arms = members - centre

    def totals(shares: Floats) -> Floats:
        along = shares.reshape(len(shares), 1, -1, *[1] * (members.ndim - 3))
        spans = draws.spans(members[0, 0].size)
        parts = (draws.total(draws.losses(centre[:, s] + along * arms[:, s], s), s) for s in spans)
        return sum(parts, np.zeros(shares.shape))

    zeros = np.zeros((len(draws), members.shape[2]))
    shares = golden_section(totals, zeros, zeros + 1, steps=50)
    inside, at_centre = totals(shares), totals(zeros)
    return np.where(inside < at_centre, shares, 0.0), np.minimum(inside, at_centre)
