"""What fits predict and lose on single rows, with a plugin's answers checked."""

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Claim
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.loss import Loss
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.numerics.weighting import weighted_sum

_BLOCK_CELLS = 2**21


def row_losses(aggregator: Aggregator, fit: Fit, rows: Rows, setting: Setting) -> Floats:
    """One fit's loss on each row, (K,); for a rule that draws a member, its expected loss."""
    if aggregator.output_in(setting) == "draw" and fit.weights is not None:
        return weighted_sum(fit.weights, rows.losses.T)
    return rows.loss_of(predicted(aggregator, fit, rows.predictions, setting)[:, None])[:, 0]


def predicted(aggregator: Aggregator, fit: Fit, predictions: Floats, setting: Setting) -> Floats:
    """`aggregator.predict`, refusing an answer that would be scored wrongly."""
    answer = shaped(aggregator.predict(fit, predictions, setting), predictions[:, 0].shape)
    if flaw := flaw_in(answer, setting):
        raise ValueError(flaw)
    return clipped(answer, setting)


def shaped(answer: Floats, expected: tuple[int, ...]) -> Floats:
    """The answer as floats, if it has the expected shape."""
    if (answer := np.asarray(answer, dtype=np.float64)).shape != expected:
        raise ValueError(f"the predictions have shape {answer.shape}; {expected} is needed")
    return answer


def flaw_in(answer: Floats, setting: Setting) -> str | None:
    """Why the loss must not be given these predictions, if it must not."""
    if not np.isfinite(answer).all():
        return "the predictions are not finite"
    if setting.loss.predicts == "probability" and answer.size:
        normalised = answer.ndim == 1 or np.abs(answer.sum(axis=1) - 1).max() <= 1e-6
        if not (normalised and answer.min() >= -1e-9 and answer.max() <= 1 + 1e-9):
            return "the predictions are not probabilities"
    return None


def clipped(answer: Floats, setting: Setting) -> Floats:
    """The predictions without the rounding that takes a probability past 0 or 1."""
    return answer.clip(0.0, 1.0) if setting.loss.predicts == "probability" else answer


def losses_at(claim: Claim, fits: Fits, rows: Rows, index: Integers, start: int = 0) -> Floats:
    """The loss of fit `start + r` on each of the rows `index[r]`: (R, T)."""
    from aggbench.numerics.mixing import mix_rows

    if claim.output == "custom" or fits.weights is None:
        aggregator, setting = claim.aggregator, claim.setting
        if aggregator.depends_on == "nothing":
            return row_losses(aggregator, fits[0], rows, setting)[index]
        return np.stack(
            [
                row_losses(aggregator, fits[start + r], rows.take(some), setting)
                for r, some in enumerate(index)
            ]
        )
    losses = np.empty(index.shape)
    for some in blocks_of(len(index), index.shape[1] * rows.predictions[0, 0].size):
        which, theirs = index[some.start : some.stop], start + np.asarray(some)
        if claim.output == "draw":
            losses[some] = mix_rows(rows.losses, which, fits.weights[theirs])
            continue
        mixed = mix_rows(rows.predictions, which, fits.weights[theirs])
        if claim.output == "affine" and fits.intercepts is not None:
            mixed += fits.intercepts[theirs].reshape(-1, *[1] * (mixed.ndim - 1))
        flat = mixed.reshape(which.size, 1, *mixed.shape[2:])
        losses[some] = rows.loss.values(flat, rows.target[which.reshape(-1, 1)]).reshape(
            which.shape
        )
    return losses


def losses_on_all(claim: Claim, fits: Fits, rows: Rows, which: range) -> Floats:
    """The loss of each of the fits `which` on every row: (R, K)."""
    index = np.broadcast_to(np.arange(len(rows)), (len(which), len(rows)))
    return losses_at(claim, fits, rows, index, which.start)


def blocks_of(count: int, width: int) -> list[range]:
    """Ranges of `count` fits, each small enough for `width` losses to a fit."""
    step = max(1, _BLOCK_CELLS // width)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def undefined_loss(loss: Loss) -> ValueError:
    """The fault of a rule whose predictions the loss cannot score."""
    return ValueError(f"the {loss.name} loss of its predictions is NaN")
