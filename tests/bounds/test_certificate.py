"""The certificate of one fitted model."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.stats import beta

from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.errors import NotApplicable
from aggbench.evaluation.certificate import certify
from aggbench.evaluation.training import train_one
from aggbench.registry.loading import registry_with
from aggbench.seeds import stream

REGISTRY = registry_with()
# Member 0 errs on 10 rows of 100, member 1 on 40 others.
WRONG = np.column_stack([np.arange(100) < 10, np.arange(100) >= 60]).astype(float)


def certificate(rule, loss, predictions, **changes):
    loss, rule = REGISTRY.losses.create(loss), REGISTRY.aggregators.create(rule)
    n, members = predictions.shape
    setting = Setting(loss, tuple(map(str, range(members))), n, False, (0, 1), (0, 1))
    rows, setting = Rows(predictions, np.zeros(n), loss), replace(setting, **changes)
    samples = CountedSamples(rows, np.ones((1, n)), setting, partial(stream, 0))
    return certify(rule, samples, train_one(rule, samples), 0.05, REGISTRY.bounds)


def test_a_selected_classifier_pays_for_the_members_and_no_more():
    found = certificate("erm", "zero_one", WRONG)
    assert found.contenders == ("occam_binomial",)
    assert found.value == pytest.approx(beta.isf(0.05 / 2, 11, 90))


def test_each_contender_gets_its_share_of_delta_and_a_vote_is_not_given_a_gibbs_bound():
    found = certificate("exponential_weights", "zero_one", WRONG)
    assert (found.bound, found.controls, len(found.contenders)) == ("vote_occam", "risk", 3)
    assert found.value == pytest.approx(2 * beta.isf(0.05 / 2 / 3, 11, 90))


@pytest.mark.parametrize("rule", ["uniform", "median"])
def test_a_rule_that_does_not_learn_is_certified_on_all_rows(rule):
    found = certificate(rule, "squared", np.tile(WRONG, (4, 1)))
    assert (found.contenders, found.controls) == (("held_out_betting",), "risk")
    assert 0.125 < found.value < 0.125 + math.sqrt(math.log(20) / 800) / 2


def test_on_a_short_sample_the_kl_bound_joins_the_bets():
    found = certificate("erm", "squared", np.zeros((10, 1)))
    assert (found.bound, found.value) == ("occam_kl", pytest.approx(1 - 0.025**0.1))


def test_the_contenders_do_not_depend_on_the_data():
    found = [certificate("stacking", "squared", table) for table in (WRONG, 0.5 + WRONG / 9)]
    assert found[0].contenders == found[1].contenders


@pytest.mark.parametrize("rule", ["erm", "uniform"])
def test_a_sorted_table_does_not_mislead_the_bets(rule):
    losses = np.linspace(0, 1, 1000)[:, None]
    assert certificate(rule, "absolute", losses).value > 0.45


@pytest.mark.parametrize(
    ("rule", "changes", "reason"),
    [
        ("erm", {"loss_range": None}, "--range LO HI"),
        ("erm", {"not_iid": "the rows have dates"}, "the rows have dates"),
        ("erm", {"row_weights": True}, "weights"),
        ("ols", {}, "simplex"),
    ],
)
def test_the_reason_why_there_is_none(rule, changes, reason):
    with pytest.raises(NotApplicable, match=reason):
        certificate(rule, "squared", WRONG, **changes)
