"""Measure `auto` against `greedy`: python scripts/auto/measure.py untouched --loss squared.

A case is a table and a sample size. Both rules get the same samples, and are scored exactly on the
whole table. Under squared loss the figure is the ratio of their mean excess risks over the best
linear blend with intercept; under other losses it is the ratio of their mean risks. Under squared
loss, a case within two standard errors of 1 or above is measured again on 1,000 new samples.
"""

import argparse
from functools import partial

import numpy as np
import polars as pl
import sources

import aggbench
import tables
from aggbench.contracts.listed import ListedSamples
from aggbench.contracts.rows import Rows
from aggbench.evaluation.scoring import Scorer
from aggbench.evaluation.training import train
from aggbench.seeds import stream
from aggbench_plugins.aggregators.auto import Auto
from aggbench_plugins.aggregators.greedy import Greedy

SIZES = (100, 300, 1000)
CLOSE_REPLICATES = 1000
KINDS = dict.fromkeys(("log", "brier", "zero_one"), ("binary", "classes")) | {"hinge": ("binary",)}


def all_tables(options):
    """(name, style, predictions, target) for the chosen split."""
    kinds = KINDS.get(options.loss, ("number",))
    if options.split == "published":
        for kind, name, predictions, target in tables.published_tables(options.data):
            if kind in kinds:
                yield name, name, predictions, target
        return
    for kind in kinds:
        for source in getattr(sources, options.split.upper()).get(kind, ()):
            for careless in (False, True) if kind == "number" else (False,):
                yield from tables.zoo_tables(source, kind, options.cache, careless)


def ratios(predictions, target, loss, replicates):
    """The figure and its standard error at each sample size."""
    if loss in KINDS:
        predictions = predictions.clip(0, 1)
    if loss == "log":
        # Else greedy's risk is often infinite, which would flatter auto.
        classes = 2 if predictions.ndim == 2 else predictions.shape[2]
        predictions = predictions * 0.999 + 0.001 / classes
    elif loss == "hinge":
        predictions = 2 * predictions - 1
    setting, best = aggbench.fit(predictions, target, "uniform", loss).setting, 0.0
    if loss == "zero_one" and predictions.ndim == 2:
        predictions = (predictions > 0.5).astype(float)
    elif loss == "zero_one":
        predictions = np.eye(predictions.shape[2])[predictions.argmax(axis=2)]
    rows = Rows(np.ascontiguousarray(predictions), target, setting.loss)
    scorer = Scorer(rows, np.ones(len(target)), setting)
    if loss == "squared":
        blend = aggbench.fit(predictions, target, "ols").predict(predictions)
        best = np.mean((blend - target) ** 2)

    def figure(n, count, seed):
        draws = np.random.default_rng(seed).integers(len(target), size=(count, n))
        samples = ListedSamples(rows, draws, setting, partial(stream, 0), np.arange(count))
        auto, greedy = (
            scorer.risks(rule, train(rule, samples).whole, setting, count) - best
            for rule in (Auto(), Greedy())
        )
        ratio = auto.mean() / greedy.mean()
        return ratio, np.std(auto - ratio * greedy) / np.sqrt(count) / greedy.mean()

    for n in SIZES:
        ratio, error = figure(n, replicates, n)
        if loss == "squared" and ratio + 2 * error > 1:
            ratio, error = figure(n, CLOSE_REPLICATES, n + 1)
        yield n, ratio, error


def main():
    """Print the geometric means and the worst cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["tuning", "development", "untouched", "published"])
    parser.add_argument("--loss", default="squared")
    parser.add_argument("--replicates", type=int, default=50)
    parser.add_argument("--styles", nargs="*", help="only these dictionaries")
    parser.add_argument("--cache", default=tables.CACHE)
    parser.add_argument("--data", default=".", help="the folder of the published forecasts")
    options = parser.parse_args()
    cases = pl.DataFrame(
        {"table": name, "style": style, "n": n, "ratio": ratio, "standard error": error}
        for name, style, predictions, target in all_tables(options)
        if not options.styles or style in options.styles
        for n, ratio, error in ratios(predictions, target, options.loss, options.replicates)
    )
    ratio = pl.col("ratio")
    figures = {
        "cases": pl.len(),
        # On wild rows the guard can beat every linear blend, and such a ratio has no logarithm.
        "geometric mean": ratio.filter(ratio > 0).log().mean().exp(),
        "below 0": (ratio <= 0).sum(),
        "median": ratio.median(),
        "worst": ratio.max(),
        "above 1": (ratio > 1).sum(),
        "above 1.15": (ratio > 1.15).sum(),
    }
    with pl.Config(tbl_rows=-1, float_precision=3, tbl_formatting="ASCII_MARKDOWN"):
        print(cases.select(**figures))
        for key in ("n", "style", "table"):
            print(cases.group_by(key, maintain_order=True).agg(**figures))
        print(cases.sort("ratio", descending=True).head(8))


if __name__ == "__main__":
    main()
