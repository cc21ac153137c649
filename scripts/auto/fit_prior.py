"""Fit the constants of `auto`'s prior: python scripts/auto/fit_prior.py --data FOLDER.

A case is a table and a sample size, and r is its ratio of mean excess risks to greedy's. Adam
minimises the sum over cases of log r + PENALTY (r - THRESHOLD)^2, the last term only above the
threshold and with a bounded slope. Between stages, the cases near it get further samples.
"""

import argparse
import json
import time
from pathlib import Path

import cases
import jax
import numpy as np
import optax

import tables
from aggbench_plugins.aggregators._auto_posterior import posterior_blend
from aggbench_plugins.aggregators._auto_prior import CONSTANTS_FILE

PENALTY, THRESHOLD = 80, 1.0
# What a case of classes and its penalty count for, beside one of numbers.
CLASS_IMPORTANCE, CLASS_PENALTY = 1.5, 0.3
CHANCE_OF_SIZE = {30: 0.1, 100: 0.75, 300: 0.75, 1000: 0.75, 3000: 0.04}
# The steps of a stage, and before it: how many samples are added to the cases above which ratio.
STAGES = [(3000, 24, 0.0), (4000, 40, 0.72), (8000, 64, 0.84), (30000, 128, 0.92)]
UNITS = 16


def first_constants(rng):
    def matrix(rows, columns, scale=1.0):
        return rng.normal(size=(rows, columns)) * scale / np.sqrt(columns)

    return {
        "member_traits": matrix(UNITS, 7),
        "member_bias": np.zeros((UNITS, 1)),
        "sample_traits": matrix(UNITS, 8),
        "member_news": matrix(UNITS, 4),
        "member_memory": matrix(UNITS, UNITS, 0.5),
        "pooling": matrix(UNITS, 3 * UNITS + 6),
        "context": matrix(UNITS, UNITS),
        "context_bias": np.zeros(UNITS),
        "member_context": matrix(UNITS, UNITS),
        "weight_prior": matrix(4, UNITS, 0.05),
        "weight_bias": np.zeros((4, 1)),
        "affine_prior": matrix(2, UNITS, 0.05),
        "affine_bias": np.zeros(2),
        "retreat": np.zeros(UNITS + 4) - 0.5 * (np.arange(UNITS + 4) == UNITS),
    }


@jax.jit
@jax.vmap
def _excess(weights, intercept, root, best):
    return ((root @ (jax.numpy.append(weights, intercept) - best)) ** 2).sum()


@jax.jit
def excesses(constants, evidence, root, best):
    return _excess(*posterior_blend(evidence, constants), root, best)


def _loss(constants, batch, scales):
    found = excesses(constants, *batch)
    # The logarithm keeps one freak sample from taking over a step.
    return 20 * jax.numpy.log1p(found * scales / 20).mean(), found


gradient = jax.jit(jax.grad(_loss, has_aux=True))


class Pool:
    """The samples of all cases with one number of members, and each one's latest excess risk."""

    def __init__(self, listed):
        self.cases, self.parts = listed, []
        self.roots = np.array([table.root for table, _ in listed], np.float32)
        self.bests = np.array([table.best for table, _ in listed], np.float32)
        of_classes = [table.of_classes for table, _ in listed]
        self.importance = np.where(of_classes, CLASS_IMPORTANCE, 1.0)
        self.penalty = np.where(of_classes, CLASS_PENALTY, 1.0)
        self.batch = int(np.clip(384 // self.bests.shape[1], 4, 64))
        self.ratios = np.ones(len(listed))

    def grow(self, count, above, constants, rng):
        for case in np.flatnonzero(self.ratios > above):
            table, n = self.cases[case]
            if found := table.evidence(n, count * min(self.batch + 12, 36) // 36, rng):
                stacked = found._make(field.astype(np.float32) for field in found)
                greedy = np.pad(stacked.selected, ((0, 0), (0, 1))) - table.best
                greedy = np.sum((greedy @ table.root.T) ** 2, axis=1)
                self.parts.append((stacked, np.full(len(greedy), case), greedy))
        self.parts = [jax.tree.map(lambda *parts: np.concatenate(parts), *self.parts)]
        self.evidence, self.case_of, greedy = self.parts[0]
        self.counts = np.bincount(self.case_of, minlength=len(self.cases))
        self.order = np.argsort(self.case_of, kind="stable")
        self.starts = self.counts.cumsum() - self.counts
        self.greedy = np.bincount(self.case_of, greedy, len(self.cases)) + 1e-12
        self.latest = greedy.copy()
        if above:
            self.score(constants)

    def take(self, some):
        evidence = self.evidence._make(field[some] for field in self.evidence)
        return evidence, self.roots[self.case_of[some]], self.bests[self.case_of[some]]

    def note(self, some, found):
        self.latest[some] = np.where(np.isfinite(found), found, self.latest[some])

    def score(self, constants):
        for start in range(0, len(self.latest), 8 * self.batch):
            some = np.arange(start, start + 8 * self.batch) % len(self.latest)
            self.note(some, excesses(constants, *self.take(some)))
        self.weigh(0)

    def weigh(self, penalty):
        """Cases are drawn in proportion to the objective's slope in log r. Gives their total."""
        self.ratios = np.bincount(self.case_of, self.latest, len(self.cases)) / self.greedy
        above = np.minimum(self.ratios, 1.5) * np.clip(self.ratios - THRESHOLD, 0, 0.3)
        slopes = self.importance * (1 + 2 * penalty * self.penalty * above)
        self.chances = np.cumsum(slopes * (self.counts > 0))
        return self.chances[-1]

    def gradient(self, constants, rng):
        case = np.searchsorted(self.chances, rng.random(self.batch) * self.chances[-1])
        some = self.order[self.starts[case] + rng.integers(self.counts[case])]
        scales = self.counts[case] / (self.greedy[case] * np.maximum(self.ratios[case], 0.05))
        slopes, found = gradient(constants, self.take(some), scales.astype(np.float32))
        self.note(some, found)
        return slopes


def fit(pools, rng):
    """The constants after each stage."""
    constants = jax.tree.map(jax.numpy.asarray, first_constants(rng))
    rates = optax.warmup_cosine_decay_schedule(0, 0.005, 100, sum(s[0] for s in STAGES), 5e-5)
    adam = optax.adamw(rates, b2=0.99, weight_decay=0.02)
    # In single precision, a nearly singular sample now and then gives an infinite gradient.
    adam = optax.apply_if_finite(optax.chain(optax.clip_by_global_norm(2.0), adam), 1000)

    @jax.jit
    def advance(constants, state, slopes):
        mean = jax.tree.map(lambda *parts: sum(parts) / len(parts), *slopes)
        change, state = adam.update(mean, state, constants)
        return optax.apply_updates(constants, change), state

    state = adam.init(constants)
    for stage, (steps, count, above) in enumerate(STAGES):
        for pool in pools:
            pool.grow(count, above, constants, rng)
        for step in range(steps):
            if step % 50 == 0:
                totals = np.array([p.weigh(PENALTY * stage / (len(STAGES) - 1)) for p in pools])
            drawn = rng.choice(pools, 3, p=totals / totals.sum())
            constants, state = advance(
                constants, state, [p.gradient(constants, rng) for p in drawn]
            )
        for pool in pools:
            pool.score(constants)
        yield constants


def main():
    """Write the constants, and print how the fit goes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", default=tables.CACHE)
    parser.add_argument("--data", required=True, help="the folder of the published forecasts")
    parser.add_argument("--out", type=Path, default=CONSTANTS_FILE)
    options, rng, by_size = parser.parse_args(), np.random.default_rng(0), {}
    for table in filter(None, cases.all_tables(options.cache, options.data, rng)):
        sizes = [n for n, chance in CHANCE_OF_SIZE.items() if rng.random() < chance]
        by_size.setdefault(len(table.best), []).extend((table, n) for n in sizes)
    pools = [Pool(listed) for listed in by_size.values()]
    for constants in fit(pools, rng):
        ratios = np.concatenate([pool.ratios[pool.counts > 0] for pool in pools])
        print(
            f"{time.process_time():.0f} s, {sum(len(pool.latest) for pool in pools)} samples, "
            f"{len(ratios)} cases, geometric mean {np.exp(np.log(ratios).mean()):.3f}, "
            f"{np.sum(ratios > 1.15)} above 1.15",
            flush=True,
        )
        lines = (
            f'"{name}": {json.dumps(np.array(values, float).round(4).tolist())}'
            for name, values in constants.items()
        )
        options.out.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
