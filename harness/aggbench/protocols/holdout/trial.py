"""One rule over all the folds: its held-out losses, learning curve and certificates."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.fit import Fit
from aggbench.contracts.rows import Rows
from aggbench.contracts.samples import Samples
from aggbench.errors import PLUGIN_FAULTS, NotApplicable, describe
from aggbench.evaluation.predicting import predicted, row_losses, undefined_loss
from aggbench.evaluation.stopwatch import Stopwatch
from aggbench.evaluation.training import train_one
from aggbench.protocols.base import Cell, Tables
from aggbench.protocols.columns import from_records, numbers, texts
from aggbench.protocols.holdout import metrics
from aggbench.protocols.holdout.certificates import Certificates
from aggbench.protocols.holdout.splits import Splits

HALF = 0.5
_STATE = texts("status", "reason") | numbers("fit_seconds", "rmse", "accuracy", "auc")


class Trial:
    """Collects what one rule does. A fold in which it fails has NaN for its rows."""

    def __init__(self, cell: Cell, splits: Splits, aggregator: Aggregator) -> None:
        self._splits, self._rule, self._n = splits, aggregator, cell.n
        self._setting = cell.problem.table_setting(cell.n)
        self._certificates = Certificates(cell, aggregator)
        self._status, self._reason = "ok", ""
        self._fits: dict[int, Fit] = {}
        self._stopwatch = Stopwatch()
        self._curve: dict[float, list[float]] = defaultdict(list)
        self._rows: dict[str, Floats] = defaultdict(lambda: np.full(len(splits.folds), np.nan))

    def run(self, fold: int, share: float, samples: Samples, held_out: Rows) -> None:
        """Fit a share of a fold's training rows, and score the fold. The whole must come first."""
        if self._status == "not_applicable":
            return
        if share == 1:
            with self._guarded(fold):
                self._run_whole(fold, samples, held_out)
        elif fold in self._fits:
            index = self._splits.held_out[fold]
            # A rule may need more rows than this, which costs only that point of its curve.
            with suppress(*PLUGIN_FAULTS):
                if self._rule.depends_on == "nothing":
                    losses = self._rows["loss"][index]
                else:
                    losses = self._losses(self._fit(samples), held_out)
                self._curve[share].append(float(self._splits.layout.shares[index] @ losses))
                if share == HALF:
                    self._rows["half_loss"][index] = losses

    def measure_instability(self, fold: int, held_out: Rows) -> None:
        """Values whose variance bounds the covariance between folds, which share training rows.

        The fits of two folds differ by the exchange of one fold. With e the change that this
        makes to a row's loss, the covariances add at most (K - 1) / 2 times the variance of
        mean(e), for K folds.
        """
        index, count = self._splits.held_out[fold], len(self._splits)
        if count == 1 or len(self._fits) < count:
            return
        with self._guarded(fold), np.errstate(invalid="ignore"):
            if self._rule.output_in(self._setting) == "custom":
                # A predictor could know its training rows again. For a smooth rule, halving
                # the sample moves the loss by as much.
                change = self._rows["loss"][index] - self._rows["half_loss"][index]
            else:
                other = self._losses(self._fits[(fold + 1) % count], held_out)
                change = (self._rows["loss"][index] - other) * math.sqrt((count - 1) / 2)
            self._rows["instability"][index] = change

    def tables(self) -> Tables:
        """The measurements."""
        count, done = len(self._splits), len(self._fits)
        state: dict[str, Any] = {"status": self._status, "reason": self._reason or None}
        if self._status == "failed":
            state["reason"] = f"{done} of {count} folds succeeded; {self._reason}"
        if done:
            state["fit_seconds"] = self._stopwatch.seconds / done
        if self._status == "ok":
            state |= self._metrics()
        curve = (
            {"rows": share * self._n, "risk": math.fsum(parts)}
            for share, parts in sorted(self._curve.items())
            if len(parts) == count
        )
        weights = [fit.weights for fit in self._fits.values() if fit.weights is not None]
        changes = self._rows["instability"]
        rows = {name: self._rows[name] for name in ("loss", "half_loss")}
        rows["instability"] = np.where(np.isfinite(changes), changes, 0.0)
        return {
            "state": from_records([state], _STATE),
            "rows": pl.DataFrame(rows),
            "curve": from_records(curve, numbers("rows", "risk")),
            "weights": pl.DataFrame({"weight": np.mean(weights, 0) if weights else np.empty(0)}),
            "bounds": self._certificates.table(complete=self._status == "ok"),
        }

    def _run_whole(self, fold: int, samples: Samples, held_out: Rows) -> None:
        self._rule.check(samples.setting)
        fit = self._stopwatch.train(self._rule, samples).whole[0]
        index, losses = self._splits.held_out[fold], self._losses(fit, held_out)
        self._add_metrics(fold, fit, held_out)
        self._fits[fold], self._rows["loss"][index] = fit, losses
        shares = self._splits.layout.shares[index]
        self._curve[1.0].append(float(shares @ losses))
        self._certificates.add(samples, fit, held_out, shares, losses)

    def _fit(self, samples: Samples) -> Fit:
        self._rule.check(samples.setting)
        return train_one(self._rule, samples)

    def _losses(self, fit: Fit, rows: Rows) -> Floats:
        losses = row_losses(self._rule, fit, rows, self._setting)
        if np.isnan(losses).any():
            raise undefined_loss(rows.loss)
        return losses

    def _add_metrics(self, fold: int, fit: Fit, rows: Rows) -> None:
        if self._rule.output_in(self._setting) == "draw" and fit.weights is not None:
            drawn = np.flatnonzero(fit.weights)
            predictions, chances = rows.predictions[:, drawn], fit.weights[drawn]
        else:
            predictions = predicted(self._rule, fit, rows.predictions, self._setting)[:, None]
            chances = np.ones(1)
        index = self._splits.held_out[fold]
        self._rows["metric"][index] = metrics.row_metric(predictions, rows) @ chances
        # A rule that draws among several members puts the rows in no one order.
        scores = metrics.ranking(predictions[:, chances.argmax()], rows.loss.predicts)
        if scores is not None and chances.max() == 1:
            self._rows["ranking"][index] = scores

    def _metrics(self) -> dict[str, float | None]:
        layout, scored = self._splits.layout, self._splits.scored.rows
        mean = layout.mean(self._rows["metric"])
        if scored.loss.predicts == "number":
            return {"rmse": math.sqrt(mean)}
        if np.isnan(scores := self._rows["ranking"]).any():
            return {"accuracy": mean}
        auc = metrics.area_under_curve(scores, scored.target, layout.shares)
        return {"accuracy": mean, "auc": auc}

    @contextmanager
    def _guarded(self, fold: int) -> Iterator[None]:
        try:
            yield
        except NotApplicable as why:
            self._status, self._reason = "not_applicable", str(why)
            for measured in (self._fits, self._curve, self._rows):
                measured.clear()
        except PLUGIN_FAULTS as fault:
            if self._status == "ok":
                self._status, self._reason = "failed", f"fold {fold} raised {describe(fault)}"
