"""The best mixture of a tall sample under a loss of straight pieces, from the rows near a knot.

Every other row keeps its slope near the solution, so together they are one linear penalty. An
estimate tells which rows these are. It decides only the time taken: a row that turns out to cross
a knot is taken in, and the problem is solved again.
"""

from collections.abc import Callable

import numpy as np

from aggbench.arrays import Booleans, Floats, Integers
from aggbench.contracts.gram import weighted_gram
from aggbench.solvers.forms import Form
from aggbench.solvers.quadratic import PROHIBITIVE, minimise_on_simplex

Solver = Callable[[Integers, Floats], tuple[Floats, float, Floats]]
"""Maps some rows and penalties to weights, gap and weighted slopes, for the mean on those rows."""


def rows_to_keep(members: int) -> int:
    """About twice the number of rows that lie between the estimate and the solution."""
    return 20 * members + 200


def is_tall(rows: int, members: int) -> bool:
    """Whether it pays to set rows aside."""
    return rows > max(3 * rows_to_keep(members), 2000)


def minimise_near_knots(
    arms: Floats,
    shares: Floats,
    penalties: Floats,
    slopes: Floats,
    distances: Floats,
    crosses: Callable[[Floats], Booleans],
    solve: Solver,
) -> tuple[Floats, float, Floats]:
    """Weights, their gap, and the weighted slopes of all the rows.

    `arms` are the predictions less any one number for each row. `slopes` (weighted) and the
    `distances` from a knot are the estimate's, and `crosses` says on which rows a mixture has left
    the estimate's straight piece.
    """
    near, keep = np.zeros(len(shares), bool), rows_to_keep(len(penalties))
    while True:
        near |= distances <= _least(distances, keep)
        far, mass = np.where(near, 0.0, slopes), shares[near].sum()
        linear = far @ arms + penalties
        linear = np.minimum(linear - linear.min(), PROHIBITIVE * mass) / mass
        weights, gap, found = solve(np.flatnonzero(near), linear)
        if not (crossed := ~near & crosses(weights)).any():
            far[near] = found * mass
            return weights, gap * mass, far
        keep += keep if 4 * np.count_nonzero(crossed) > keep else keep // 4
        near |= crossed


def minimise_tall(
    form: Form, shares: Floats, penalties: Floats, solve: Solver
) -> tuple[Floats, float, Floats]:
    """`minimise_near_knots` under a `Kink` with no rounding.

    The estimate starts from a few rows, and takes Newton's steps on the loss with its kink rounded
    over ever fewer rows.
    """
    arms, inside, keep = (
        form.table + form.offset[:, None],
        len(shares),
        rows_to_keep(len(penalties)),
    )
    middle, half = (form.left + form.right) / 2, (form.right - form.left) / 2
    weights = solve(np.arange(0, inside, 4 * inside // keep), penalties)[0]
    mixed = arms @ weights
    while inside > keep // 2 and (width := _least(np.abs(mixed), inside := inside // 2)):
        gradient = shares * (middle + half * mixed.clip(-width, width) / width) @ arms
        (bent,) = np.nonzero(np.abs(mixed) <= width)
        bent = bent[:: (stride := -(-len(bent) // (2 * keep)))]
        hessian = weighted_gram(arms[bent], stride * shares[bent] * half[bent] / width)
        linear = gradient + penalties - hessian @ weights
        weights = minimise_on_simplex(hessian[None] / 2, linear[None])[0][0]
        mixed = arms @ weights

    def crosses(other: Floats) -> Booleans:
        return np.asarray(arms @ other * np.sign(mixed) < 0)

    slopes = shares * np.where(mixed > 0, form.right, form.left)
    return minimise_near_knots(arms, shares, penalties, slopes, np.abs(mixed), crosses, solve)


def _least(values: Floats, count: int) -> float:
    """The count-th least value, or the largest."""
    place = min(count, len(values)) - 1
    return float(np.partition(values, place)[place])
