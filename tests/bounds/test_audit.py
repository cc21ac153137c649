"""The auditor, on bounds that are true and on bounds with a planted fault."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pytest

import aggbench
from aggbench.auditor.enumeration import press
from aggbench.auditor.search import audit
from aggbench.contracts.online import RegretBound
from aggbench.registry.loading import registry_with

PLANTED = Path(__file__).with_name("planted.py")
UNTIMED = {"seconds": 1e6}


@pytest.mark.parametrize("name", [bound.name for bound in registry_with().bounds])
def test_no_built_in_bound_is_violated(name):
    found = audit(name, cases=8, **UNTIMED)
    assert found.searched.cases == 8
    assert (found.violated, found.failure) == (False, None)
    assert "no proof" in found.verdict


# Naming a rule and a loss keeps these quick. The benchmarks leave all of it to the search.
@pytest.mark.parametrize(
    ("name", "rule", "loss", "delta"),
    [
        ("no_union", "erm", "zero_one", 0.25),
        ("halved", "erm", "zero_one", 0.05),
        ("gibbs_for_the_vote", "uniform", "zero_one", 0.05),
        ("binomial_on_any_loss", "erm", "absolute", 0.9),
        ("binomial_on_rounded_loss", "erm", "absolute", 0.9),
        ("fast_rate_for_erm", "erm", "zero_one", None),
    ],
)
def test_a_planted_fault_is_caught(name, rule, loss, delta):
    found = audit(name, rule, loss=loss, delta=delta, cases=100, plugins=[PLANTED], **UNTIMED)
    assert found.violated


def test_the_violation_probability_is_the_binomial_tail():
    coin = {"name": "finite", "x": [0, 1], "y": [0, 1], "probability": [0.5, 0.5]}
    member = {"name": "lookup", "predictions": {"zero": [0, 0]}}
    problem = {"dataset": coin, "dictionary": member, "loss": "zero_one"}
    study = {"n": 20, "aggregators": ["erm"], "bounds": ["halved"], "problems": [problem]}
    most = 20 * (0.5 - math.sqrt(math.log(20) / 40) / 2)
    expected = sum(math.comb(20, k) for k in range(21) if k < most) / 2**20
    row = aggbench.run(study, plugins=[PLANTED]).bounds.row(0, named=True)
    assert row["violation_rate"] == pytest.approx(expected, rel=1e-12)
    assert row["violated"]


def test_catoni_tuned_on_the_data_fails_on_a_case_that_the_search_misses():
    """It takes a delta near 1, and a rule whose temperature depends on the sample."""

    @aggbench.aggregator(output="draw", depends_on="counts")
    def tuned(sample):
        tilts = np.exp(-(0.01 if sample.risks[0] else 50) * sample.risks)
        return tilts / tilts.sum()

    outcomes = {"name": "finite", "x": [0, 1], "y": [0, 0], "probability": [0.9, 0.1]}
    members = {"name": "lookup", "predictions": {"seldom": [1, 0], "a": [0, 1], "b": [0, 1]}}
    study = {
        "n": 1,
        "delta": 0.999,
        "aggregators": ["tuned"],
        "bounds": ["catoni_tuned", "pac_bayes_kl"],
        "problems": [{"dataset": outcomes, "dictionary": members, "loss": "zero_one"}],
    }
    rates = aggbench.run(study, plugins=[PLANTED, tuned]).bounds["violation_rate"]
    assert rates[0] == pytest.approx(1)
    assert rates[1] < 0.999


@pytest.mark.parametrize("name", ["halved", "held_out_binomial", "erm_oracle"])
def test_the_search_computes_the_probability_that_the_runner_does(name):
    found = audit(name, "erm", loss="zero_one", cases=20, plugins=[PLANTED], **UNTIMED)
    pressure, case = press(found.worst, np.random.default_rng(0))
    rate = aggbench.run(case.study(), plugins=[PLANTED]).bounds["violation_rate"][0]
    assert 0 < rate == pytest.approx(pressure * case.delta, rel=1e-9)


def test_the_command_writes_a_study_that_reproduces_the_violation(cli):
    finished = cli("audit", "gibbs_for_the_vote", "--plugin", PLANTED, "--seconds", 0.2)
    assert finished.status == 1
    assert "VIOLATED" in finished.out
    study = Path("runs/audit-gibbs_for_the_vote.toml")
    row = aggbench.run(study).bounds.row(0, named=True)
    assert row["exact"]
    assert row["violation_rate"] > tomllib.loads(study.read_text())["problems"][0]["delta"]
    assert f"probability {row['violation_rate']:.6g}" in finished.out


def test_the_command_says_what_it_searched_when_it_finds_nothing(cli):
    finished = cli("audit", "occam_kl", "--aggregator", "erm(ties=last)", "--seconds", 0.1)
    assert finished.status == 0
    assert all(text in finished.out for text in ("no proof", "Searched", "erm(ties=last)"))


class NoRegret(RegretBound):
    name = "no_regret"

    def along(self, history):
        return 0.01 * history.row_weights


def test_a_false_regret_bound_is_caught_on_a_sequence(tmp_path):
    found = audit("no_regret", "ewa", loss="squared", cases=10, plugins=[NoRegret], **UNTIMED)
    assert found.violated
    found.save(tmp_path / "case.toml")
    row = aggbench.run(tmp_path / "case.toml", plugins=[NoRegret]).bounds.row(0, named=True)
    assert row["slack"] == pytest.approx(found.result["slack"])
    assert row["slack"] < 0


def test_a_bound_that_raises_within_its_assumptions_is_a_finding():
    @aggbench.bound(kind="certificate")
    def forgets_one_member(evidence):
        return 1e9 + math.log(evidence.claim.setting.size - 1)

    found = audit("forgets_one_member", cases=100, plugins=[forgets_one_member], **UNTIMED)
    assert "ValueError" in found.failure
    assert len(found.worst.members) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ocam_kl"], "did you mean 'occam_kl'"),
        (["occam_kl", "--delta", 1], "delta must lie"),
        (["occam_kl", "--seconds", 0], "positive"),
        (["occam_kl,occam_binomial"], "one name"),
        (["vote_tandem", "--aggregator", "erm", "--loss", "zero_one"], "picks one member"),
        (["occam_kl", "--out", "mine.toml"], "not from an audit"),
    ],
)
def test_bad_input(cli, arguments, message):
    Path("mine.toml").write_text("seed = 1")
    finished = cli("audit", *arguments)
    assert finished.status == 2
    assert message in finished.err
    assert Path("mine.toml").read_text() == "seed = 1"


def test_the_table_of_a_sequence_replaces_no_other_file(cli):
    Path("worst.toml.csv").write_text("my,table\n1,2\n")
    done = cli("audit", "adahedge_regret", "--seconds", 0.1, "--out", "worst.toml")
    assert done.status == 2
    assert Path("worst.toml.csv").read_text() == "my,table\n1,2\n"
