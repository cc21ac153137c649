"""Would more rows help, or only better members?"""

import math
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats
from aggbench.contracts.fit import combine
from aggbench.evaluation.paired import standard_error
from aggbench.protocols import columns
from aggbench.protocols.base import WORTH_MORE_ROWS, Cell
from aggbench.protocols.columns import numbers, texts
from aggbench.protocols.holdout.outcome import Outcome
from aggbench.protocols.parts import Records

_DIAGNOSIS = (
    columns.CELL
    | texts("answer")
    | numbers("risk", "limit_risk", "rows_gain", "rows_gain_high", "half_rows_risk")
    | numbers("mixture_risk", "half_members_risk", "known_reference_risk", "members_gain")
)


def diagnose(cell: Cell, leader: Outcome, member_curve: pl.DataFrame) -> Records:
    """What unlimited rows would gain, from the best mixture in hindsight and held out.

    Fitted to n rows, a mixture risks about c / n more than its limit on new rows, and c / n less
    on its own. So the limit is the mean of the two risks, each weighted by its n.
    """
    splits, scored = leader.splits, leader.splits.scored
    mixtures = member_curve["mixture_risk"].to_list()
    half = splits.layout.mean(leader.half_losses)
    known = None if scored.known_reference is None else scored.reference.risk
    risk = min(leader.risk, mixtures[-1])
    record: dict[str, Any] = columns.cell_key(cell) | {
        "answer": "unclear",
        "risk": risk,
        "half_rows_risk": half,
        "mixture_risk": mixtures[-1],
        "half_members_risk": mixtures[-2] if len(mixtures) > 1 else None,
        "known_reference_risk": known,
    }
    if scored.best_mixture is None or math.isinf(risk):
        return Records([record], _DIAGNOSIS)
    hindsight, rows = scored.best_mixture[1], len(splits.folds)
    held_out = mixtures[-1] if math.isfinite(mixtures[-1]) else risk
    trained_on = member_curve["rows"][-1]
    limit = (rows * hindsight + trained_on * held_out) / (rows + trained_on)
    # On a large table the member curve learns from only some of the training rows.
    risk = min(risk, limit + (held_out - limit) * trained_on / cell.n)
    best = scored.rows.loss_of(combine(scored.rows.predictions, scored.best_mixture[0][None]))
    gain, high = max(risk - limit, 0.0), max(risk - hindsight, 0.0) + _margin(leader, best[:, 0])
    beyond_mixtures = leader.rule.output_in(scored.setting(cell.n)) in ("affine", "custom")
    if beyond_mixtures and risk < limit and np.isfinite(half):
        # Its own limit is unknown. Under c / n, what remains is what the last doubling gained.
        gain = min(max(gain, half - risk), risk)
        high = max(high, half - risk + _margin(leader, leader.half_losses))
    high = min(max(high, gain), risk)
    record |= {"risk": risk, "limit_risk": risk - gain, "rows_gain": gain, "rows_gain_high": high}
    if known is not None:
        record["members_gain"] = max(risk - gain - known, 0.0)
    if (removable := risk - (known or 0.0)) <= 1e-12 * scored.best_member_risk:
        record["answer"] = "neither"
    elif gain >= WORTH_MORE_ROWS * removable:
        record["answer"] = "more_rows"
    elif high < 2 * WORTH_MORE_ROWS * removable:
        record["answer"] = "better_members"
    return Records([record], _DIAGNOSIS)


def _margin(leader: Outcome, losses: Floats) -> float:
    """Two standard errors of the leader's difference from these losses."""
    with np.errstate(invalid="ignore"):
        error = standard_error(leader.losses - losses, leader.splits.layout)
    return math.inf if error is None else 2 * error
