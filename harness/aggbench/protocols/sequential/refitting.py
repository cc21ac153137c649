"""Batch rules in time order: fitted to the known past, again and again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import Fit
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.errors import NotApplicable
from aggbench.evaluation.predicting import row_losses
from aggbench.evaluation.stopwatch import Stopwatch
from aggbench.problems.problem import relative_weights
from aggbench.protocols.sequential.timeline import Timeline
from aggbench.seeds import stream

# By default a rule is fitted at each step until it has this many, and then whenever a twentieth of
# them are new. All the fits together then read each row about twenty times.
_EVERY_STEP_UNTIL, _NEW_SHARE = 100, 20


def refitted(
    timeline: Timeline, rule: Aggregator, stopwatch: Stopwatch
) -> tuple[Floats, Floats | None]:
    """Each row's loss (n,), and the weights played (n, M) if the rule has any.

    Until the rule has rows enough to be fitted, it forecasts the mean of the awake members.
    """
    if rule.depends_on == "nothing":
        return _without_learning(timeline, rule, stopwatch)
    losses, weights = timeline.losses_of(timeline.average), timeline.even_weights.copy()
    has_weights, fitted, declined = True, False, None
    for span in timeline.schedule.spans:
        for past, served in _periods(timeline, span):
            setting = replace(timeline.setting, n=len(past))
            try:
                rows = timeline.completed.take(past)
                rule.check(setting)
                sample = _sample(timeline, rows, timeline.weights[past], setting, served.start)
                fit = stopwatch.train(rule, sample).whole[0]
            except NotApplicable as why:
                declined = why
                continue
            fitted = True
            scored = served.start + np.flatnonzero(timeline.scored[served])
            if len(scored):
                losses[scored] = row_losses(rule, fit, timeline.completed.take(scored), setting)
            if fit.weights is None:
                has_weights = False
            else:
                # What a sleeper is given goes to the awake members alike.
                awake = timeline.awake[served]
                weights[served] *= (~awake @ fit.weights)[:, None]
                weights[served] += awake * fit.weights
    if not fitted:
        raise declined or NotApplicable("no outcome is known before the last forecast")
    return losses, weights if has_weights else None


def _periods(timeline: Timeline, span: slice) -> Iterator[tuple[Integers, slice]]:
    """For each fit in a series, the rows that it learns from and those that it forecasts."""
    steps, known = timeline.schedule.steps[span], timeline.schedule.known[span]
    window, refit = timeline.options.window, timeline.options.refit
    known_steps = timeline.schedule.steps[known]
    first = int(np.searchsorted(known_steps, 1))
    while first < len(steps):
        now = int(known_steps[first])
        length = min(now, window or now)
        gap = refit or (1 if length < _EVERY_STEP_UNTIL else length // _NEW_SHARE)
        last = int(np.searchsorted(known_steps, now + gap))
        oldest = span.start + int(np.searchsorted(steps, now - length))
        if len(past := oldest + np.flatnonzero(timeline.scored[oldest : known[first]])):
            yield past, slice(span.start + first, span.start + last)
        else:
            last = int(np.searchsorted(known_steps, now + 1))
        first = last


def _sample(
    timeline: Timeline, rows: Rows, weights: Floats, setting: Setting, number: int
) -> CountedSamples:
    streams = partial(stream, timeline.options.seed, timeline.problem.seed_key, "sequential")
    counts = relative_weights(weights)[None]
    return CountedSamples(rows, counts, setting, streams, np.array([number]))


def _without_learning(
    timeline: Timeline, rule: Aggregator, stopwatch: Stopwatch
) -> tuple[Floats, Floats | None]:
    """A rule such as the median needs no history, so it is given the awake members alone."""
    if rule.output_in(timeline.setting) == "mixture":
        fit, _ = _blind_fit(timeline, rule, stopwatch, timeline.completed, timeline.setting.members)
        masked = timeline.awake * np.asarray(fit.weights)
        totals = masked.sum(axis=1, keepdims=True)
        weights = np.divide(masked, totals, out=timeline.even_weights.copy(), where=totals > 0)
        forecasts = np.einsum("nm,nm...->n...", weights, timeline.completed.predictions)
        if timeline.rows.loss.predicts == "probability":
            forecasts = forecasts.clip(0.0, 1.0)
        return timeline.losses_of(forecasts), weights
    losses, weights = np.zeros(len(timeline.rows)), np.zeros(timeline.awake.shape)
    has_weights = True
    for rows, members in _by_awake_members(timeline):
        whole = timeline.completed
        some = Rows(whole.predictions[np.ix_(rows, members)], whole.target[rows], whole.loss)
        names = tuple(timeline.setting.members[j] for j in members)
        fit, setting = _blind_fit(timeline, rule, stopwatch, some, names)
        losses[rows] = row_losses(rule, fit, some, setting)
        if fit.weights is None:
            has_weights = False
        else:
            weights[np.ix_(rows, members)] = fit.weights
    return np.where(timeline.scored, losses, 0.0), weights if has_weights else None


def _blind_fit(
    timeline: Timeline, rule: Aggregator, stopwatch: Stopwatch, rows: Rows, members: tuple[str, ...]
) -> tuple[Fit, Setting]:
    """The fit to the first of these rows, with its outcome withheld."""
    setting = replace(timeline.setting, members=members, n=1, row_weights=False)
    blind = Rows(rows.predictions[:1], np.zeros(1), rows.loss)
    rule.check(setting)
    return stopwatch.train(rule, _sample(timeline, blind, np.ones(1), setting, 0)).whole[0], setting


def _by_awake_members(timeline: Timeline) -> Iterator[tuple[Integers, Integers]]:
    packed = np.ascontiguousarray(np.packbits(timeline.awake, axis=1))
    patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
    order = np.argsort(patterns, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(patterns[order])) + 1):
        if len(members := np.flatnonzero(timeline.awake[rows[0]])):
            yield rows, members
