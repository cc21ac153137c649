"""`auto` under squared loss: a guard against wild rows."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.fit import Fit
from aggbench_plugins.aggregators._auto_pilot import mix
from aggbench_plugins.aggregators._auto_posterior import Blends

# The guard starts at this multiple of the sample's widest gap, plus _FEW_ROWS / n times that gap:
# a few rows say little about how wide an ordinary gap can be.
_GAP_MULTIPLE, _FEW_ROWS = 3.0, 60.0


def guard_details(
    members: Floats, n: Floats, blends: Blends, selected: Floats
) -> dict[str, Floats]:
    """What `guarded` reads, for each sample."""
    gaps = mix(members, blends[0] - selected) + blends[1][:, None]
    limits = np.abs(gaps).max(axis=1) * (_GAP_MULTIPLE + _FEW_ROWS / n)
    return {"selected": selected, "gap_limit": limits}


def guarded(members: Floats, fit: Fit) -> Floats:
    """b + sum_j w_j f_j, except on rows where that is over `gap_limit` from the selected mixture.

    There a member has gone wild, but it may be in either of the two, so the members' median
    decides: the answer is the nearest point to it between the blend and the limit.
    """
    weights, limit = np.asarray(fit.weights), fit.details["gap_limit"]
    blend = np.asarray(members @ weights + fit.intercept)
    gaps = members @ (weights - fit.details["selected"]) + fit.intercept
    if len(wild := np.flatnonzero(np.abs(gaps) > limit)):
        rows = members[wild]
        held = rows @ fit.details["selected"] + np.copysign(limit, gaps[wild])
        ends = np.minimum(blend[wild], held), np.maximum(blend[wild], held)
        blend[wild] = np.clip(np.median(rows, axis=1), *ends)
    return blend
