"""The promises of an aggregator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.checking.examples import example_table
from aggbench.checking.promise import Broken, expect, expect_same, same
from aggbench.contracts.aggregator import Aggregator, DependsOn
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import Fit
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.loss import Loss
from aggbench.contracts.samples import Samples
from aggbench.contracts.table import PredictionTable
from aggbench.errors import NotApplicable
from aggbench.evaluation.predicting import predicted
from aggbench.evaluation.training import as_fit, train
from aggbench.problems.encoding import encode
from aggbench.problems.problem import Problem
from aggbench.registry.loading import Registry
from aggbench.seeds import stream

_ROWS, _MEMBERS, _N = 60, 4, 30


@dataclass(frozen=True)
class Trial:
    """A rule on one example problem."""

    rule: Aggregator
    problem: Problem

    def listed(self, draws: Integers, seed: int = 0) -> Samples:
        """Samples (R, n) of the problem's rows."""
        setting, numbers = self.problem.setting(draws.shape[1]), np.arange(len(draws))
        return ListedSamples(self.problem.rows, draws, setting, partial(stream, seed), numbers)

    def outcome(self, samples: Samples) -> Floats:
        """What each sample's fit predicts on every row."""
        self.rule.check(samples.setting)
        fits = train(self.rule, samples).whole
        return np.array([self.predict(fits[r], samples) for r in range(len(samples))])

    def predict(self, fit: Fit, samples: Samples) -> Floats:
        """One fit's predictions on every row."""
        return predicted(self.rule, fit, self.problem.rows.predictions, samples.setting)


def trials(rule: Aggregator, registry: Registry) -> Iterator[Trial]:
    """For each kind of prediction, the first loss that the rule says it applies to."""
    defaults = [
        name
        for role, names in registry.defaults.items()
        if role.endswith("_loss")
        for name in names
    ]
    kinds = sorted(registry.losses, key=lambda loss: loss.name not in defaults)
    covered: set[str] = set()
    for kind in kinds:
        if kind.predicts in covered or kind.needs_parameters():
            continue
        problem = _problem(kind(), _MEMBERS)
        try:
            rule.check(problem.setting(_N))
        except NotApplicable:
            continue
        covered.add(kind.predicts)
        yield Trial(rule, problem)
    if not covered:
        raise Broken("its `check` declines every loss; let it accept at least one")


def _problem(loss: Loss, members: int) -> Problem:
    predictions, target = example_table(loss.predicts, _ROWS, members)
    table = PredictionTable(predictions, target, tuple(map(str, range(members))))
    return Problem("example", "example", *encode(table, loss), value_range=(0.0, 1.0))


def _draws(replicates: int = 3) -> Integers:
    return np.random.default_rng(1).integers(_ROWS, size=(replicates, _N))


def gives_valid_fits(trial: Trial) -> None:
    """Weights and predictions are finite and of the right shape, and lie on the simplex if said."""
    trial.outcome(trial.listed(_draws()))


def is_deterministic(trial: Trial) -> None:
    """One seed gives one result."""
    first, second = (trial.outcome(trial.listed(_draws())) for _ in range(2))
    expect_same(first, second, "two fits of one sample differ; draw only from `sample.rng`", 1e-12)


def handles_one_member(trial: Trial) -> None:
    """M = 1."""
    single = replace(trial, problem=_problem(trial.problem.loss, 1))
    single.outcome(single.listed(_draws()))


def handles_one_row(trial: Trial) -> None:
    """n = 1."""
    trial.outcome(trial.listed(_draws()[:, :1]))


def batch_equals_single(trial: Trial) -> None:
    """A sample's fit does not depend on the others in its batch, nor on which method made it."""
    samples = trial.listed(_draws())
    together = trial.outcome(samples)
    apart = [trial.outcome(samples.select(slice(r, r + 1)))[0] for r in range(len(samples))]
    mend = "keep the samples apart (axis 0), and keep no state between fits"
    expect_same(together, apart, f"a sample's fit changes with its batch; {mend}")
    if type(trial.rule).fit is not Aggregator.fit and trial.rule.fit_batch(samples) is not None:
        answer = as_fit(trial.rule.fit(samples.listed(0)))
        message = "`fit` and `fit_batch` disagree; mend one, or keep only one"
        expect_same(together[0], trial.predict(answer, samples), message)


def depends_on_what_it_declares(trial: Trial) -> None:
    """Exact enumeration relies on `depends_on`."""
    level = _seen_to_depend_on(trial, above=trial.rule.depends_on)
    expect(level is None, f'its fit depends on {level}; declare depends_on = "{level}"')


def _seen_to_depend_on(trial: Trial, above: DependsOn) -> str | None:
    """The highest level that changes the fit, of those above the given one."""
    draws = _draws()
    variations = {
        "chance": trial.listed(draws, seed=1),
        "order": trial.listed(np.sort(draws)),
        "counts": trial.listed(_ROWS - 1 - draws),
    }
    outcome = trial.outcome(trial.listed(draws))
    for level, samples in variations.items():
        if level == above:
            break
        if not same(outcome, trial.outcome(samples)):
            return level
    return None


def advise(rule: Aggregator, registry: Registry) -> str | None:
    """The declaration that would open exact results to a rule that keeps its promises."""
    if rule.depends_on != "chance":
        return None
    seen = set()
    for trial in trials(rule, registry):
        with suppress(NotApplicable):
            seen.add(_seen_to_depend_on(trial, above="counts"))
    if not seen or "chance" in seen:
        return None
    level = "order" if "order" in seen else "counts"
    return (
        f'If it never draws random numbers, declare depends_on="{level}": small cells are then '
        "exact, and `aggbench audit` can use it."
    )


def honours_row_weights(trial: Trial) -> None:
    """A row of weight 2 equals that row twice."""
    if trial.rule.depends_on == "chance":
        return
    draws = np.sort(_draws(1))
    counts = np.bincount(draws[0], minlength=_ROWS).astype(np.float64)[None]
    setting = replace(trial.problem.setting(_N), row_weights=True)
    weighted = CountedSamples(trial.problem.rows, counts, setting, partial(stream, 0))
    mend = "use `sample.weights`, or do not declare `reads_weights`"
    message = f"a row of weight 2 does not equal that row twice; {mend}"
    expect_same(trial.outcome(weighted), trial.outcome(trial.listed(draws)), message)


CHECKS: tuple[Callable[[Trial], None], ...] = (
    gives_valid_fits,
    is_deterministic,
    handles_one_member,
    handles_one_row,
    batch_equals_single,
    depends_on_what_it_declares,
    honours_row_weights,
)
