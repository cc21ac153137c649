"""Running a cell's rules and bounds over its samples, chunk by chunk."""

import math
from collections import defaultdict

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound, Claim, Evidence
from aggbench.contracts.fit import Fits
from aggbench.contracts.samples import Samples
from aggbench.errors import PLUGIN_FAULTS, RULE_NOT_RUN
from aggbench.evaluation import bounds
from aggbench.evaluation.stopwatch import Stopwatch
from aggbench.protocols.base import Advance, Cell, Tables
from aggbench.protocols.resample.designs import Design, design_for
from aggbench.protocols.resample.record import RULE, Record
from aggbench.protocols.resample.setting import population_setting


def measure(cell: Cell, replicates: range, advance: Advance) -> list[Tables]:
    """One `Record` per rule, as tables."""
    setting = population_setting(cell.problem, cell.n)
    records = [Record() for _ in cell.aggregators]
    labelled = {bound.label: bound for bound in cell.bounds}
    trials: dict[type[Design], list[_Trial]] = defaultdict(list)
    for aggregator, record in zip(cell.aggregators, records, strict=True):
        for kind, trial in _trials(cell, Claim(aggregator, setting), labelled, record).items():
            trials[kind].append(trial)

    designs = [(kind(cell, setting), sharing) for kind, sharing in trials.items()]
    work = sum(len(design.numbers(replicates)) * len(sharing) for design, sharing in designs)
    for design, sharing in designs:
        for samples, masses in design.chunks(replicates):
            for trial in sharing:
                trial.run(samples, masses)
                advance(len(samples) / work)
    if not work:
        advance(1.0)
    return [record.tables() for record in records]


class _Trial:
    """One rule on one design, with the bounds that need that design."""

    def __init__(self, cell: Cell, claim: Claim, record: Record, scored: bool) -> None:
        self.bounds: dict[str, Bound] = {}
        self._scorer = cell.problem.scorer
        self._delta = cell.options.delta
        self._budget = bounds.UNASKED_BUDGET if cell.options.bounds is None else math.inf
        self._claim = claim
        self._record = record
        self._subjects = [RULE] if scored else []

    def run(self, samples: Samples, masses: Floats) -> None:
        record, aggregator = self._record, self._claim.aggregator
        subjects = [*self._subjects, *self.bounds]
        if not (subjects := [subject for subject in subjects if record.is_open(subject)]):
            return
        try:
            stopwatch = Stopwatch()
            trained = stopwatch.train(aggregator, samples)
            trained, risks = self._scorer.score(aggregator, trained, self._claim.setting)
        except PLUGIN_FAULTS as fault:
            for subject in subjects:
                record.stop(subject, fault)
            return
        for subject in subjects:
            for position, failure in trained.faults.items():
                record.lose(subject, int(samples.numbers[position]), masses[position], failure)
        if not len(risks):
            return
        if trained.faults:
            samples, masses = samples.select(trained.succeeded), masses[trained.succeeded]
        if RULE in subjects:
            record.add(RULE, samples.numbers, masses, risks, risks, _single_numbers(trained.fits))
            record.add_fits(masses, trained.fits.weights, stopwatch.seconds)
        known = self._scorer.member_risks
        judge = bounds.Judge(
            Evidence(self._claim, samples, trained.fits, self._delta, known, budget=self._budget)
        )
        for label, bound in self.bounds.items():
            if label not in subjects:
                continue
            try:
                value, terms = judge.evaluate(bound)
                truth = judge.controlled(bound, self._scorer, risks)
            except PLUGIN_FAULTS as fault:
                record.stop(label, fault)
            else:
                record.add(label, samples.numbers, masses, value, truth, terms)


def _trials(
    cell: Cell, claim: Claim, labelled: dict[str, Bound], record: Record
) -> dict[type[Design], _Trial]:
    """A rule's trials: its own, and one more for bounds that cannot share its samples."""
    aggregator: Aggregator = claim.aggregator
    own = design_for(cell, aggregator.depends_on)
    trials = {own: _Trial(cell, claim, record, scored=True)}
    record.open(RULE, own.exact)
    try:
        aggregator.check(claim.setting)
    except PLUGIN_FAULTS as fault:
        record.stop(RULE, fault)
        trials.clear()
    for label, bound in labelled.items():
        kind = design_for(cell, aggregator.depends_on, bound.depends_on)
        record.open(label, kind.exact)
        try:
            if reason := bounds.why_not(bound, claim, population=True):
                record.decline(label, reason)
            elif not record.is_open(RULE):
                record.decline(label, RULE_NOT_RUN)
            else:
                trial = trials.setdefault(kind, _Trial(cell, claim, record, scored=False))
                trial.bounds[label] = bound
        except PLUGIN_FAULTS as fault:
            record.stop(label, fault)
    return trials


def _single_numbers(fits: Fits) -> dict[str, Floats]:
    return {name: values for name, values in fits.details.items() if np.ndim(values) == 1}
