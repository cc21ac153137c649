"""The compiled loops of forward selection."""

import numpy as np
from numpy.typing import NDArray

from aggbench.arrays import Floats, Integers
from aggbench.numerics.compiled import add_multiple, assign, smallest
from aggbench.numerics.jit import kernel, leaf
from aggbench.numerics.weighting import TIE_TOLERANCE
from aggbench.solvers._screening import bound_risks, quantise
from aggbench.solvers.forms import Form
from aggbench.solvers.held import Held, hold, risk


@kernel
def select_by_gram(grams: Floats, steps: int, kept: Floats) -> None:
    """Forward selection under a quadratic loss: picks c have the risk c'Gc / s^2."""
    members = grams.shape[1]
    counts, overlap, risks = np.empty(members), np.empty(members), np.empty(members)
    own = np.empty(members)
    for r in range(len(grams)):
        counts.fill(0.0)
        overlap.fill(0.0)
        for j in range(members):
            own[j] = grams[r, j, j]
        least, so_far, length = np.inf, 0.0, 0.0
        for step in range(1, steps + 1):
            for j in range(members):
                risks[j] = (so_far + 2 * overlap[j] + own[j]) * (1 / step**2)
            # Near a risk of 0 the terms cancel, and rounding is relative to their size.
            noise = 1e-15 * (length / step) ** 2
            pick, least = _advance(risks, noise, least, counts, kept[r])
            so_far += 2 * overlap[pick] + own[pick]
            length += np.sqrt(own[pick])
            add_multiple(overlap, 1.0, grams[r, pick], members)


@kernel
def select_by_form(
    form: Form,
    index: Integers,
    weights: Floats,
    steps: int,
    columns: Floats,
    codes: NDArray[np.uint16],
    kept: Floats,
) -> None:
    """Forward selection under a loss with a `Form`. `columns` and `codes` are room to work in."""
    members = len(columns)
    for r in range(len(index)):
        held = hold(form, index[r], weights[r], columns)
        summed, counts, risks = np.zeros(len(held.shares)), np.zeros(members), np.empty(members)
        screens = held.logarithmic and steps > 8 and len(summed) > 1024 * len(held.run_ends)
        units, least = quantise(held, codes) if screens else summed, np.inf
        for step in range(1, steps + 1):
            risks.fill(-np.inf)
            if screens and step > 2:
                bound_risks(held, codes, units, summed, step, risks)
            first = risks.argmin()
            risks[first] = lowest = risk(held, summed, 1 / step, columns[first], 1 / step)
            for j in range(members):
                if j != first and risks[j] <= lowest * (1 + 2 * TIE_TOLERANCE):
                    risks[j] = risk(held, summed, 1 / step, columns[j], 1 / step)
                    lowest = min(lowest, risks[j])
            if lowest == np.inf:
                _count_impossible(held, summed, risks)
                pick, _ = _advance(risks, 0.0, np.inf, counts, kept[r])
            else:
                pick, least = _advance(risks, 0.0, least, counts, kept[r])
            add_multiple(summed, 1.0, columns[pick], len(summed))


@kernel
def select_by_votes(
    votes: Floats,
    target: Floats,
    classes: int,
    index: Integers,
    weights: Floats,
    steps: int,
    kept: Floats,
) -> None:
    """Forward selection of a plurality vote. Only the rows that one more vote can turn are read."""
    members, places = votes.shape[1], index.shape[1]
    counts, errors, costs = np.empty(members), np.empty(members), np.empty(classes)
    tallies = np.empty((places, classes))
    for r in range(len(index)):
        counts.fill(0.0)
        for i in range(places):
            for c in range(classes):
                # The fraction gives a tie to the lowest class.
                tallies[i, c] = -c / classes
        least, pick = np.inf, -1
        for _ in range(steps):
            errors.fill(0.0)
            settled = 0.0
            for i in range(places):
                row, weight, leader, turns = index[r, i], weights[r, i], 0, False
                if pick >= 0:
                    tallies[i, int(votes[row, pick])] += 1
                for c in range(classes):
                    leader = c if tallies[i, c] > tallies[i, leader] else leader
                for c in range(classes):
                    winner = c if tallies[i, c] + 1 > tallies[i, leader] else leader
                    costs[c] = weight * (winner != target[row])
                    turns |= costs[c] != costs[0]
                settled += 0.0 if turns else costs[0]
                for j in range(members if turns else 0):
                    errors[j] += costs[np.uint32(votes[row, j])]
            for j in range(members):
                errors[j] += settled
            pick, least = _advance(errors, 0.0, least, counts, kept[r])


@leaf
def _count_impossible(held: Held, summed: Floats, out: Floats) -> None:
    """Where every risk is infinite: the limit of the order under a growing cap on the loss."""
    for j in range(len(out)):
        out[j] = 0.0
        for i in range(len(summed)):
            out[j] += held.shares[i] * (summed[i] + held.columns[j, i] == 0)
    fewest = smallest(out) * (1 + TIE_TOLERANCE)
    for j in range(len(out)):
        total = 0.0 if out[j] <= fewest else np.inf
        for i in range(len(summed) if total == 0 else 0):
            mass = summed[i] + held.columns[j, i]
            if mass > 0:
                total -= held.shares[i] * np.log(mass)
        out[j] = total


@leaf
def _advance(
    risks: Floats, noise: float, least: float, counts: Floats, kept: Floats
) -> tuple[int, float]:
    """Count the step's pick, and keep the prefix if it is the best yet: (pick, least risk)."""
    lowest = np.inf
    for j in range(len(risks)):
        lowest = min(lowest, risks[j])
    margin, pick = TIE_TOLERANCE * abs(lowest) + noise, -1
    for j in range(len(risks)):
        if risks[j] <= lowest + margin and (pick < 0 or (counts[j] > 0 and counts[pick] == 0)):
            pick = j
    counts[pick] += 1
    if lowest + margin < least:
        assign(kept, counts)
        return pick, lowest
    return pick, least
