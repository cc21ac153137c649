"""The scripts that fit and measure `auto` work on the rule's own code."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import aggbench
from aggbench_plugins.aggregators._auto_posterior import posterior_blend
from aggbench_plugins.aggregators._auto_prior import fitted_constants


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts/auto")
    return importlib.import_module


@pytest.fixture
def table(script):
    rng = np.random.default_rng(0)
    members = rng.normal(size=(500, 1)) + 0.5 * rng.normal(size=(500, 3))
    return script("cases").number_table(members, members @ [0.8, 0.5, -0.2] + rng.normal(size=500))


def test_the_fitting_sees_the_blend_that_a_user_gets_and_its_excess_risk(table):
    evidence = table.evidence(100, 1, np.random.default_rng(1))
    blend = np.append(*posterior_blend(evidence, fitted_constants(), hedged=True))
    members, target = table.predictions.astype(float), table.target
    rows = np.random.default_rng(1).integers(500, size=100)
    model = aggbench.fit(members[rows], target[rows], "auto")
    assert blend == pytest.approx([*model.weights, model.intercept])
    ours, least = (
        np.mean((each.predict(members) - target) ** 2)
        for each in (model, aggbench.fit(members, target, "ols"))
    )
    assert np.sum((table.root @ (blend - table.best)) ** 2) == pytest.approx(ours - least, rel=1e-4)


def test_no_untouched_data_set_has_another_part(script):
    sources = script("sources")

    def names(*groups):
        return {source.name for group in groups for listed in group.values() for source in listed}

    seen = names(sources.TUNING, sources.DEVELOPMENT) | set(sources.FURTHER.split())
    assert names(sources.UNTOUCHED).isdisjoint(seen)


def test_jax_finds_the_slope_that_numpy_shows(table):
    jax, constants = pytest.importorskip("jax"), fitted_constants()
    evidence = table.evidence(100, 1, np.random.default_rng(1))

    def first_weight(change, evidence):
        changed = {name: values * (1 + change) for name, values in constants.items()}
        return posterior_blend(evidence, changed)[0][0, 0]

    slope = (first_weight(1e-6, evidence) - first_weight(-1e-6, evidence)) / 2e-6
    assert jax.jit(jax.grad(first_weight))(0.0, evidence) == pytest.approx(slope, rel=0.01)
