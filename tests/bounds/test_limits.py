"""The numerical routines behind the bounds, against slower and plainer calculations."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import binom

from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.numerics.binomial import binomial_lower, binomial_upper
from aggbench.numerics.kl import kl_lower, kl_upper, xi
from aggbench.numerics.mixing import mix_rows
from aggbench_plugins.bounds._betting import sequence_limits
from aggbench_plugins.bounds._coin_betting import dual_minima
from aggbench_plugins.losses.absolute import Absolute

seeds = st.integers(0, 10**6)


def exact_kl(a, b):
    with localcontext(prec=80):
        a, b = Decimal(a), Decimal(b)
        return sum(p * (p / q).ln() for p, q in ((a, b), (1 - a, 1 - b)) if p)


def test_reference_functions(reference):
    expected = reference["functions"]
    assert {n: xi(int(n)) for n in expected["xi"]} == pytest.approx(expected["xi"], abs=1e-9)
    assert kl_upper(0.1, 0.05) == pytest.approx(expected["klup(0.1,0.05)"], abs=1e-11)
    assert kl_lower(0.1, 0.05) == pytest.approx(expected["kllo(0.1,0.05)"], abs=1e-11)
    assert kl_upper(0, 0.05) == pytest.approx(expected["klup(0,0.05)"], abs=1e-11)


@pytest.mark.parametrize("n", [99_999, 100_000, 300_000])
def test_xi_is_its_definition_where_the_expansion_takes_over(n):
    k = np.arange(n + 1)
    assert -1e-11 < xi(n) / binom.pmf(k, n, k / n).sum() - 1 < 1e-8


def test_kl_inverses_round_outward_and_no_further():
    rng = np.random.default_rng(0)
    tiny = 10.0 ** rng.uniform(-18, 0, 150)
    means = np.concatenate([[0.0, 1.0], rng.random(200), tiny, 1 - tiny])
    budgets = 10.0 ** rng.uniform(-14, 1.7, len(means))
    limits = kl_upper(means, budgets), kl_lower(means, budgets)
    for a, c, upper, lower in zip(means, budgets, *limits, strict=True):
        assert lower <= a <= upper
        assert upper == 1 or exact_kl(a, upper) >= c
        assert lower == 0 or exact_kl(a, lower) >= c
        assert exact_kl(a, max(a, upper * (1 - 1e-12))) <= c


def test_kl_inverse_at_its_edges():
    assert kl_upper([0.3, 0.3, 0.0], [0, math.inf, 0]) == pytest.approx([0.3, 1, 0], abs=1e-13)
    assert np.isnan(kl_upper(math.nan, 1))


@given(st.integers(1, 40), st.floats(0, 1), st.floats(1e-9, 0.99))
def test_binomial_limits_hold_in_exact_arithmetic(n, share, delta):
    k = min(int(share * n), n - 1)

    def tail(p):
        return sum(math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k + 1))

    upper = Fraction(float(binomial_upper(k, n, delta)))
    assert tail(upper) <= delta <= tail(upper * Fraction(1 - 1e-11))
    assert binomial_lower(n - k, n, delta) == pytest.approx(float(1 - upper), abs=1e-15)


def test_binomial_limit_of_a_huge_sample_is_the_normal_one():
    width = binomial_upper(3e11, 10**12, 0.05) - 0.3
    assert width == pytest.approx(1.6448536 * math.sqrt(0.21e-12), rel=1e-4)


def random_losses(rng, shape):
    styles = (rng.random(shape), rng.random(shape) ** 8, rng.random(shape) < rng.random())
    return [*styles, np.full(shape, rng.choice([0, 0.4, 1]))][rng.integers(4)].astype(float)


@given(seeds, st.sampled_from([1, 2, 30, 3000]), st.sampled_from([1e-200, 1e-4, 0.05, 0.9]))
def test_betting_limit_is_the_least_rejected_mean(seed, m, delta):
    x = random_losses(np.random.default_rng(seed), m)
    steps = np.arange(2, m + 2)
    variances = (0.25 + np.cumsum((x - (0.5 + np.cumsum(x)) / steps) ** 2)) / steps
    bets = np.minimum(1, np.sqrt(-2 * math.log(delta) / (m * np.r_[0.25, variances[:-1]])))

    def rejected(u):
        with np.errstate(divide="ignore"):
            return np.cumsum(np.log1p(bets * (u - x))).max() >= -math.log(delta)

    limit = sequence_limits(x[None], delta)[0]
    assert limit == 1 or rejected(limit)
    assert not rejected(max(limit - 1e-9, 0))


def coin_betting(losses, counts, weights, cost):
    members = tuple(map(str, range(len(weights))))
    rows, n = Rows(losses, np.zeros(len(losses)), Absolute()), int(counts.sum())
    samples = CountedSamples(rows, counts[None] * 1.0, Setting(Absolute(), members, n), None)
    return dual_minima(samples, (0, 1), weights[None], np.array([cost]))[0]


@settings(max_examples=6)
@example(1410, 0.05, True)  # Newton's steps circle a kink here
@given(seeds, st.sampled_from([1e-3, 0.05, 0.7, 5.0]), st.booleans())
def test_coin_betting_finds_the_least_of_its_dual(seed, cost, equal):
    rng = np.random.default_rng(seed)
    losses = np.column_stack([random_losses(rng, 40) for _ in range(3)])
    counts, w = np.ones(40) if equal else rng.integers(1, 9, 40), rng.dirichlet(np.ones(3))

    def dual(logs):
        v = 1 + np.exp(logs)
        return w @ v - math.exp(counts @ np.log(v - losses) @ w / counts.sum() - cost)

    box = [(-30, 6)] * 3
    least = min(minimize(dual, [start] * 3, bounds=box, tol=1e-14).fun for start in (-3, 0, 3))
    assert coin_betting(losses, counts, w, cost) == pytest.approx(min(least, 1), abs=2e-5)


@given(seeds, st.sampled_from([1e-11, 1e-6, 0.01, 2.0, 50.0]))
def test_coin_betting_is_the_kl_bound_on_coins_and_below_it_otherwise(seed, cost):
    rng = np.random.default_rng(seed)
    counts, one = rng.integers(1, 50, 2), np.ones(1)
    expected = kl_upper(counts[1] / counts.sum(), cost)
    coins = coin_betting(np.array([[0.0], [1.0]]), counts, one, cost)
    assert expected - 1e-14 <= coins <= expected + 1e-8
    losses, w = np.column_stack([random_losses(rng, 2) for _ in range(4)]), np.full(4, 0.25)
    mean = counts @ losses @ w / counts.sum()
    assert mean <= coin_betting(losses, counts, w, cost) <= kl_upper(mean, cost) + 1e-8


def test_coin_betting_spends_its_budget_in_the_primal():
    x = np.random.default_rng(1).random(50) ** 3
    m = coin_betting(x[:, None], np.ones(50), np.ones(1), 0.1)
    bets = 0, 1 / (1 - m)
    best = minimize_scalar(lambda b: -np.log1p(b * (m - x)).mean(), bounds=bets, method="bounded")
    assert -best.fun == pytest.approx(0.1, rel=1e-5)


@pytest.mark.parametrize("shape", [(5, 4), (200, 4), (200, 4, 3)])
def test_mixing_rows_is_the_plain_sum(shape):
    rng = np.random.default_rng(0)
    values, index = rng.random(shape), rng.integers(shape[0], size=(6, 7))
    weights = rng.normal(size=(6, 4)) * (rng.random((6, 4)) < 0.8)
    expected = np.einsum("rtm...,rm->rt...", values[index], weights)
    assert mix_rows(values, index, weights) == pytest.approx(expected)
