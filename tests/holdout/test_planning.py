import gc
import weakref
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import aggbench
from aggbench import Dataset, InputError
from aggbench.planning import problems as planning

TABLE = pl.DataFrame(np.random.default_rng(0).uniform(size=(40, 3)), schema=["a", "b", "y"])
COIN = {
    "dataset": {"name": "bernoulli", "p": 0.5},
    "dictionary": {"name": "constants", "values": [0.25, 0.75]},
}


def run(*problems, plugins=()):
    study = {"n": 5, "replicates": 4, "bounds": [], "problems": list(problems)}
    return aggbench.run(study, plugins=plugins)


def test_a_table_runs_both_protocols_with_the_rules_that_apply():
    labels = (TABLE > 0.5).cast(pl.Int64)
    summary = run({"table": labels, "target": "y", "loss": "zero_one"}).summary
    assert set(summary["status"]) == {"ok"}
    assert "stacking" not in summary["aggregator"]
    for protocol in ("holdout", "resample"):
        names = set(summary.filter(protocol=protocol)["aggregator"])
        assert names >= {"exponential_weights", "randomized", "erm", "uniform"}
    named = run({"table": labels, "target": "y", "loss": "zero_one", "aggregators": "stacking"})
    assert set(named.summary.filter(aggregator="stacking")["status"]) == {"not_applicable"}


def test_one_row_gets_resample_and_the_reason():
    results = run({"table": TABLE[:1], "target": "y"})
    assert set(results.summary["protocol"]) == {"resample"}
    assert "holdout needs 2 rows" in results.tables["problems"]["notes"][0]


def test_a_tiny_table_gets_fewer_folds_unless_their_number_was_given():
    tiny = {"table": TABLE[:3], "target": "y", "protocol": "holdout"}
    assert run(tiny).tables["recommendation"]["folds"].item() == 3
    with pytest.raises(InputError, match="use --folds 3"):
        run(tiny | {"folds": 5})


def test_a_dataset_that_raises_fails_only_its_own_cells():
    class Broken(Dataset):
        name = "broken"

        def population(self, n, rng):
            raise RuntimeError("no data today")

    results = run(COIN | {"dataset": "broken"}, COIN, plugins=[Broken])
    assert set(results.failures["problem"]) == {"broken-constants"}
    assert "no data today" in results.failures["reason"][0]
    assert set(results.summary.filter(problem="bernoulli-constants")["status"]) == {"ok"}


@pytest.mark.parametrize(
    "later", [COIN | {"dataset": "bernouli"}, COIN | {"aggregators": [{"name": "erm", "tie": 1}]}]
)
def test_names_are_checked_before_any_table_is_read(later):
    with pytest.raises(InputError, match="did you mean"):
        run({"table": "absent.csv", "target": "y"}, later)


@pytest.mark.parametrize(
    "options",
    [{"delay": 1}, {"protocol": "sequential", "group": "a"}, {"fold": "a", "folds": 3}],
)
def test_an_option_that_nothing_reads_is_refused(options):
    with pytest.raises(InputError, match="has no effect"):
        run({"table": TABLE, "target": "y"} | options)


def test_a_law_has_no_rows_to_hold_out():
    with pytest.raises(InputError, match="outcomes of a law"):
        run(COIN | {"dataset": {"name": "bernoulli", "p": 0.3}, "protocol": "holdout", "folds": 2})


def test_losses_of_one_kind_share_one_reading(monkeypatch):
    reads, read = [], planning.read_table
    monkeypatch.setattr(planning, "read_table", lambda *a, **k: reads.append(1) or read(*a, **k))
    run({"table": TABLE, "target": "y", "loss": ["squared", "absolute"], "aggregators": "erm"})
    assert len(reads) == 1


def test_a_study_whose_only_problem_fails_ends_with_status_1(cli):
    Path("mine.py").write_text("import aggbench\n@aggbench.dataset\ndef broken(rng):\n    1 / 0\n")
    Path("s.toml").write_text('plugins = "mine.py"\n[[problems]]\ndataset = "broken"\n')
    done = cli("run", "s.toml", "--out", "out")
    assert done.status == 1
    assert "ZeroDivisionError" in aggbench.load("out").failures["reason"][0]


def test_a_folds_rows_are_freed_without_a_garbage_collection():
    copies, alive = [], []

    @aggbench.aggregator
    def watchful(sample):
        alive.append(sum(copy() is not None for copy in copies))
        copies.append(weakref.ref(sample.rows))
        return np.eye(sample.setting.size)[sample.batch.risks.argmin()]

    gc.disable()
    try:
        run({"table": TABLE, "target": "y", "protocol": "holdout", "aggregators": [watchful]})
    finally:
        gc.enable()
    assert set(alive) == {0}
