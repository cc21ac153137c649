"""A fitted combination, and its predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aggbench.arrays import Booleans, Floats, missing_members
from aggbench.contracts.aggregator import Aggregator, Output
from aggbench.contracts.fit import Fit
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import Classes, PredictionTable, Task
from aggbench.errors import InputError
from aggbench.evaluation.certificate import Certificate
from aggbench.evaluation.predicting import predicted
from aggbench.problems.decoding import chosen_classes
from aggbench.problems.encoding import encode_predictions
from aggbench.seeds import stream
from aggbench.tables.arrays import predictions_like


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What one rule learned from one table. It keeps none of the table's rows."""

    aggregator: str
    parameters: Mapping[str, Any]
    output: Output
    rule: Aggregator
    """What turns `fit` into predictions."""
    fit: Fit
    setting: Setting
    task: Task
    classes: Classes | None
    """The labels, in the order of the probabilities' columns."""
    seed: int = 0
    certificate: Certificate | None = None
    no_certificate: str | None = None
    """Why there is no certificate."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        loss = self.setting.loss.label
        return f"<Model {self.aggregator} of {len(self.members)} members, {loss} loss>"

    @property
    def members(self) -> tuple[str, ...]:
        """The members' names, in column order."""
        return self.setting.members

    @property
    def weights(self) -> Floats | None:
        """(M,), in column order; None for a rule that has none, such as the median."""
        return self.fit.weights

    @property
    def intercept(self) -> float:
        """What is added to the weighted sum."""
        return self.fit.intercept

    @property
    def details(self) -> Mapping[str, float | Floats]:
        """Further numbers that the rule reports."""
        return self.fit.details

    def predict(self, predictions: object, *, seed: int | None = None) -> NDArray[Any]:
        """One prediction per row: a number, probabilities or a score, or a label for a vote.

        A frame's columns are matched by name, and an array's by position. A rule that draws a
        member draws one for each row, from `seed` or else from the seed of the fit.
        """
        combined = self.combine(predictions_like(predictions, self.members, self.coding), seed)
        return self.labels(combined) if self.setting.loss.predicts == "label" else combined

    def save(self, path: str | Path) -> None:
        """Write the model as JSON. The only file that it replaces is another model."""
        from aggbench.deploy.model_file import save_model

        save_model(self, Path(path))

    @property
    def coding(self) -> PredictionTable:
        """A table with no rows, of the kind that the model was fitted to."""
        classes = (len(self.classes or ()),) * (self.setting.class_axis and self.task != "label")
        empty = np.empty((0, len(self.members), *classes))
        return PredictionTable(empty, np.empty(0), self.members, self.task, self.classes)

    def gaps(self, table: PredictionTable) -> Booleans:
        """(rows, M): where a member that has a say gives no prediction."""
        return missing_members(table.predictions) & self._used

    def combine(self, table: PredictionTable, seed: int | None = None) -> Floats:
        """The rule's predictions in the loss's own form, in which a vote is shares of classes."""
        values, shape = table.predictions, self.coding.predictions.shape[1:]
        if values.shape[1:] != shape:
            raise InputError(
                f"the model needs predictions of shape (rows, {', '.join(map(str, shape))}), "
                f"but these are {values.shape}"
            )
        if not len(values):
            return np.empty((0, len(self.classes or ())) if self.setting.class_axis else 0)
        if not np.isfinite(values).all():
            table = replace(table, predictions=self._without_gaps(table))
        encoded = encode_predictions(table, self.setting.loss)
        if self.output == "draw" and self.weights is not None:
            rng = stream(self.seed if seed is None else seed, "predict")
            drawn = rng.choice(len(self.members), len(encoded), p=self.weights / self.weights.sum())
            return encoded[np.arange(len(encoded)), drawn]
        return predicted(self.rule, self.fit, encoded, self.setting)

    def labels(self, combined: Floats) -> NDArray[Any]:
        """The class that each combined prediction points to."""
        return np.array(self.classes)[chosen_classes(combined[:, None], self.setting.loss)[:, 0]]

    @property
    def _used(self) -> Booleans:
        if self.output == "custom" or self.weights is None:
            return np.ones(len(self.members), dtype=bool)
        return np.asarray(self.weights != 0)

    def _without_gaps(self, table: PredictionTable) -> Floats:
        """Members of weight 0 may have gaps, which are filled with any valid prediction."""
        values = table.predictions
        infinite = np.isinf(values).reshape(*values.shape[:2], -1).any(axis=2)
        if (wrong := infinite | self.gaps(table)).any():
            row, member = np.unravel_index(wrong.argmax(), wrong.shape)
            raise InputError(
                f"row {row + 1} of column {self.members[member]!r} is not a finite number; "
                "mend or drop it"
            )
        filled = values.copy()
        filled[:, ~self._used] = 1 / values.shape[2] if values.ndim == 3 else 0.0
        return filled
