"""Each bound against values that were computed outside this code."""

from functools import partial

import numpy as np
import pytest

from aggbench.contracts.bound import Claim, Evidence
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import Fits
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.evaluation.bounds import Judge, why_not
from aggbench.registry.loading import registry_with
from aggbench.seeds import stream

REGISTRY = registry_with()
STREAMS = partial(stream, 0)
GIBBS = {
    "C1_occam_hoeffding": ("occam_hoeffding", {}),
    "C1_occam_kl": ("occam_kl", {}),
    "C2_mcallester": ("pac_bayes_mcallester", {}),
    "C3_kl_xi": ("pac_bayes_kl", {}),
    "C3_kl_2sqrtn": ("pac_bayes_kl", {"constant": "root"}),
    "C4_catoni_C_0.5": ("pac_bayes_catoni", {"c": 0.5}),
    "C5_lambda": ("pac_bayes_lambda", {}),
    "C6_empirical_bernstein": ("pac_bayes_empirical_bernstein", {}),
    "C7_unexpected_bernstein": ("pac_bayes_unexpected_bernstein", {}),
    "C8_split_kl_mu_0.5": ("pac_bayes_split_kl", {}),
    "C9_coin_betting_anytime": ("pac_bayes_coin_betting", {"anytime": True}),
    "C9_coin_betting_xi": ("pac_bayes_coin_betting", {}),
}
SQUARED = GIBBS | {"C10_pairwise_squared": ("pac_bayes_pairwise", {})}
ZERO_ONE = GIBBS | {
    "C1_occam_binomial": ("occam_binomial", {}),
    "V1_first_order": ("vote_first_order", {}),
    "V2_tandem": ("vote_tandem", {}),
    "V3_chebyshev_cantelli": ("vote_chebyshev_cantelli", {}),
}


def bound_on(name, parameters, loss, predictions, target, counts, fits, **given):
    """The bound for one sample; with `counts=None` the rows are listed in their order."""
    loss, width = REGISTRY.losses.create(loss), given.get("width", 1.0)
    rows = Rows(np.array(predictions, float), np.array(target, float), loss)
    n = len(rows) if counts is None else int(sum(counts))
    members = tuple(map(str, range(rows.predictions.shape[1])))
    setting = Setting(loss, members, n, False, (0, width), loss.range((0, width), False))
    if counts is None:
        samples = ListedSamples(rows, np.arange(n)[None], setting, STREAMS, np.arange(1))
    else:
        samples = CountedSamples(rows, np.array([counts], float), setting, STREAMS, shuffled=True)
    claim = Claim(REGISTRY.aggregators.create(given.get("rule", "uniform")), setting)
    bound = REGISTRY.bounds.create(name, parameters)
    assert why_not(bound, claim, population=True) is None
    value, terms = Judge(Evidence(claim, samples, fits, 0.05, given.get("risks"))).evaluate(bound)
    assert sum(terms.values()) == pytest.approx(value, abs=1e-12)
    return value[0]


@pytest.mark.parametrize("key", SQUARED)
@pytest.mark.parametrize(("width", "listed"), [(1.0, False), (1.0, True), (7.0, False)])
def test_certificates_on_squared_loss(reference, key, width, listed):
    data, case = reference["regression"]["input"], reference["bounded_losses"]
    times = 25 if listed else 1
    rows = (width * np.repeat(data[part], times, axis=0) for part in ("predictions", "y"))
    fits = Fits(np.array([case["input"]["rho"]]))
    counts = None if listed else [25] * 8
    value = bound_on(*SQUARED[key], "squared", *rows, counts, fits, width=width)
    assert value / width**2 == pytest.approx(case["expected"][key], abs=1e-9)


@pytest.mark.parametrize("key", ZERO_ONE)
def test_certificates_on_zero_one_loss(reference, key):
    case = reference["zero_one_losses"]
    given, expected = case["input"], case["expected"][key]
    rows = given["loss_rows"], [0] * 8, given["row_counts"]
    value = bound_on(*ZERO_ONE[key], "zero_one", *rows, Fits(np.array([given["rho"]])))
    assert value == pytest.approx(expected["bound"] if "V3" in key else expected, abs=1e-9)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("T1_hoeffding", "held_out_hoeffding"),
        ("T1_kl", "held_out_kl"),
        ("T3_empirical_bernstein", "held_out_empirical_bernstein"),
        ("T4_betting", "held_out_betting"),
        ("T4_betting", "occam_betting"),
    ],
)
def test_limits_for_one_predictor(reference, key, name):
    losses = np.tile(reference["held_out"]["input"]["block"], 5)
    value = bound_on(name, {}, "absolute", losses[:, None], 0 * losses, None, Fits(np.ones((1, 1))))
    assert value == pytest.approx(reference["held_out"]["expected"][key], abs=1e-9)


@pytest.mark.parametrize("errors", [0, 10])
def test_clopper_pearson(reference, errors):
    rows = [[0], [1]], [0, 0], [100 - errors, errors]
    value = bound_on("held_out_binomial", {}, "zero_one", *rows, Fits(np.ones((1, 1))))
    assert value == pytest.approx(reference["functions"][f"binup({errors},100,0.05)"], abs=1e-9)


@pytest.mark.parametrize(
    ("key", "name", "rule", "details"),
    [
        ("B1_eta_1", "hoeffding_oracle", "exponential_weights", {"eta": 1}),
        ("B2_eta_1", "hoeffding_difference_oracle", "randomized", {"eta": 1}),
        ("B3_probability", "erm_oracle", "erm", {}),
        ("B3_expectation", "erm_oracle_mean", "erm", {}),
        ("B4_probability", "erm_realizable", "erm", {}),
        ("B5_eta_0.5", "progressive_mixture_oracle", "progressive_mixture", {"eta": 0.5}),
        ("B6_eta_0.25", "exponential_weights_oracle_mean", "exponential_weights", {"eta": 0.25}),
        ("B7_probability", "q_aggregation_oracle", "q_aggregation", {"nu": 0.5, "gap": 0}),
    ],
)
def test_oracle_allowances(reference, key, name, rule, details):
    members = np.linspace(0, 1, 10)
    fits = Fits(np.full((1, 10), 0.1), details={k: np.array([v]) for k, v in details.items()})
    value = bound_on(name, {}, "squared", [members], [0], [1000], fits, rule=rule, risks=members**2)
    assert value == pytest.approx(reference["oracle_allowances"]["expected"][key], abs=1e-9)
