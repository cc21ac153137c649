"""The promises of `auto`, through `aggbench.fit`."""

import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aggbench
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.loss import Loss
from aggbench.contracts.rows import Rows
from aggbench.seeds import stream
from aggbench_plugins.aggregators.auto import Auto


class Poisson(Loss):
    """A user's loss that is defined only for positive predictions."""

    name = "poisson"

    def values(self, predictions, target):
        return predictions - target - target * np.log(predictions / target)


NUMBERS = ["squared", "absolute", {"name": "pinball", "tau": 0.8}, "huber"]
KINDS = [
    *((loss, "number") for loss in NUMBERS),
    (Poisson(), "number"),
    ("hinge", "score"),
    *((loss, shape) for loss in ("log", "brier", "zero_one") for shape in ("binary", "classes")),
]
quickly = settings(max_examples=8, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)


def table(shape, rows, members, seed):
    """Members that see a timid and noisy version of the truth, the later ones with more noise."""
    rng, noise = np.random.default_rng(seed), np.linspace(0.2, 1.0, members)
    if shape == "number":
        truth = rng.normal(size=rows)
        seen = 0.6 * truth[:, None] + noise * rng.normal(size=(rows, members))
        return 20 + seen, 20.3 + truth + 0.5 * rng.normal(size=rows)
    truth = 2 * rng.normal(size=(rows, 3 if shape == "classes" else 2))
    target = (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)
    seen = 0.5 * truth[:, None] + noise[:, None] * rng.normal(size=(rows, members, truth.shape[1]))
    shares = np.exp(seen) / np.exp(seen).sum(axis=2, keepdims=True)
    forms = {"classes": shares, "binary": shares[..., 1], "score": shares[..., 1] - 0.5}
    return forms[shape], target


def auto(predictions, target, loss="squared", **options):
    return aggbench.fit(predictions, target, "auto", loss, **options)


def risk(model, predictions, target):
    combined = model.predict(predictions)
    if model.setting.loss.predicts == "label" and combined.ndim == 1:
        return np.mean(combined.round() != target)
    return model.setting.loss.values(combined[:, None], target[:, None].astype(float)).mean()


@pytest.mark.parametrize(("loss", "shape"), KINDS)
def test_it_beats_greedy_on_new_rows(loss, shape):
    new, risks = table(shape, 4000, 12, 99), {"auto": 0.0, "greedy": 0.0}
    for seed in range(8):
        for rule in risks:
            risks[rule] += risk(aggbench.fit(*table(shape, 150, 12, seed), rule, loss), *new)
    assert risks["auto"] < risks["greedy"]


@pytest.mark.parametrize(("loss", "shape"), KINDS)
@quickly
@given(seed=seeds, rows=st.integers(5, 60), members=st.integers(2, 12))
def test_a_row_of_weight_two_is_that_row_twice(loss, shape, seed, rows, members):
    predictions, target = table(shape, rows, members, seed)
    counts = np.random.default_rng(seed).integers(1, 4, rows)
    weighted = auto(predictions, target, loss, sample_weight=counts)
    repeated = auto(predictions.repeat(counts, axis=0), target.repeat(counts), loss)
    assert weighted.weights == pytest.approx(repeated.weights, abs=1e-6)
    assert weighted.intercept == pytest.approx(repeated.intercept, abs=1e-5)
    for name, value in weighted.details.items():
        assert value == pytest.approx(repeated.details[name], abs=1e-6)


@pytest.mark.parametrize(("loss", "shape"), KINDS)
@quickly
@given(seed=seeds, rows=st.integers(1, 60), members=st.integers(2, 12))
def test_reordering_members_permutes_the_weights(loss, shape, seed, rows, members):
    predictions, target = table(shape, rows, members, seed)
    order = np.random.default_rng(seed).permutation(members)
    reordered = auto(predictions[:, order], target, loss).weights
    assert reordered == pytest.approx(auto(predictions, target, loss).weights[order], abs=1e-6)


@pytest.mark.parametrize("loss", NUMBERS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9), (1e-100, 0)])
def test_it_is_free_of_units(loss, scale, shift):
    predictions, target = table("number", 200, 8, 0)
    plain = auto(predictions, target, loss)
    moved = auto(predictions * scale + shift, target * scale + shift, loss)
    assert moved.weights == pytest.approx(plain.weights, abs=1e-5)
    back = (moved.predict(predictions * scale + shift) - shift) / scale
    assert back == pytest.approx(plain.predict(predictions), abs=1e-4)


@pytest.mark.parametrize(("loss", "shape"), KINDS)
@pytest.mark.parametrize("copies", [1, 3])
def test_identical_members_are_passed_on(loss, shape, copies):
    predictions, target = table(shape, 40, 1, 0)
    same = predictions.repeat(copies, axis=1)
    expected = aggbench.fit(same, target, "uniform", loss).predict(same)
    assert auto(same, target, loss).predict(same) == pytest.approx(expected)


@pytest.mark.parametrize(("loss", "shape"), KINDS)
@pytest.mark.parametrize("rows", [1, 2, 10])
def test_few_rows_and_many_duplicate_members_give_a_tame_fit(loss, shape, rows):
    predictions, target = table(shape, rows, 20, rows)
    model = auto(predictions.repeat(2, axis=1), target, loss)
    assert model.weights.shape == (40,)
    assert np.abs(model.weights).sum() < 8
    assert model.fit.predictor is None
    numbers = [model.weights, model.intercept, *model.details.values()]
    json.dumps([np.asarray(number).tolist() for number in numbers], allow_nan=False)


def test_with_many_rows_it_is_least_squares():
    predictions, target = table("number", 300, 5, 0)
    target += np.random.default_rng(0).exponential(size=300) * np.abs(predictions[:, 0] - 20)
    exact = np.linalg.lstsq(np.column_stack([predictions, np.ones(300)]), target)[0]
    model = auto(predictions, target, sample_weight=np.full(300, 1e9))
    assert [*model.weights, model.intercept] == pytest.approx(exact, abs=0.01)


def test_it_finds_a_blend_far_outside_the_simplex():
    predictions, _ = table("number", 500, 4, 0)
    target = predictions @ [3.0, -2.0, 0.0, 1.0] + 50
    model = auto(predictions, target + 0.01 * np.random.default_rng(1).normal(size=500))
    assert model.weights == pytest.approx([3, -2, 0, 1], abs=0.02)


@pytest.mark.parametrize("rows", [100, 1000])
@pytest.mark.parametrize(("best", "limit"), [([1.0, 0, 0], 1.3), ([0.7, 0.3, 0, 0, 0], 1.5)])
def test_it_stays_near_greedy_where_a_sparse_mixture_is_the_best_blend(best, limit, rows):
    rng, excess = np.random.default_rng(0), {"auto": 0.0, "greedy": 0.0}
    for _ in range(150):
        members = rng.normal(size=(rows, 1)) + 0.4 * rng.normal(size=(rows, len(best)))
        target = members @ best + rng.normal(size=rows)
        for rule in excess:
            model = aggbench.fit(members, target, rule)
            off = model.weights - best
            excess[rule] += off.sum() ** 2 + 0.4**2 * off @ off + model.intercept**2
    assert excess["auto"] < limit * excess["greedy"]


def test_the_sign_of_the_target_does_not_matter():
    predictions, target = table("number", 200, 8, 0)
    target += np.random.default_rng(0).exponential(size=200)
    plain, mirrored = auto(predictions, target), auto(-predictions, -target)
    assert mirrored.predict(-predictions) == pytest.approx(-plain.predict(predictions))


def test_a_perfect_member_or_mixture_is_kept():
    predictions, target = table("number", 30, 3, 0)
    assert auto(np.column_stack([predictions, target]), target).weights.tolist() == [0, 0, 0, 1]
    assert auto([[1.0, -1.0]], [0.0]).predict([[1.0, -1.0]]) == pytest.approx([0])


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_wild_member_does_little_harm(loss):
    predictions, target = table("number", 300, 6, 0)
    wild = np.column_stack([predictions, 1e8 * np.random.default_rng(1).normal(size=300)])
    tame = auto(predictions, target, loss).predict(predictions)
    assert np.std(auto(wild, target, loss).predict(wild) - tame) < 0.1


@pytest.mark.parametrize("rows", [3, 30, 1000])
def test_ordinary_rows_get_exactly_the_weighted_sum(rows):
    new, _ = table("number", 5000, 8, 99)
    for seed in range(10):
        model = auto(*table("number", rows, 8, seed))
        assert model.predict(new).tolist() == (new @ model.weights + model.intercept).tolist()


@pytest.mark.parametrize("member", range(6))
@pytest.mark.parametrize("jump", [-1e4, 1e30])
def test_a_member_that_goes_wild_on_new_rows_is_reined_in(member, jump):
    predictions, target = table("number", 300, 6, 0)
    model, selected = auto(predictions, target), aggbench.fit(predictions, target, "greedy")
    new, truth = table("number", 50, 6, 1)
    new[:, member] += jump
    errors = np.abs(model.predict(new) - truth)
    assert errors.max() < 1.001 * np.abs(new @ model.weights + model.intercept - truth).max()
    assert errors.max() < 1.001 * np.abs(selected.predict(new) - truth).max() + 10
    if selected.weights[member] == 0:
        assert errors.max() < 10


def test_the_guard_sets_in_without_a_jump():
    predictions, target = table("number", 300, 6, 0)
    model, new = auto(predictions, target), predictions[:1].repeat(4001, axis=0)
    new[:, 5] += np.linspace(-2000, 2000, 4001)
    assert np.abs(np.diff(model.predict(new))).max() <= abs(model.weights[5]) + 1e-9
    assert np.ptp(model.predict(new)) < np.ptp(new @ model.weights) / 2


def test_a_saved_model_keeps_its_guard(tmp_path):
    predictions, target = table("number", 300, 6, 0)
    model, wild = auto(predictions, target), predictions + 1e4 * (np.arange(6) == 5)
    model.save(tmp_path / "model.json")
    again = aggbench.load_model(tmp_path / "model.json").predict(wild)
    assert again.tolist() == model.predict(wild).tolist()
    assert np.abs(again - target).max() < 10


def test_one_wild_target_moves_it_far_less_than_least_squares():
    predictions, target = table("number", 300, 6, 0)
    spoilt = target + 100 * (np.arange(300) == 0)

    def moved(rule):
        before, after = (aggbench.fit(predictions, y, rule) for y in (target, spoilt))
        return np.mean((after.predict(predictions) - before.predict(predictions)) ** 2)

    assert moved("auto") < moved("ols") / 5


def test_pinball_reaches_its_quantile_from_members_that_predict_the_mean():
    predictions, target = table("number", 2000, 5, 0)
    model = auto(predictions, target, {"name": "pinball", "tau": 0.9})
    assert np.mean(target < model.predict(predictions)) == pytest.approx(0.9, abs=0.02)


def test_a_loss_of_unknown_form_gets_a_mixture():
    model = auto(*table("number", 100, 6, 0), Poisson())
    assert model.weights.min() >= 0
    assert (model.weights.sum(), model.intercept) == pytest.approx((1, 0))


@pytest.mark.parametrize("loss", ["log", "brier"])
@quickly
@given(seed=seeds, rows=st.integers(3, 200))
def test_certain_members_never_make_it_certain(loss, seed, rows):
    predictions, target = table("classes", rows, 8, seed)
    new = np.eye(3)[np.random.default_rng(seed).integers(3, size=(200, 8))]
    forecasts = auto(np.eye(3)[predictions.argmax(axis=2)], target, loss).predict(new)
    assert forecasts.min() > 0
    assert forecasts.sum(axis=1) == pytest.approx(1)


def test_calibration_is_logistic_regression_given_many_rows():
    optimize = pytest.importorskip("scipy.optimize")
    predictions, target = table("binary", 400, 1, 0)
    pair = np.column_stack([predictions, predictions + 1e-9])
    logits = np.log(predictions / (1 - predictions))[:, 0]

    def loss(point):
        return np.logaddexp(0, (1 - 2 * target) * (point[0] * logits + point[1])).mean()

    slope, bias = optimize.minimize(loss, [1.0, 0.0]).x
    forecasts = auto(pair, target, "log", sample_weight=np.full(400, 1e6)).predict(pair)
    assert forecasts == pytest.approx(1 / (1 + np.exp(-slope * logits - bias)), abs=1e-3)


def test_of_very_many_members_the_best_take_part():
    predictions, target = table("number", 50, 700, 0)
    risks = np.abs(predictions - target[:, None]).mean(axis=0)
    used = auto(predictions, target, "absolute").weights != 0
    assert used.sum() == 500
    assert risks[used].max() < risks[~used].min()


@pytest.mark.parametrize(("loss", "shape"), KINDS)
@pytest.mark.parametrize("n", [2, 40])
def test_samples_fitted_together_get_what_each_gets_alone(loss, shape, n):
    predictions, target = table(shape, 30, 4, 0)
    if shape == "number":
        # Some samples need no prior: their members agree, or one is exact, or the pilot is.
        predictions[:10], predictions[10:20, 1] = predictions[:10, :1], target[10:20]
        predictions[20:25] = target[20:25, None] + [1, -1, 1, -1]
    if loss == "zero_one":
        predictions = predictions.round() if shape == "binary" else np.eye(3)[predictions.argmax(2)]
    counts = np.random.default_rng(0).multinomial(n, np.full(30, 1 / 30), 100).astype(float)
    setting = auto(predictions, target, loss).setting
    rows, streams = Rows(predictions, target.astype(float), setting.loss), partial(stream, 0)
    together = Auto().fit_batch(CountedSamples(rows, counts, setting, streams))
    for r, held in enumerate(counts):
        own = CountedSamples(
            rows.take(np.flatnonzero(held)), held[held > 0][None], setting, streams
        )
        alone = Auto().fit_batch(own)[0]
        assert together[r].weights == pytest.approx(alone.weights, abs=1e-7)
        assert together[r].intercept == pytest.approx(alone.intercept, abs=1e-6)
        for name, value in alone.details.items():
            assert together[r].details[name] == pytest.approx(value, abs=1e-6)


def test_absolute_loss_finds_the_median_where_a_few_rows_hold_most_of_the_error():
    rng = np.random.default_rng(0)
    medians = np.exp(2.5 * rng.normal(size=20_000))
    target = medians * np.exp(rng.normal(size=len(medians)))
    members = medians[:, None] * np.exp(0.3 * rng.normal(size=(len(medians), 3))) + [0, 20, 40]
    model, best = (aggbench.fit(members, target, rule, "absolute") for rule in ("auto", "stacking"))
    assert risk(model, members, target) < 1.01 * risk(best, members, target)
