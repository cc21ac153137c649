"""`aggbench.fit`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aggbench.arrays import Interval
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.loss import Loss
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import PredictionTable
from aggbench.deploy.model import Model
from aggbench.errors import InputError, NotApplicable
from aggbench.evaluation import certificate
from aggbench.evaluation.training import train_one
from aggbench.numerics.threads import using_threads
from aggbench.problems.encoding import check_range, encode
from aggbench.problems.settings import table_setting
from aggbench.registry.entries import Choice, as_entry, rule_and_loss
from aggbench.registry.loading import PluginSource, Registry, registry_with
from aggbench.seeds import stream
from aggbench.tables.arrays import table_from_arrays
from aggbench.tables.duplicates import describe_duplicates

DELTA = 0.05


def fit(
    predictions: object,
    target: object,
    aggregator: Choice = "stacking",
    loss: Choice = "squared",
    *,
    sample_weight: ArrayLike | None = None,
    range: Interval | None = None,
    certify: bool = False,
    delta: float | None = None,
    seed: int = 0,
    plugins: Iterable[PluginSource] = (),
    **parameters: Any,
) -> Model:
    """Fit one rule to all rows. A row of weight 2 counts as that row twice.

    `parameters` are the rule's, or else the loss's. With `certify`, the model has a bound on its
    risk that fails with probability at most `delta` (0.05), or the reason why it has none.
    """
    registry = registry_with(plugins)
    kind = registry.aggregators[as_entry(aggregator)["name"]]
    if delta is not None and "delta" in kind.model_fields and not isinstance(aggregator, kind):
        parameters["delta"] = delta
    rule, loss = rule_and_loss(registry, aggregator, loss, parameters)
    if delta is not None and not certify and "delta" not in parameters:
        raise InputError("delta is the level of the certificate; add certify=True, or remove it")
    table = table_from_arrays(predictions, target, weights=sample_weight, predicts=loss.predicts)
    if notes := tuple(describe_duplicates(table)):
        table = replace(table, notes=notes)
    level = (DELTA if delta is None else delta) if certify else None
    return fit_table(table, [rule], loss, registry, value_range=range, seed=seed, delta=level)


def fit_table(
    table: PredictionTable,
    rules: Iterable[Aggregator],
    loss: Loss,
    registry: Registry,
    *,
    value_range: Interval | None,
    seed: int,
    delta: float | None,
) -> Model:
    """Fit the first of `rules` that applies. Without `delta` no certificate is sought."""
    with using_threads():
        table, rows = encode(table, loss)
        if value_range is not None:
            value_range = _checked(value_range)
            check_range(table, loss, value_range)
        setting = table_setting(table, rows, value_range, len(rows))
        rule = _first_that_applies(rules, setting)
        counts = np.ones(len(rows)) if table.weights is None else table.weights
        samples = CountedSamples(rows, counts[None], setting, partial(stream, seed))
        model = Model(
            rule.name,
            rule.model_dump(mode="json"),
            rule.output_in(setting),
            rule,
            train_one(rule, samples),
            setting,
            table.task,
            table.classes,
            seed,
            no_certificate="none was asked for; pass certify=True",
            notes=table.notes,
        )
        if delta is None:
            return model
        try:
            found = certificate.certify(rule, samples, model.fit, delta, registry.bounds)
        except NotApplicable as why:
            return replace(model, no_certificate=str(why))
        return replace(model, certificate=found, no_certificate=None)


def _first_that_applies(rules: Iterable[Aggregator], setting: Setting) -> Aggregator:
    reasons = []
    for rule in rules:
        try:
            rule.check(setting)
        except NotApplicable as why:
            reasons.append(f"{rule.name} does not apply: {why}")
        else:
            return rule
    raise NotApplicable("; ".join(reasons))


def _checked(value_range: Interval) -> Interval:
    if len(value_range) != 2 or not -np.inf < value_range[0] < value_range[1] < np.inf:
        raise InputError(f"range must be finite LO HI with LO below HI (got {list(value_range)})")
    return float(value_range[0]), float(value_range[1])
