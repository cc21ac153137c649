"""What must hold for every rule under every loss that it takes."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings

import aggbench
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import PredictionTable
from aggbench.evaluation.training import train
from aggbench.problems.encoding import encode
from aggbench.registry.loading import registry_with
from aggbench.seeds import stream
from batch_cases import CONVEX, LOSSES, RULES, applies, named, plain, risk, seeds, table

every_loss = pytest.mark.parametrize(("loss", "kind"), LOSSES)
few = settings(max_examples=4)


def weighing(loss):
    return [r for r in RULES if applies(r, loss) and r not in ("median", "trimmed_mean")]


@every_loss
@few
@given(seed=seeds)
def test_reordering_members_permutes_the_weights(loss, kind, seed):
    predictions, target = table(seed, kind, n=60)
    order = np.random.default_rng(seed).permutation(4)
    for rule in weighing(loss):
        if loss == "zero_one" and rule in ("erm", "greedy"):
            continue  # error counts tie, and a tie goes to the first member
        first = aggbench.fit(predictions, target, rule, named(loss)).weights
        second = aggbench.fit(predictions[:, order], target, rule, named(loss)).weights
        assert second == pytest.approx(first[order], abs=1e-6), rule


@every_loss
@few
@given(seed=seeds)
def test_a_row_of_weight_two_is_that_row_twice(loss, kind, seed):
    predictions, target = table(seed, kind)
    counts = np.random.default_rng(seed).integers(0, 4, len(target))
    for rule in weighing(loss):
        weighted = aggbench.fit(predictions, target, rule, loss, sample_weight=counts)
        repeated = aggbench.fit(predictions.repeat(counts, 0), target.repeat(counts), rule, loss)
        assert weighted.weights == pytest.approx(repeated.weights, abs=1e-6), rule
        assert weighted.intercept == pytest.approx(repeated.intercept, abs=1e-6), rule


@pytest.mark.parametrize("loss", ["squared", "absolute", "pinball", "huber"])
@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_defaults_are_free_of_units(loss, factor, shift):
    predictions, target = table(3, n=80)
    for rule in weighing(loss):
        if not (shift and rule == "nnls"):
            moved = aggbench.fit(predictions * factor + shift, target * factor + shift, rule, loss)
            usual = aggbench.fit(predictions, target, rule, loss)
            assert moved.weights == pytest.approx(usual.weights, abs=1e-5 if shift else 1e-8), rule


@pytest.mark.parametrize(("loss", "kind"), CONVEX)
@pytest.mark.parametrize(("n", "members"), [(40, 5), (6, 12), (8, 300)])
@settings(max_examples=2)
@given(seed=seeds)
def test_each_fast_path_equals_the_plain_loss(loss, kind, n, members, seed):
    predictions, target = table(seed, kind, n, members)
    fast, slow = named(loss), plain(named(loss))
    objective = partial(risk, fast, predictions, target)
    for rule in ("greedy", "star", "stacking"):
        ours, theirs = (aggbench.fit(predictions, target, rule, one) for one in (fast, slow))
        lead = objective(theirs.weights) - objective(ours.weights)
        assert abs(lead) < 1e-7, rule
        if rule == "stacking":
            assert -ours.details["gap"] - 1e-14 <= lead <= theirs.details["gap"] + 1e-14
            assert ours.details["gap"] < 1e-9


@every_loss
@pytest.mark.parametrize("counted", [False, True])
def test_a_batch_equals_its_samples_one_by_one(loss, kind, counted):
    predictions, target = table(5, kind, n=12)
    coded, rows = encode(PredictionTable(predictions, 1.0 * target, tuple("abcd")), named(loss))
    setting = Setting(rows.loss, coded.members, 20, kind == "classes")
    draws, streams = np.random.default_rng(1).integers(12, size=(10, 20)), partial(stream, 0)
    if counted:
        counts = np.array([np.bincount(one, minlength=12) for one in draws], dtype=float)
        samples = CountedSamples(rows, counts, setting, streams, shuffled=True)
    else:
        samples = ListedSamples(rows, draws, setting, streams, np.arange(10))
    for name in weighing(loss):
        rule = registry_with(()).aggregators.create(name, {})
        together = train(rule, samples).fits.weights
        for r in (0, 4, 9):
            alone = train(rule, samples.listed(r).batch).fits.weights[0]
            assert together[r] == pytest.approx(alone, abs=1e-6), name


@every_loss
def test_a_rule_that_does_not_apply_says_why(loss, kind):
    for rule in RULES:
        if not applies(rule, loss):
            with pytest.raises(aggbench.NotApplicable, match=loss):
                aggbench.fit(*table(0, kind), rule, loss)
