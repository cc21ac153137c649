import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import aggbench
from online.streams import RULES, forecasts, probabilities

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "online_state_v1.json"
START = np.datetime64("2024-03-01T00")
seeds, rules, delays = st.integers(0, 10**6), st.sampled_from(RULES), st.integers(0, 4)
blocks = st.sampled_from([1, 1, 2, 5, "day"])


def layout(seed, rows=40):
    """Times with repeats and gaps, in three series."""
    rng = np.random.default_rng(seed)
    return START + np.cumsum(rng.choice([0, 0, 1, 7], rows)), rng.choice(list("abc"), rows)


def is_revealed(source, row, times, series, delay, block):
    if series[source] != series[row]:
        return False
    steps = sorted(set(times[series == series[row]]))
    step = steps.index(times[row])
    if block == "day":
        opening = sum(time < times[row].astype("datetime64[D]") for time in steps)
    else:
        opening = step - step % block
    return steps.index(times[source]) < opening - delay


@settings(max_examples=60)
@given(seeds, rules, delays, blocks, st.integers(0, 39), st.sampled_from([50.0, np.nan]))
def test_no_output_depends_on_an_outcome_not_yet_revealed(seed, rule, delay, block, row, other):
    predictions, target = forecasts(seed, asleep=0.2)
    times, series = (part[np.random.default_rng(seed).permutation(40)] for part in layout(seed))
    hidden = [not is_revealed(source, row, times, series, delay, block) for source in range(40)]
    first, second = (
        aggbench.online(predictions, y, rule, delay=delay, block=block, times=times, series=series)
        for y in (target, np.where(hidden, other, target))
    )
    assert_array_equal(first.weights[row], second.weights[row])
    assert_array_equal(first.predictions[row], second.predictions[row])


@given(seeds, delays, blocks)
def test_every_revealed_outcome_is_used(seed, delay, block):
    (predictions, target), (times, series) = forecasts(seed), layout(seed)
    track = aggbench.online(
        predictions, target, "boa", delay=delay, block=block, times=times, series=series
    )
    past = [k for k in range(40) if is_revealed(k, 39, times, series, delay, block)]
    alone = aggbench.online(predictions[[*past, 39]], target[[*past, 39]], "boa")
    assert_array_equal(track.weights[39], alone.weights[-1])


@pytest.mark.parametrize("delay", [0, 3])
def test_a_changed_target_shows_first_after_its_delay(delay):
    predictions, target = forecasts(0)
    changed = target + 5 * (np.arange(40) == 5)
    first, second = (aggbench.online(predictions, y, "ewa", delay=delay) for y in (target, changed))
    assert (first.predictions != second.predictions).argmax() == 6 + delay


@settings(max_examples=60)
@given(seeds, rules, delays, blocks, st.sets(st.integers(1, 39), max_size=4), st.booleans())
def test_pieces_equal_one_pass(tmp_path_factory, seed, rule, delay, block, cuts, timed):
    predictions, target = forecasts(seed, asleep=0.2, unknown=0.2)
    rng = np.random.default_rng(seed)
    rows = {"awake": rng.choice([0.5, 1], (40, 4)), "sample_weight": rng.uniform(0.5, 2, 40)}
    if timed or block == "day":
        rows["times"], rows["series"] = layout(seed)
    whole = aggbench.online(predictions, target, rule, delay=delay, block=block, **rows)
    path, weights = tmp_path_factory.mktemp("state") / "state.json", []
    for piece in np.split(np.arange(40), sorted(cuts)):
        own = {name: values[piece] for name, values in rows.items()}
        if piece[0]:
            track = aggbench.load_state(path).update(predictions[piece], target[piece], **own)
        else:
            track = aggbench.online(
                predictions[piece], target[piece], rule, delay=delay, block=block, **own
            )
        track.state.save(path)
        weights.append(track.weights)
    assert_array_equal(np.vstack(weights), whole.weights)
    assert track.state.series == whole.state.series
    assert_array_equal(track.next_weights, whole.next_weights)


@pytest.mark.parametrize(("delay", "block"), [(0, 1), (2, 1), (1, 3)])
def test_forecasting_first_and_revealing_later_equals_one_pass(delay, block):
    predictions, target = forecasts(0, rows=12)
    whole = aggbench.online(predictions, target, "boa", delay=delay, block=block)
    state = aggbench.online(predictions[:1], target[:1], "boa", delay=delay, block=block).state
    for t in range(1, 12):
        assert_array_equal(state.next_weights, whole.weights[t])
        track = state.update(predictions[t : t + 1])
        assert track.predictions[0] == whole.predictions[t]
        state = track.state.reveal([target[t]])
    with pytest.raises(aggbench.InputError, match="no row awaits"):
        state.reveal([1.0])


def test_classes_and_defaults_with_units_carry_over_to_a_single_row(tmp_path):
    shares, codes = probabilities(0)
    labels = np.array(["cat", "dog", "owl"])[codes]
    for table, loss in [((shares, labels), "log"), (forecasts(0), "huber")]:
        whole = aggbench.online(*table, "boa", loss)
        aggbench.online(table[0][:38], table[1][:38], "boa", loss).state.save(tmp_path / "s.json")
        state = aggbench.load_state(tmp_path / "s.json").update(table[0][38:39]).state
        last = state.reveal(table[1][38:39]).update(table[0][39:], table[1][39:])
        assert_array_equal(last.predictions[0], whole.predictions[39])
        assert_array_equal(last.next_weights, whole.next_weights)


def test_a_frame_may_lose_and_gain_members():
    predictions, target = forecasts(0, members=3)
    predictions[:20, 2] = predictions[20:, 0] = np.nan
    frame = pl.DataFrame(predictions, schema=["left", "stayed", "joined"])
    state = aggbench.online(frame[:20].drop("joined"), target[:20], "boa").state
    track = state.update(frame[20:].select("joined", "stayed"), target[20:])
    assert track.members == ("left", "stayed", "joined")
    assert_allclose(track.weights, aggbench.online(frame, target, "boa").weights[20:], atol=1e-12)


def test_rows_out_of_step_are_refused():
    state = aggbench.online([[1, 2]], [1], times=[5]).state
    for rows, context, message in [
        ([[1, 2]], {"times": [4]}, "earlier than a row"),
        ([[1, 2]], {}, "had numeric times, but these have no times"),
        ([[1, 2]], {"times": [6], "series": ["a"]}, "had no series"),
        ([[1, 2, 3]], {"times": [6]}, "there are 2 members"),
    ]:
        with pytest.raises(aggbench.InputError, match=message):
            state.update(rows, [1], **context)


def test_a_file_of_version_1_still_resumes():
    # It holds the first three of these rows.
    rows, target = [[1, 3], [2, np.nan], [2, 5], [4, 6], [5, 5]], [1, 2, 3, 4, 5]
    days = np.datetime64("2024-03-01") + np.arange(5)
    whole = aggbench.online(rows, target, "boa", delay=1, times=days)
    track = aggbench.load_state(VERSION_1).update(rows[3:], target[3:], times=days[3:])
    assert_allclose(track.weights, whole.weights[3:])
    assert_allclose(track.next_weights, whole.next_weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a saved online state"),
        ({"version": 2}, "version 2"),
        ({"member_memory": [[[0.0]]]}, "do not fit together"),
        ({"members": ["only"]}, "do not fit together"),
        ({"first_steps": []}, "do not fit together"),
        ({"delay": -1}, "delay must"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    (path := tmp_path / "s.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(aggbench.InputError, match=message):
        aggbench.load_state(path)


@pytest.fixture
def daily():
    predictions, target = forecasts(0, rows=30, members=2)
    days = np.datetime64("2024-03-01") + np.arange(30) // 2
    columns = {"day": days, "shop": ["x", "y"] * 15, "a": predictions[:, 0], "b": predictions[:, 1]}
    return pl.DataFrame(columns | {"sales": target})


def test_the_command_follows_a_growing_file_whose_last_outcomes_are_missing(cli, daily):
    options = ["--target", "sales", "--time", "day", "--series", "shop", "--aggregator", "boa"]
    daily.write_csv("all.csv")
    assert cli("online", "all.csv", *options, "--out", "whole.csv").status == 0
    parts = []
    for stop in (24, 26, 28, 30):
        known = pl.when(pl.int_range(stop) < stop - 2).then("sales")
        daily[:stop].with_columns(known).write_csv("today.csv")
        given = options if stop == 24 else []
        done = cli("online", "today.csv", *given, "--state", "s.json", "--out", "new.csv")
        assert done.status == 0, done.err
        parts.append(pl.read_csv("new.csv"))
    assert pl.concat(parts).equals(pl.read_csv("whole.csv"))
    before = Path("s.json").read_text()
    assert "No new rows" in cli("online", "today.csv", "--state", "s.json").out
    assert Path("s.json").read_text() == before


def test_a_revised_row_is_not_learned_twice_and_an_empty_column_does_not_join(cli, daily):
    daily = daily.with_columns(unused=None)
    daily.write_csv("first.csv")
    daily.with_columns(pl.col("a") + 1).write_csv("revised.csv")
    options = ["--target", "sales", "--time", "day", "--series", "shop", "--state", "s.json"]
    assert cli("online", "first.csv", *options, "--members", "a,b,unused").status == 0
    assert "No new rows" in cli("online", "revised.csv", "--state", "s.json").out
    daily[:2].with_columns(pl.col("day").dt.offset_by("1y")).write_csv("later.csv")
    assert "New members" not in cli("online", "later.csv", "--state", "s.json").out
    assert aggbench.load_state("s.json").members == ("a", "b")


def test_the_command_takes_one_row_with_no_outcome_and_keeps_its_rule(cli, daily):
    daily[:29].write_csv("past.csv")
    daily[29:].drop("sales").write_csv("next.csv")
    options = ["--target", "sales", "--time", "day", "--series", "shop", "--state", "s.json"]
    assert cli("online", "past.csv", *options).status == 0
    refused = cli("online", "next.csv", "--state", "s.json", "--delay", "1")
    assert (refused.status, "was started with delay 0" in refused.err) == (2, True)
    assert cli("online", "next.csv", "--state", "s.json", "--out", "new.csv").status == 0
    whole = aggbench.online(daily["a", "b"], daily["sales"], series=daily["shop"])
    assert pl.read_csv("new.csv")["prediction"].to_list() == [pytest.approx(whole.predictions[29])]


def test_the_command_never_replaces_someone_elses_file(cli, daily):
    daily.write_csv("all.csv")
    Path("mine.csv").write_text(precious := "time,prediction,sales\n1,2,3\n")
    options = ["--target", "sales", "--time", "day", "--series", "shop", "--state", "s.json"]
    done = cli("online", "all.csv", *options, "--out", "mine.csv")
    assert (done.status, "not an earlier file of forecasts" in done.err) == (2, True)
    assert Path("mine.csv").read_text() == precious
    assert not Path("s.json").exists()


def test_saving_a_state_replaces_only_another_state(tmp_path):
    state = aggbench.online(*forecasts(0)).state
    (notes := tmp_path / "notes.json").write_text('{"mine": 1}')
    with pytest.raises(aggbench.InputError, match="is not a saved online state"):
        state.save(notes)
    assert notes.read_text() == '{"mine": 1}'
    for _ in range(2):
        state.save(tmp_path / "state.json")
    assert aggbench.load_state(tmp_path / "state.json").members == state.members
