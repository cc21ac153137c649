import itertools
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import aggbench
from aggbench.planning import plan
from aggbench.protocols.sequential import PROTOCOL
from aggbench.registry.loading import registry_with
from aggbench.study.loading import load_study
from online.streams import forecasts

seeds = st.integers(0, 10**6)
BOUNDED = {
    "ewa_regret": {"name": "ewa", "eta": 2.0},
    "exp_concave_regret": {"name": "ewa", "eta": 0.5, "gradient": False},
    "fixed_share_regret": {"name": "fixed_share", "eta": 2.0, "alpha": 0.1},
    "adahedge_regret": {"name": "adahedge", "gradient": False},
    "mlpoly_regret": {"name": "mlpoly_paper", "gradient": False},
}


def study(predictions, target, aggregators, columns=None, **options):
    names = [f"m{j}" for j in range(np.shape(predictions)[1])]
    frame = pl.DataFrame(np.array(predictions, float), schema=names, orient="row")
    extra = {"y": np.array(target, float), "t": np.arange(len(target))} | (columns or {})
    frame = frame.hstack(pl.DataFrame(extra))
    problem = {"table": frame, "target": "y", "time": "t", "members": names, "loss": "squared"}
    return {"problems": [problem | {"aggregators": aggregators, "bounds": []} | options]}


def run(*arguments, **options):
    return aggbench.run(study(*arguments, **options))


def row_losses(*arguments, **options):
    (cell,) = plan(load_study(study(*arguments, **options)), registry_with(), print)
    return [one["rows"]["loss"].to_numpy() for one in PROTOCOL.measure(cell, range(1), float)]


def test_regrets_match_a_search_of_every_sequence():
    predictions, target = forecasts(0, rows=7, members=3)
    row = run(predictions, target, ["boa"], switches=2).summary.row(0, named=True)
    total = ((aggbench.online(predictions, target, "boa").predictions - target) ** 2).sum()
    losses = (predictions - target[:, None]) ** 2
    paths = (p for p in itertools.product(range(3), repeat=7) if np.count_nonzero(np.diff(p)) <= 2)
    grid = np.array([(a, b, 200 - a - b) for a in range(201) for b in range(201 - a)]) / 200
    mixtures = ((grid @ predictions.T - target) ** 2).sum(axis=1)
    assert row["risk"] == pytest.approx(total / 7)
    assert row["regret"] == pytest.approx(total - losses.sum(axis=0).min())
    assert row["mixture_regret"] == pytest.approx(total - mixtures.min(), abs=1e-3)
    least = min(losses[range(7), path].sum() for path in paths)
    assert row["switching_regret"] == pytest.approx(total - least)


def test_a_member_does_not_win_by_sleeping_through_a_hard_row():
    results = run([[1, 2], [10, np.nan]], [0, 0], ["mlpoly"])
    assert results.summary["best_member"].to_list() == ["m0"]
    members = results.tables["members"].select("risk", "awake_rows", "awake_risk")
    assert members.rows() == [(50.5, 2, 50.5), (52, 1, 4)]
    assert results.tables["member_regrets"]["regret"].to_list() == [2.25 - 1, 2.25 - 4]
    assert results.tables["awake"].filter(member="m1")["share"].to_list() == [1, 0]


def test_series_are_played_and_judged_apart_in_any_row_order():
    tables = [forecasts(seed, asleep=0.1, unknown=0.1) for seed in (0, 1)]
    apart = pl.concat(run(*table, ["mlpoly", "erm"]).summary for table in tables)
    order = np.random.default_rng(0).permutation(80)
    columns = {"t": order % 40, "s": order // 40}
    joined = (np.concatenate(part)[order] for part in zip(*tables, strict=True))
    together = run(*joined, ["mlpoly", "erm"], columns, series="s")
    for name in ("regret", "mixture_regret", "switching_regret", "scored_rows"):
        assert_allclose(together.summary[name], apart[name][:2] + apart[name][2:])
    last = together.tables["regret_paths"].filter(step=40, aggregator="mlpoly").sort("series")
    assert_allclose(last["regret"], apart["regret"][::2])


@pytest.mark.parametrize(("window", "refit", "delay"), [(None, 1, 0), (5, None, 2), (None, 4, 0)])
def test_a_batch_rule_is_refitted_on_its_window(window, refit, delay):
    predictions, target = forecasts(2)
    losses = (predictions - target[:, None]) ** 2
    expected = (predictions.mean(axis=1) - target) ** 2
    for t in range(delay + 1, 40):
        stop = t - delay - (t - delay - 1) % (refit or 1)
        expected[t] = losses[t, losses[max(0, stop - (window or 40)) : stop].sum(axis=0).argmin()]
    (found,) = row_losses(predictions, target, ["erm"], window=window, refit=refit, delay=delay)
    assert_allclose(found, expected)


def test_rules_that_do_not_learn_use_the_awake_members_alone():
    predictions, target = forecasts(0, members=7, asleep=0.3)
    median, mean = row_losses(predictions, target, ["median", "uniform"])
    assert_allclose(median, (np.nanmedian(predictions, axis=1) - target) ** 2)
    assert_allclose(mean, (np.nanmean(predictions, axis=1) - target) ** 2)


@given(seeds, st.integers(0, 3), st.integers(1, 3), st.integers(0, 15))
def test_no_rule_of_a_study_sees_the_future(seed, delay, block, row):
    predictions, target = forecasts(seed, rows=16, asleep=0.1)
    hidden = (np.arange(16) >= row - row % block - delay) & (np.arange(16) != row)
    rules, options = ["mlpoly", "stacking", "uniform"], {"delay": delay, "block": block}
    first, second = (
        np.array(row_losses(predictions, y, rules, **options))
        for y in (target, target + 9 * hidden)
    )
    assert_array_equal(first[:, row], second[:, row])


def test_bounds_take_their_published_values(reference):
    data, expected = reference["regression"]["input"], reference["online"]["expected"]
    rules = [rule | {"gradient": False} for rule in BOUNDED.values()]
    results = run(
        data["predictions"], data["y"], rules, bounds=[*BOUNDED], range=[0, 1], switches=1
    )
    found = results.bounds.filter(status="ok").unique("bound", keep="first", maintain_order=True)
    spreads = np.ptp((np.array(data["predictions"]).T - data["y"]) ** 2, axis=0)
    hoeffding, log_m = 2 * (spreads**2).sum() / 8, math.log(3)
    variance = expected["adahedge"]["plain"]["V"]
    assert dict(zip(found["bound"], found["value"] * 8, strict=True)) == pytest.approx(
        {
            "ewa_regret": log_m / 2 + hoeffding,
            "exp_concave_regret": log_m / 0.5,
            "fixed_share_regret": (2 * log_m + math.log(10) - 6 * math.log(0.9)) / 2 + hoeffding,
            "adahedge_regret": 2 * math.sqrt(variance * log_m)
            + spreads.max() * (4 * log_m / 3 + 2),
            "mlpoly_regret": max(expected["mlpoly_paper"]["plain"]["G4_bounds"]),
        }
    )


@given(seeds, st.sampled_from(["squared", "absolute"]), st.booleans())
def test_bounds_hold_at_every_step_of_hostile_sequences(seed, loss, weighted):
    rng = np.random.default_rng(seed)
    target = np.cumsum(rng.random(60) < rng.choice([0.05, 0.5, 1])) % 2
    predictions = np.column_stack([np.zeros(60), np.ones(60), rng.random(60)])
    columns = {"w": rng.uniform(0.2, 1, 60) if weighted else np.ones(60)}
    options = {"bounds": [*BOUNDED], "range": [0, 1], "loss": loss, "weight": "w", "switches": 3}
    results = run(predictions, target, [*BOUNDED.values()], columns, **options)
    held, paths = results.bounds.filter(status="ok"), results.tables["bound_paths"]
    assert held["bound"].n_unique() == (5 if loss == "squared" else 4)
    assert (held["violation_rate"] == 0).all()
    assert (paths["regret"] <= paths["value"] + 1e-9).all()


@pytest.mark.parametrize(
    ("asleep", "options", "reason"),
    [
        (0.2, {}, "every member awake"),
        (0, {"delay": 1}, "before the next forecast"),
        (0, {"aggregators": ["ewa"], "bounds": ["ewa_regret"]}, "fixed in advance"),
        (0, {"bounds": ["progressive_validation"]}, "i.i.d."),
        (0, {"aggregators": ["exponential_weights"], "bounds": ["hoeffding_oracle"]}, "i.i.d."),
    ],
)
def test_a_bound_whose_assumptions_fail_gives_a_reason(asleep, options, reason):
    options = {"aggregators": ["adahedge"], "bounds": ["adahedge_regret"]} | options
    row = run(*forecasts(0, asleep=asleep), **options).bounds.row(0, named=True)
    assert (row["status"], row["value"]) == ("not_applicable", None)
    assert reason in row["reason"]


def test_verdicts_tell_a_real_gain_from_one_slow_swing():
    predictions, target = forecasts(0, rows=600)
    predictions[:, 0] += 5
    assert run(predictions, target, ["mlpoly"]).summary["verdict"].to_list() == ["better"]
    # The same gain in one stretch only. Rows taken as independent would give t = 8.
    predictions, target = np.zeros((600, 2)), np.zeros(600)
    predictions[:60, 0] = 4
    row = run(predictions, target, ["mlpoly"]).summary.row(0, named=True)
    assert (row["verdict"], row["difference"] < -0.3) == ("unclear", True)


def test_chart_tables_are_bounded_and_carry_real_dates():
    predictions, target = forecasts(0, rows=3000, members=50, asleep=0.1)
    days = np.datetime64("2001-01-01") + np.arange(3000)
    tables = run(predictions, target, ["boa"], {"t": days}).tables
    weights = tables["weight_paths"]
    assert (len(weights), len(tables["awake"])) == (200 * 13, 200 * 40)
    assert_allclose(weights.group_by("time").agg(pl.sum("weight"))["weight"], 1)
    assert weights["time"].max().date() == days[-1].item()


def test_a_population_is_not_played_as_a_sequence():
    with pytest.raises(aggbench.InputError, match="no order in time"):
        aggbench.run({"problems": [{"dataset": "bernoulli", "protocol": "sequential"}]})


def test_online_to_batch_bounds_hold_under_resample():
    problem = {
        "dataset": {"name": "bernoulli", "p": 0.7},
        "dictionary": {"name": "constants", "values": [0.1, 0.6, 0.9]},
    }
    results = aggbench.run(
        {
            "n": 50,
            "replicates": 2000,
            "aggregators": ["boa"],
            "bounds": ["online_to_batch", "progressive_validation"],
            "problems": [problem],
        }
    )
    mean, certificate = results.bounds.to_dicts()
    assert 0 < mean["slack"] < 0.05
    assert certificate["violation_upper"] < 0.05
    # In the mean, the loss met is the first bound, whose other terms cancel.
    deviation = math.sqrt(math.log(20) / 100)
    assert certificate["value"] - deviation == pytest.approx(mean["value"], abs=0.002)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "epf-prices/Forecasts_DE_DNN_LEAR_ensembles.csv",
            ["--target", "Real price", "--protocol", "sequential", "--block", "24"],
        ),
        (
            "solar-flares/SF.FC.C1.csv",
            ["--target", "rlz.C1", "--time", "VALID_DATE", "--missing", "<0", "--loss", "log"],
        ),
        (
            "spf-recession/spf.gdp.long.csv",
            [
                *("--target", "gdp.first.recess", "--time", "DATE.FC.due", "--ignore", "0"),
                *("--member-column", "ID", "--value-column", "Prob.Forecast"),
                *("--where", "FC.Horizon=1", "--delay", "1"),
            ],
        ),
    ],
)
def test_published_tables(cli, real_table, name, options):
    done = cli("run", real_table(name), *options, "--out", "out", "--no-report")
    assert done.status == 0, done.err
    risks = dict(aggbench.load("out").summary.select("aggregator", "risk").rows())
    assert all(risk < 1.1 * risks["uniform"] for risk in risks.values())


def test_the_default_threshold_of_huber_reads_no_later_row():
    predictions, target = forecasts(0, rows=30, members=4)
    wilder = predictions * np.where(np.arange(30) < 20, 1, 50)[:, None]
    calm, wild = (
        row_losses(each, target, ["ewa"], loss="huber")[0] for each in (predictions, wilder)
    )
    assert_array_equal(calm[:20], wild[:20])
    track = aggbench.online(predictions, target, "ewa", "huber")
    errors, threshold = np.abs(track.predictions - target), np.ptp(predictions[0])
    expected = np.where(errors < threshold, errors**2 / 2, threshold * (errors - threshold / 2))
    assert_allclose(calm, expected)


def test_a_given_reference_is_not_reported_as_the_best_mixture():
    # The even mixture errs by 2 on every row, and no mixture by less.
    predictions = [[1, 3], [3, 1]] * 10
    page = run(predictions, np.zeros(20), ["ewa"], reference_risk=0.25)._repr_html_()
    assert "the best fixed mixture 4," in page
