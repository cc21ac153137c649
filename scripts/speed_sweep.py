"""Time every rule, loss, protocol and bound as a multiple of its floor, worst first.

    uv run python scripts/speed_sweep.py [PATTERN]

PATTERN is a regular expression that picks lines, such as "stacking.*absolute". Times are processor
time on one thread. docs/costs.md defines the floors. The exit status is 1 if anything failed,
warned or gave NaN.
"""

import itertools
import math
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
import polars as pl
from numba.core.event import install_timer

import aggbench
from aggbench.arrays import Floats
from aggbench.contracts.counted import CountedSamples
from aggbench.contracts.fit import combine
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.rows import member_losses
from aggbench.contracts.samples import Samples
from aggbench.evaluation import bounds
from aggbench.evaluation.scoring import Scorer
from aggbench.evaluation.training import train
from aggbench.numerics.threads import using_threads
from aggbench.planning import plan
from aggbench.problems.encoding import encode
from aggbench.problems.settings import table_setting
from aggbench.protocols import protocol_named
from aggbench.protocols.base import Cell
from aggbench.registry.loading import registry_with
from aggbench.seeds import stream
from aggbench.study.loading import load_study
from aggbench.tables.arrays import table_from_arrays

REGISTRY = registry_with(())
CLASSES = 5
# Five folds with their learning curves, or ten refits, read the table about this many times.
READS = {"resample": 1, "holdout": 7.5, "sequential": 5}
NEEDS_GRAM = {"stacking", "q_aggregation", "nnls", "ols", "tandem_vote"}
NEEDS_GRAM |= {"pac_bayes_pairwise", "vote_tandem", "vote_chebyshev_cantelli"}
REGRET_BOUNDS = {
    "ewa_regret": {"name": "ewa", "eta": 0.5},
    "exp_concave_regret": {"name": "ewa", "eta": 0.1, "gradient": False},
    "fixed_share_regret": {"name": "fixed_share", "eta": 0.5, "alpha": 0.01},
    "adahedge_regret": {"name": "adahedge"},
    "mlpoly_regret": {"name": "mlpoly_paper", "unit": 1000},
}
LOSSES = [
    *itertools.product(["squared", "absolute", "pinball", "huber"], ["numbers"]),
    *itertools.product(["log", "brier", "zero_one"], ["binary", "classes"]),
    ("hinge", "binary"),
]


@dataclass(frozen=True)
class Shape:
    """A table's size, and under resample that of its samples."""

    protocol: str
    rows: int
    members: int
    n: int = 0
    replicates: int = 1
    weighted: bool = False
    whole: bool = False
    """Whether each rule goes through its protocol, scoring included, and is not only fitted."""

    def __str__(self) -> str:
        samples = f" n={self.n} R={self.replicates}" if self.n else ""
        marks = " weighted" * self.weighted + " whole" * self.whole
        return f"{self.protocol} {self.rows}x{self.members}{samples}{marks}"


SHAPES = [
    Shape("fit", 40_000, 70),
    Shape("fit", 30_000, 23, weighted=True),
    Shape("fit", 400, 900),
    Shape("resample", 900, 7, n=40, replicates=3000),
    Shape("resample", 30_000, 35, n=10_000, replicates=5),
    Shape("resample", 3000, 130, n=50, replicates=100),
    Shape("resample", 4000, 12, n=60, replicates=10_000, whole=True),
    Shape("holdout", 12_000, 30, whole=True),
    Shape("holdout", 1500, 300, whole=True),
    Shape("sequential", 6000, 30, whole=True),
    Shape("sequential", 2000, 300, whole=True),
]
Job = tuple[str, Callable[[], float], Callable[[], float]]
"""A name, and the functions that give its time and its floor in seconds."""
_Work = tuple[str, Callable[[], object], Callable[[], float]]
"""The same with the work itself in place of its time."""


def seconds(function: Callable[[], object]) -> float:
    """The least processor time of a few calls, or of one long one that compiled nothing."""
    times: list[float] = []
    while sum(times) < (0.2 if len(times) < 2 else 0.01) and len(times) < 5:
        compilations: list[float] = []
        with install_timer("numba:compiler_lock", compilations.append):
            started = time.process_time()
            function()
            spent = time.process_time() - started
        times += [] if compilations else [spent]
    return min(times)


@lru_cache(maxsize=1)
def random_table(shape: Shape, kind: str) -> tuple[Floats, Floats]:
    """Members of unequal skill, whose errors are partly shared and have heavy tails."""
    rng, width = np.random.default_rng(7), CLASSES if kind == "classes" else 1
    signal = rng.normal(size=(shape.rows, 1, width))
    own = rng.standard_t(5, (shape.rows, shape.members, width))
    shared = rng.uniform(0, 0.6, (shape.members, 3)) @ rng.normal(size=(shape.rows, 3, width))
    scores = signal + shared + own * rng.uniform(0.3, 1.2, (shape.members, 1))
    truth = signal[:, 0] + 0.6 * rng.normal(size=(shape.rows, width))
    if kind == "classes":
        return np.exp(scores) / np.exp(scores).sum(axis=2, keepdims=True), truth.argmax(axis=1)
    target = 1.0 * (truth > 0) if kind == "binary" else 1 / (1 + np.exp(-truth))
    return 1 / (1 + np.exp(-scores[..., 0])), target[:, 0]


class Case:
    """One table under one loss."""

    def __init__(self, shape: Shape, loss: str, kind: str) -> None:
        self.shape, self.loss = shape, REGISTRY.losses.create(loss)
        self.predictions, self.target = random_table(shape, kind)
        rng = np.random.default_rng(8)
        self.weights = rng.uniform(0.2, 3, shape.rows) if shape.weighted else np.ones(shape.rows)
        self.draws = rng.integers(shape.rows, size=(shape.replicates, shape.n))
        given = self.weights if shape.weighted else None
        table = table_from_arrays(
            self.predictions, self.target, weights=given, predicts=self.loss.predicts
        )
        table, self.rows = encode(table, self.loss)
        known = (self.predictions.min(), self.predictions.max()) if loss == "log" else (0.0, 1.0)
        self.setting = table_setting(table, self.rows, known, shape.n or shape.rows)

    def samples(self) -> Samples:
        """Samples of which no statistic is known yet."""
        streams = partial(stream, 0)
        if self.shape.n:
            numbers = np.arange(self.shape.replicates)
            return ListedSamples(self.rows, self.draws, self.setting, streams, numbers)
        return CountedSamples(
            self.rows.take(slice(None)), self.weights[None], self.setting, streams
        )

    @cached_property
    def one_pass(self) -> float:
        """The time to work out each member's loss on each row of the table, and to sum them."""
        return seconds(lambda: self.weights @ member_losses(self.rows))

    @cached_property
    def one_gram(self) -> float:
        """The time of the table's Gram matrix."""
        flat = np.moveaxis(self.rows.predictions, 1, -1).reshape(-1, self.shape.members)
        return seconds(lambda: flat.T @ flat)

    def floor(self, component: aggbench.Aggregator | aggbench.Bound) -> float:
        """A pass for each step, and a Gram matrix where one is needed, over all the samples."""
        passes = getattr(component, "steps", 25 if component.name == "auto" else 1)
        table = passes * self.one_pass + (component.name in NEEDS_GRAM) * self.one_gram
        return float(table * (self.draws.size / self.shape.rows or 1))

    def scoring_floor(self) -> float:
        """The time of one matrix product and the losses of its result, for each replicate."""
        weights = np.full((64, self.shape.members), 1 / self.shape.members)
        rows = self.rows.take(slice(1024))
        block = seconds(lambda: rows.loss_of(combine(rows.predictions, weights)))
        return max(block * self.shape.replicates / 64 * len(self.rows) / len(rows), self.one_pass)

    def fit(self, rule: aggbench.Aggregator) -> aggbench.Fits:
        """The rule's fits. A fault in any of them is raised."""
        return train(rule, self.samples()).whole

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The table as a user has it."""
        members = self.predictions.reshape(self.shape.rows, -1)
        endings = [f"_{c}" for c in range(CLASSES)] if self.predictions.ndim == 3 else [""]
        names = [f"m{j}{ending}" for j in range(self.shape.members) for ending in endings]
        return pl.DataFrame(members, names, orient="row").with_columns(y=self.target)

    @property
    def options(self) -> dict[str, Any]:
        """The keys of a study that say what to do with the table."""
        shape = self.shape
        own = {
            "resample": {"n": shape.n, "replicates": shape.replicates},
            "sequential": {"refit": shape.rows // 10},
        }
        shared = {"target": "y", "loss": self.loss.name, "protocol": shape.protocol}
        return shared | own.get(shape.protocol, {})

    @cached_property
    def rules(self) -> list[aggbench.Aggregator]:
        """Every rule that applies."""
        return [rule for kind in REGISTRY.aggregators if self._applies(rule := kind())]

    def study(self, rules: list[Any], **options: Any) -> dict[str, Any]:
        """A study of these rules on the table."""
        return {"problems": [{"table": self.frame, "aggregators": rules} | self.options | options]}

    def run(self, rules: list[aggbench.Aggregator]) -> None:
        """A whole study of these rules, with the default bounds."""
        summary = aggbench.run(self.study(rules), jobs=1).summary
        for reason in summary.filter(status="failed")["reason"]:
            raise RuntimeError(reason)
        if summary.select(pl.any_horizontal(pl.selectors.float().is_nan()).any()).item():
            raise ValueError("the summary holds NaN")

    def protocol_floor(self, rules: list[aggbench.Aggregator]) -> float:
        """The floors of the rules' fits and of their scoring."""
        scoring = self.scoring_floor() if self.shape.n else 0.0
        return sum(READS[self.shape.protocol] * self.floor(rule) + scoring for rule in rules)

    def _protocol_jobs(self) -> Iterator[_Work]:
        erm = [rule for rule in self.rules if rule.name == "erm"]
        for name, some in (("study of erm", erm), ("study of all rules", self.rules)):
            yield name, partial(self.run, some), partial(self.protocol_floor, some)
        entries = [(rule.name, rule, []) for rule in self.rules]
        if self.shape.protocol == "sequential":
            entries += [(f"bound {name}", rule, [name]) for name, rule in REGRET_BOUNDS.items()]
        for name, entry, named in entries:
            cell = cache(partial(self._cell, entry, named))
            yield (
                name,
                partial(self._measure, cell),
                lambda cell=cell: self.protocol_floor(cell().aggregators),
            )

    def _cell(self, rule: Any, named: list[str]) -> Cell:
        """The rule alone, without the baselines that a study adds."""
        (cell,) = plan(load_study(self.study([rule], bounds=named)), REGISTRY, print)
        return replace(cell, aggregators=cell.aggregators[:1])

    def _measure(self, cell: Callable[[], Cell]) -> None:
        protocol = protocol_named(self.shape.protocol)
        (measured,) = protocol.measure(cell(), range(self.shape.replicates), lambda _: None)
        if protocol.has_failed(measured):
            raise RuntimeError("the rule or its bound failed")

    def jobs(self) -> Iterator[_Work]:
        """Each rule, and each bound for the first rule that it covers."""
        if self.shape.whole:
            yield from self._protocol_jobs()
            return
        waiting = [kind() for kind in REGISTRY.bounds]
        for rule in sorted(self.rules, key=lambda rule: rule.name != "exponential_weights"):
            yield rule.name, partial(self.fit, rule), partial(self.floor, rule)
            if self.shape.protocol == "fit":
                continue
            fits, claim = cache(partial(self.fit, rule)), aggbench.Claim(rule, self.setting)
            if rule.name in ("exponential_weights", "median", "ols"):
                yield f"scoring {rule.name}", partial(self._score, rule, fits), self.scoring_floor
            for bound in [b for b in waiting if not bounds.why_not(b, claim, population=True)]:
                waiting.remove(bound)
                judge = partial(self._judge, bound, claim, fits)
                yield f"bound {bound.name} of {rule.name}", judge, partial(self.floor, bound)

    def _applies(self, rule: aggbench.Aggregator) -> bool:
        try:
            rule.check(self.setting)
        except aggbench.NotApplicable:
            return False
        return True

    def _score(self, rule: aggbench.Aggregator, fits: Callable[[], aggbench.Fits]) -> None:
        scorer = Scorer(self.rows, self.weights, self.setting)
        scorer.risks(rule, fits(), self.setting, self.shape.replicates)

    def _judge(
        self, bound: aggbench.Bound, claim: aggbench.Claim, fits: Callable[[], aggbench.Fits]
    ) -> None:
        risks = self.rows.losses.mean(axis=0) if bound.kind == "oracle" else None
        bounds.Judge(aggbench.Evidence(claim, self.samples(), fits(), 0.05, risks)).evaluate(bound)


def every_job() -> Iterator[Job]:
    """The jobs of every shape under every loss."""
    for shape, (loss, kind) in itertools.product(SHAPES, LOSSES):
        for name, work, floor in Case(shape, loss, kind).jobs():
            yield f"{name} | {loss} {kind} | {shape}", partial(seconds, work), floor


def sweep(jobs: Iterable[Job], pattern: str = "") -> int:
    """Print a line for each job that the pattern picks, and give the exit status."""
    warnings.simplefilter("error")
    lines = []
    for label, timed, floor in jobs:
        if not re.search(pattern, label):
            continue
        try:
            with using_threads(1):
                spent = timed()
                lines.append((spent / floor(), f"{spent * 1e3:9.1f} ms  {label}"))
        except aggbench.NotApplicable:
            continue
        except Exception as fault:
            lines.append((math.inf, f"   FAILED     {label}: {fault!r}"))
        print(f"{lines[-1][0]:7.1f}x {lines[-1][1]}", file=sys.stderr)
    for multiple, line in sorted(lines, reverse=True):
        print(f"{multiple:7.1f}x {line}")
    return int(any(multiple == math.inf for multiple, _ in lines))


if __name__ == "__main__":
    sys.exit(sweep(every_job(), *sys.argv[1:]))
