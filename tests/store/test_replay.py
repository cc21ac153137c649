import pytest

import aggbench
from aggbench.replaying import replay


@pytest.mark.parametrize("n", [1, 10, 1000])
@pytest.mark.parametrize("rule", ["watched", "exponential_weights"])
def test_a_replay_gives_the_stored_row(project, run, rule, n):
    scores = run(aggregators=[rule], n=n, replicates=24).scores
    project.fits()
    again = replay(project.out, rule, 23)
    assert len(project.fits()) == (rule == "watched")
    row = scores.filter(**again.key).row(0, named=True)
    assert again.risk == pytest.approx(row["risk"], rel=1e-12)
    assert again.estimation_excess == pytest.approx(row["estimation_excess"], rel=1e-9)
    assert again.sample.predictions.shape == (n, 3)


def test_the_command_shows_the_fit_or_the_traceback(project, run, cli):
    run()
    command = ("replay", project.out, "--aggregator", "watched", "--replicate", 2, "--n", 20)
    shown = cli(*command)
    assert shown.status == 0
    assert "weight of a: 0." in shown.out
    project.order("raise", 20)
    failed = cli(*command)
    assert failed.status == 1
    assert 'rules.py", line' in failed.err


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("erm", 0), {}, "choose one n with --n: '10', '20'"),
        (("erm", 0), {"n": 11}, "unknown n '11'"),
        (("ern", 0), {"n": 10}, "did you mean 'erm'"),
        (("erm", 4), {"n": 10}, "from 0 to 3"),
    ],
)
def test_a_replicate_that_is_not_there_is_refused(project, arguments, options, message):
    with pytest.raises(aggbench.InputError, match=message):
        replay(project.study(), *arguments, **options)


def test_a_scripts_own_rule_must_be_given_again(tmp_path):
    class First(aggbench.Aggregator):
        name = "first"

        def fit(self, sample):
            return aggbench.Fit([1.0, 0.0])

    study = {"n": 10, "replicates": 3, "problems": [{"dataset": "two_constants"}]}
    aggbench.run(study | {"aggregators": [First()]}, tmp_path / "out", report=False)
    with pytest.raises(aggbench.InputError, match=r"does not keep.*--plugin.*aggregator 'first'"):
        replay(tmp_path / "out", "first", 0)
    assert list(replay(tmp_path / "out", "first", 0, plugins=[First]).fit.weights) == [1, 0]
