"""Stacking on samples so large that the solver sets some rows or members aside."""

import numpy as np
import pytest
from scipy.optimize import linprog

import aggbench
from batch_cases import named, plain, table


def least_pinball(predictions, target, shares, tau):
    """By the dual linear program."""
    members = predictions.shape[1]
    constraints = np.column_stack([(target[:, None] - predictions).T, np.ones(members)])
    bounds = [*zip(-tau * shares, (1 - tau) * shares, strict=True), (None, None)]
    costs = np.append(np.zeros(len(target)), -1)
    return -linprog(costs, constraints, np.zeros(members), bounds=bounds).fun / shares.sum()


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "values alone"])
@pytest.mark.parametrize("flaw", ["none", "ties", "wild", "heavy rows", "offset", "periodic"])
def test_the_risk_is_the_least(flaw, declared):
    predictions, target = table(3, n=3000, members=6)
    rng, shares = np.random.default_rng(0), np.ones(3000)
    if flaw == "ties":
        predictions, target = predictions.round(), target.round()
        predictions[:1800] = target[:1800, None]
    elif flaw == "wild":
        predictions[::50, 0] *= 1e4
    elif flaw == "heavy rows":
        shares = rng.pareto(0.8, 3000) + 0.01
    elif flaw == "periodic":
        # The rows that the estimate starts from say nothing of the rest.
        predictions[::37, 5] = target[::37]
    offset, loss = 1e6 * (flaw == "offset"), named("pinball")
    weights = aggbench.fit(
        predictions + offset,
        target + offset,
        "stacking",
        loss if declared else plain(loss),
        sample_weight=shares,
    ).weights
    errors = target - predictions @ weights
    found = np.average(np.maximum(0.8 * errors, -0.2 * errors), weights=shares)
    least = least_pinball(predictions, target, shares, 0.8)
    assert found == pytest.approx(least, rel=1e-8 if declared else 1e-6)


@pytest.mark.parametrize("shared", [0, 3], ids=["every member helps", "few help"])
def test_many_members_are_solved_a_few_at_a_time(shared):
    rng = np.random.default_rng(0)
    target = rng.normal(size=600)
    common = shared * rng.normal(size=(600, 3)) @ rng.random((3, 210))
    predictions = target[:, None] + common + rng.normal(size=(600, 210))
    weights = aggbench.fit(predictions, target, "stacking", named("pinball")).weights
    errors = target - predictions @ weights
    least = least_pinball(predictions, target, np.ones(600), 0.8)
    assert np.maximum(0.8 * errors, -0.2 * errors).mean() == pytest.approx(least, rel=1e-8)
    assert (np.count_nonzero(weights) > 100) == (not shared)
