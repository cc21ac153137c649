import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import aggbench
from aggbench.report.charts.history import history_charts
from aggbench.tracking import history


def timings(name, seconds, calibration=None, node="here"):
    benchmark = {
        "fullname": "test_fit",
        "stats": {"min": seconds, "q1": 1.02 * seconds},
        "extra_info": {"calibration_seconds": calibration} if calibration else {},
    }
    content = {"machine_info": {"node": node}, "benchmarks": [benchmark], "datetime": name}
    Path(name).write_text(json.dumps(content))
    return name


@pytest.mark.parametrize(
    ("seconds", "calibration", "node", "status"),
    [
        (1.1, 1, "here", 0),
        (1.5, 1, "here", 1),
        (3.0, 3, "slow machine", 0),
        (0.75, 0.5, "fast machine", 1),
        (1.5, None, "here", 1),
        (1.5, None, "elsewhere", 2),
    ],
)
def test_times_are_judged_against_the_calibration(cli, seconds, calibration, node, status):
    files = timings("base.json", 1, 1), timings("new.json", seconds, calibration, node)
    assert cli("compare", *files).status == status


def test_a_users_benchmark_can_be_compared(cli):
    Path("mine.py").write_text("import aggbench\n@aggbench.aggregator\ndef mine(): return [1, 0]")
    Path("test_mine.py").write_text(
        "import aggbench\n"
        "def test_mine(benchmark):\n"
        "    aggbench.time_aggregator(benchmark, 'mine', rows=9, members=2, plugins=['mine.py'])"
    )
    options = ["--benchmark-json=run.json", "--benchmark-max-time=0.01"]
    # pytest-benchmark turns itself off where it finds the variables of a parallel test run.
    alone = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", *options]
    subprocess.run(command, check=True, capture_output=True, env=alone)
    (change,) = aggbench.compare("run.json", "run.json").changes
    assert (change.quantity, change.verdict) == ("time / calibration", "unchanged")


def test_a_history_keeps_each_run_once_and_charts_it(cli):
    for seed in (0, 1):
        problem = {"dataset": "bernoulli", "dictionary": {"name": "constants", "values": [0, 0.4]}}
        study = {"seed": seed, "n": 3, "exact_limit": 0, "bounds": [], "problems": [problem]}
        last = aggbench.run(study | {"aggregators": ["erm"]}, f"run{seed}", report=False)
    assert cli("history", "log.jsonl", "run0", "run1", "run1", timings("t.json", 2, 4)).status == 0
    runs = history.read(Path("log.jsonl"))
    assert len(runs) == 3
    assert runs[1]["machine"] == last.manifest["machine"]["id"]
    assert runs[1]["points"][0]["risk"] == last.summary["risk"].item()
    assert runs[2]["points"][0]["time"] == 0.5
    assert len([chart.to_dict() for chart in history_charts(runs)]) == 3
    assert "Time / calibration" in Path("log.html").read_text()


def test_a_history_never_touches_other_files(cli):
    Path("notes.jsonl").write_text("my notes")
    Path("log.html").write_text("my page")
    assert cli("history", "notes.jsonl", timings("t.json", 1)).status == 2
    assert cli("history", "log.jsonl", "t.json").status == 2
    assert (Path("notes.jsonl").read_text(), Path("log.html").read_text()) == (
        "my notes",
        "my page",
    )


def test_a_history_of_format_1_always_loads():
    runs = history.read(Path(__file__).parents[1] / "fixtures" / "history_v1.jsonl")
    assert [len(run["points"]) for run in runs] == [5, 5]
    assert [chart.title.subtitle[0][:4] for chart in history_charts(runs)] == ["Risk", "Time"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade aggbench"),
        ({"format_version": "one"}, "format version 'one'"),
        ({"points": [{"rule": "erm"}]}, "line 1 of log.jsonl"),
        ({"machine": None}, "machine must be a valid string"),
    ],
)
def test_a_damaged_history_gets_a_message(cli, change, message):
    stored = Path(__file__).parents[1] / "fixtures" / "history_v1.jsonl"
    Path("log.jsonl").write_text(
        json.dumps(json.loads(stored.read_text().splitlines()[0]) | change)
    )
    done = cli("history", "log.jsonl")
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize("seconds", [float("nan"), float("inf"), 0])
def test_a_time_that_is_none_does_not_pass_the_gate(cli, seconds):
    done = cli("compare", timings("a.json", 1), timings("b.json", seconds))
    assert done.status == 2
    assert "b.json: a time of" in done.err
