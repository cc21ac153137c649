"""What blends of real models tend to look like: a small network, fitted to many, sets the prior.

Like `_auto_posterior`, this runs on NumPy's arrays and on JAX's, so that scripts/auto/fit_prior.py
differentiates the very code that is used. Hence `xp`, and nothing is changed in place.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aggbench.arrays import Floats
from aggbench_plugins.aggregators._auto_evidence import Evidence

Constants = Mapping[str, Floats]

CONSTANTS_FILE = Path(__file__).with_name("_auto_constants.json")


@cache
def fitted_constants() -> Constants:
    """The network's matrices, by name."""
    return {name: np.array(rows) for name, rows in json.loads(CONSTANTS_FILE.read_text()).items()}


class State(NamedTuple):
    """The network's hidden units, for each of R samples."""

    members: Floats
    """(R, units, M)."""
    shared: Floats
    """(R, units)."""


def first_impression(constants: Constants, evidence: Evidence, moments: Floats) -> State:
    """What the traits of each member and of the sample add to the hidden units, in every round.

    `moments` are the evidence's in units of the pilot's error. No trait changes with the target's
    units or sign, and none describes the shape of the errors: that lets the network recognise the
    data sets that it is fitted to, and do worse on others.
    """
    xp, (samples, size) = moments.__array_namespace__(), evidence.pilot.shape
    selected, worth, signal = evidence.selected, evidence.worth, moments[:, size, size]
    distances, crosses = moments.diagonal(0, 1, 2)[:, :size], moments[:, :size, -1]
    overlaps = xp.matvec(moments[..., :size], selected)
    # The products of each column with the selected mixture's residual.
    left, length = moments[:, -1] - overlaps, xp.vecdot(overlaps[:, :size], selected)
    towards = left[:, :size] - xp.vecdot(left[:, :size], selected)[:, None]
    apart = xp.abs(distances - 2 * overlaps[:, :size] + length[:, None])
    of_members = [
        xp.minimum(xp.log(distances + 0.01) + 2, 6.0) / 1.5,
        xp.log(xp.minimum(evidence.regrets, 6.0) + 0.02) / 1.5 + 1.5,
        2 * xp.tanh(moments[:, size, :size] * (4 / (signal[:, None] + 1e-4))),
        xp.sqrt(4 * selected + 0.01),
        xp.sqrt(4 * evidence.pilot + 0.01),
        xp.asinh(crosses * xp.sqrt(worth[:, None] / (distances + 1e-4))),
        xp.asinh(towards * xp.sqrt(worth[:, None] / (apart + 1e-4))),
    ]
    of_sample = [
        xp.ones(samples),
        xp.full(samples, np.log(min(size, 100) / 10)),
        xp.log(evidence.size),
        2 * (1 - evidence.affine),
        3 * xp.tanh(xp.log1p(signal) / 3) - 1,
        xp.asinh(left[:, size] * xp.sqrt(worth / (signal + 1e-4))) * evidence.affine,
        xp.asinh(left[:, size + 1] ** 2 * worth) / 2 * evidence.affine,
        xp.asinh(worth * (2 * overlaps[:, -1] - length)) / 2,
    ]
    return State(
        constants["member_traits"] @ xp.stack(of_members, 1) + constants["member_bias"],
        xp.matvec(constants["sample_traits"], xp.stack(of_sample, 1)),
    )


def updated(
    constants: Constants, evidence: Evidence, first: State, last: State, news: Floats, noise: Floats
) -> State:
    """The hidden units after a round, given its `news` (R, 4, M + 2) of w, s and b."""
    xp, affine = news.__array_namespace__(), evidence.affine[:, None]
    members = xp.tanh(
        first.members
        + constants["member_news"] @ news[..., :-2]
        + constants["member_memory"] @ last.members
    )
    heard = [
        members @ xp.full(members.shape[2], 1 / members.shape[2]),
        xp.matvec(members, evidence.selected),
        last.shared,
        news[:, :3, -2] * affine,
        xp.abs(news[:, 1:3, -1]) * affine,
        3 * xp.log(noise),
    ]
    pooled = xp.matvec(constants["pooling"], xp.concat(heard, axis=1))
    return State(members, xp.tanh(first.shared + pooled))


def normal_prior(
    constants: Constants, evidence: Evidence, state: State, signal: Floats
) -> tuple[Floats, Floats]:
    """The means and the standard deviations of w_1 .. w_M, s and b.

    A deviation stays within a factor e^4 of a fixed value, so enough rows overrule any prior.
    """
    xp, (samples, size) = signal.__array_namespace__(), evidence.pilot.shape
    context = xp.matvec(constants["context"], state.shared) + constants["context_bias"]
    hidden = xp.tanh(constants["member_context"] @ state.members + context[..., None])
    outputs = constants["weight_prior"] @ hidden + constants["weight_bias"]
    width, of_pilot, of_selected, lean = outputs.swapaxes(0, 1)
    affine = xp.matvec(constants["affine_prior"], state.shared) + constants["affine_bias"]
    widths = xp.exp(4 * xp.tanh(xp.concat([width, affine], axis=1) / 2))
    spreads = widths[:, :size] * (0.5 / size**0.5)
    means = evidence.pilot * (0.5 + of_pilot) + evidence.selected * (0.5 + of_selected)
    usual = xp.stack([0.08 / xp.sqrt(1 + signal), xp.full(samples, 0.05)], 1)
    return (
        xp.concat([means + spreads * lean, xp.zeros((samples, 2))], axis=1),
        xp.concat([spreads, widths[:, size:] * usual * (evidence.affine[:, None] + 1e-7)], axis=1),
    )


def retreat(constants: Constants, state: State, departure: list[Floats]) -> Floats:
    """The shares (R, 1) of the way back to the selected mixture, by the departure's traits."""
    xp = state.shared.__array_namespace__()
    heard = xp.concat([state.shared, xp.ones_like(departure[0]), *departure], axis=1)
    share: Floats = (1 + xp.tanh(xp.matvec(constants["retreat"][None], heard))) / 2
    return share
