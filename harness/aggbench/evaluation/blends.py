"""The risks of many weighted sums of the members, from their predictions on every row."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.fit import combine
from aggbench.contracts.rows import Rows
from aggbench.numerics.threads import in_slices
from aggbench.numerics.weighting import weighted_sum
from aggbench.solvers.forms import Form, form_of, kernel_input

_BLENDS_AT_ONCE = 256
_ROWS_AT_ONCE = 1024


def blend_risks(
    rows: Rows, probabilities: Floats, weights: Floats, intercepts: Floats | None = None
) -> Floats:
    """sum_i p_i loss(b + sum_j w_j f_ij, y_i) for weights (R, M) and intercepts (R,)."""
    # The way is chosen by the rows alone, so that no risk depends on how many are asked for.
    form = form_of(rows) if len(rows) >= _ROWS_AT_ONCE else None
    # One log can serve many rows only where they are equally likely.
    if form is not None and form.logarithmic and np.ptp(probabilities) > 0:
        form = None
    shifts = np.zeros(len(weights)) if intercepts is None else intercepts
    cells = rows.predictions[:, 0].size
    step = _BLENDS_AT_ONCE * max(1, 256 // cells)

    def part(groups: slice) -> list[Floats]:
        first, last = groups.start * step, groups.stop * step
        if form is not None:
            return [_by_form(form, probabilities, weights[first:last], shifts[first:last])]
        return [
            _by_values(rows, probabilities, weights[k : k + step], shifts[k : k + step])
            for k in range(first, last, step)
        ]

    parts = in_slices(part, -(-len(weights) // step), work=4 * cells * len(weights))
    return np.concatenate([risks for some in parts for risks in some])


def _by_values(rows: Rows, probabilities: Floats, weights: Floats, shifts: Floats) -> Floats:
    risks = np.zeros(len(weights))
    step = max(1, 2**16 // (len(weights) * rows.predictions[0, 0].size))
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        mixed = combine(rows.predictions[block], weights)
        if shifts.any():
            mixed += shifts.reshape(-1, *[1] * (mixed.ndim - 2))
        losses = rows.loss.values(mixed, rows.target[block, None])
        risks += weighted_sum(probabilities[block], losses)
    return risks


def _by_form(form: Form, probabilities: Floats, weights: Floats, shifts: Floats) -> Floats:
    """BLAS blends a block of rows, and one compiled pass scores it while it is in the cache."""
    from aggbench.solvers.held import add_risks

    # Under a kink, weights that do not sum to 1 leave that share of the knot to take off.
    surplus = np.zeros(len(weights)) if form.logarithmic else weights.sum(axis=1) - 1
    extended = np.column_stack([weights, -surplus, shifts])
    risks, shares = np.zeros(len(weights)), kernel_input(probabilities)
    for start in range(0, len(shares), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        offset = form.offset[block, None]
        members = form.table[block] * form.scale[block, None] + offset
        columns = np.hstack([members, offset, np.ones(offset.shape)]).T
        for first in range(0, len(weights), _BLENDS_AT_ONCE):
            some = slice(first, first + _BLENDS_AT_ONCE)
            add_risks(form, start, shares, extended[some] @ columns, risks[some])
    return risks
