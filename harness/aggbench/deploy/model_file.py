"""A model as JSON. Loading one runs no code but that of plugins which the user supplies."""

from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from aggbench.contracts.aggregator import Aggregator, Output
from aggbench.contracts.fit import Fit
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import Task
from aggbench.deploy.model import Model
from aggbench.errors import InputError
from aggbench.evaluation.certificate import Certificate
from aggbench.files import refuse_foreign, write_whole
from aggbench.formats import check_version, marked
from aggbench.registry.loading import PluginSource, registry_with
from aggbench.validation import validated

FORMAT = "aggbench-model"
FORMAT_VERSION = 1


class _File(BaseModel):
    """Version 1. A change that an older reader would get wrong needs a new version."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: str
    format_version: int
    written_by: str
    aggregator: str
    parameters: dict[str, Any]
    output: Output
    loss: str
    loss_parameters: dict[str, Any]
    task: Task
    classes: tuple[str | bool | int | float, ...] | None
    class_axis: bool
    members: tuple[str, ...] = Field(min_length=1)
    weights: dict[str, FiniteFloat] | None
    intercept: FiniteFloat
    details: dict[str, Any]
    training_rows: int
    range: tuple[FiniteFloat, FiniteFloat] | None
    seed: int
    certificate: Certificate | None
    no_certificate: str | None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        named = self.members if self.weights is None else self.weights
        if sorted(named) != sorted(set(self.members)) or len(named) != len(self.members):
            raise ValueError("`weights` must name each of `members` once; fit the model again")
        if self.weights is None and self.output != "custom":
            raise ValueError("it has no weights; fit the model again")
        if self.weights and self.output in ("mixture", "draw"):
            weights = self.weights.values()
            if min(weights) < 0 or abs(sum(weights) - 1) > 1e-6:
                raise ValueError(f"the weights of a {self.output} must be at least 0 and sum to 1")
        return self


class _WeightedSum(Aggregator):
    """Stands in for any rule whose weights say all, so that its plugin is not needed."""

    name = "the model"


def check_destination(path: Path) -> None:
    """Refuse a path that holds something other than a model."""
    refuse_foreign(path, "an aggbench model", lambda existing: _content(existing) is not None)


def save_model(model: Model, path: Path) -> None:
    """Write the model."""
    if model.fit.predictor is not None:
        raise InputError(
            f"{model.aggregator} predicts with a Python function, which a model file cannot hold; "
            "have it return its numbers as Fit(details=...) and override Aggregator.predict"
        )
    check_destination(path)
    setting, weights = model.setting, model.weights
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"aggbench {version('aggbench')}",
        "aggregator": model.aggregator,
        "parameters": model.parameters,
        "output": model.output,
        "loss": setting.loss.name,
        "loss_parameters": setting.loss.model_dump(mode="json"),
        "task": model.task,
        "classes": model.classes,
        "class_axis": setting.class_axis,
        "members": model.members,
        "weights": None if weights is None else dict(zip(model.members, weights, strict=True)),
        "intercept": model.intercept,
        "details": {name: np.asarray(value).tolist() for name, value in model.details.items()},
        "training_rows": setting.n,
        "range": setting.value_range,
        "seed": model.seed,
        "certificate": model.certificate and asdict(model.certificate),
        "no_certificate": model.no_certificate,
    }
    text = validated(_File, content, "the model", "key").model_dump_json(indent=2) + "\n"
    write_whole(path, lambda draft: draft.write_bytes(text.encode()))


def load_model(path: str | Path, *, plugins: Iterable[PluginSource] = ()) -> Model:
    """The model in a file. `plugins` supply a loss, or a rule without weights, of your own."""
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}; check the path")
    if (content := _content(Path(path))) is None:
        raise InputError(f"{path} is not an aggbench model; write one with `aggbench fit`")
    check_version(path, content.get("format_version"), FORMAT_VERSION)
    known = {key: value for key, value in content.items() if key in _File.model_fields}
    saved, registry = validated(_File, known, str(path), "key"), registry_with(plugins)
    custom = saved.output == "custom"
    if saved.loss not in registry.losses or (
        custom and saved.aggregator not in registry.aggregators
    ):
        missing = saved.aggregator if saved.loss in registry.losses else saved.loss
        raise InputError(f"{path} needs the plugin that defines {missing!r}; give it with --plugin")
    loss = registry.losses.create(saved.loss, saved.loss_parameters)
    if loss.predicts != "number" and not saved.classes:
        raise InputError(f"{path}: the {loss.name} loss needs `classes`; fit the model again")
    rule = registry.aggregators.create(saved.aggregator, saved.parameters) if custom else None
    try:
        details = {name: np.array(value, np.float64)[()] for name, value in saved.details.items()}
    except (TypeError, ValueError):
        raise InputError(f"{path}: `details` must hold numbers; fit the model again") from None
    weights = saved.weights and np.array([saved.weights[member] for member in saved.members])
    known_ranges = saved.range, loss.range(saved.range, saved.class_axis)
    return Model(
        saved.aggregator,
        saved.parameters,
        saved.output,
        rule or _WeightedSum(),
        Fit(None if saved.weights is None else np.asarray(weights), saved.intercept, details),
        Setting(loss, saved.members, saved.training_rows, saved.class_axis, *known_ranges),
        saved.task,
        saved.classes,
        saved.seed,
        saved.certificate,
        saved.no_certificate,
    )


def _content(path: Path) -> dict[str, Any] | None:
    return marked(path.read_bytes(), FORMAT)
