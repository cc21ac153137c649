"""Population risks, and the faults that must cost one replicate only."""

from functools import partial

import numpy as np
import pytest

import aggbench
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.rows import Rows, member_residuals
from aggbench.contracts.setting import Setting
from aggbench.evaluation.scoring import Scorer
from aggbench.evaluation.training import train
from aggbench.seeds import stream
from aggbench_plugins.aggregators.ols import OrdinaryLeastSquares
from batch_cases import LOSSES, member_losses, named, risk, table


def population(name, kind, n):
    predictions, target = table(0, kind, n)
    rows = Rows(predictions, 1.0 * target, named(name))
    return rows, Setting(rows.loss, tuple("abcd"), n, kind == "classes")


@pytest.mark.parametrize(("name", "kind"), LOSSES)
@pytest.mark.parametrize("n", [20, 2500])
@pytest.mark.parametrize("most_repeats", [1, 3])
def test_risks_of_mixtures(name, kind, n, most_repeats):
    rows, setting = population(name, kind, n)
    counts = np.arange(n) % most_repeats + 1
    weights = np.random.default_rng(0).dirichlet(np.ones(4), 300)
    found = Scorer(rows, 1.0 * counts, setting).mixture_risks(weights)
    repeated = rows.predictions.repeat(counts, axis=0), rows.target.repeat(counts)
    assert found[::37] == pytest.approx([risk(rows.loss, *repeated, w) for w in weights[::37]])


@pytest.mark.parametrize(("name", "kind"), [("squared", "number"), ("huber", "number"), LOSSES[8]])
@pytest.mark.parametrize("n", [20, 2500])
def test_risks_of_blends_with_an_intercept(name, kind, n):
    rows, setting = population(name, kind, n)
    rng = np.random.default_rng(0)
    fits = aggbench.Fits(rng.normal(size=(5, 4)), rng.normal(size=5))
    found = Scorer(rows, np.ones(n), setting).risks(OrdinaryLeastSquares(), fits, setting, 5)
    blended = rows.predictions @ fits.weights.T + fits.intercepts
    assert found == pytest.approx(member_losses(rows.loss, blended, rows.target).mean(axis=0))


def fail():
    raise RuntimeError("no luck")


@pytest.mark.parametrize(
    ("kind", "flawed", "reason"),
    [
        ("mixture", fail, "no luck"),
        ("mixture", lambda: [np.nan, 1, 0, 0], "not finite"),
        ("mixture", lambda: [1, 1, 0, 0], "sum to 1"),
        ("mixture", lambda: [1, 0], "one per member"),
        ("custom", lambda: lambda p: fail(), "no luck"),
        ("custom", lambda: lambda p: p[:, 0] * np.nan, "not finite"),
        ("custom", lambda: lambda p: p, "shape"),
    ],
)
def test_a_fault_costs_only_its_own_replicate(kind, flawed, reason):
    rows, setting = population("squared", "number", 4)

    class Unlucky(aggbench.Aggregator):
        name = "unlucky"
        output = kind

        def fit(self, sample):
            if sample.target[0] == rows.target[2]:
                return flawed()
            return [1, 0, 0, 0] if kind == "mixture" else lambda p: p[:, 0]

    samples = ListedSamples(rows, np.arange(4)[:, None], setting, partial(stream, 0), np.arange(4))
    scorer = Scorer(rows, np.ones(4), setting)
    trained, risks = scorer.score(Unlucky(), train(Unlucky(), samples), setting)
    assert list(trained.succeeded) == [0, 1, 3]
    assert reason in str(trained.faults[2])
    assert risks == pytest.approx([np.mean((rows.predictions[:, 0] - rows.target) ** 2)] * 3)


def test_the_folds_of_a_huge_sample_share_it_out_at_random():
    rows, setting = population("squared", "number", 2)
    counts = np.tile([3e6, 1e6 + 1], (400, 1))
    samples = CountedSamples(rows, counts, setting, partial(stream, 0), shuffled=True)
    ((_, folds),) = samples.folds(4)
    assert [set(fold.weights.sum(axis=1)) for fold in folds] == [{1e6 + 1}] + [{1e6}] * 3
    total = sum(fold.sums(member_residuals) for fold in folds)
    assert total == pytest.approx(counts @ (rows.predictions - rows.target[:, None]))
    hypergeometric = 1e6 * 0.75 * 0.25 * 0.75
    assert folds[2].weights[:, 0].var() == pytest.approx(hypergeometric, rel=0.25)
