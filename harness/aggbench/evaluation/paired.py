"""Whether one rule loses less than another on the same rows, which may depend on each other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from aggbench.arrays import Floats, Integers, Times

Verdict = Literal["better", "worse", "unclear"]

# Two risks closer than this, relative to their size, differ by rounding or a solver's tolerance.
_RESOLUTION = 1e-9
# A long series is summed into this many stretches, which leaves its slow swings as they are.
_STRETCHES = 128
_MOST_COSINES = 16


@dataclass(frozen=True, eq=False)
class Layout:
    """How the scored rows weigh, and which of them depend on each other. Arrays are (rows,)."""

    rows: int
    weights: Floats | None = None
    """Positive, in any scale."""
    groups: Integers | None = None
    times: Times | None = None
    """Anything that sorts, in any order. Rows of one time depend on each other too."""

    @cached_property
    def shares(self) -> Floats:
        """The weights, with sum 1."""
        weights = np.ones(self.rows) if self.weights is None else self.weights
        return np.asarray(weights / weights.sum())

    def mean(self, values: Floats) -> float:
        """The weighted mean."""
        return float(self.shares @ values)

    def variances(self, values: Floats) -> Iterator[tuple[float, float]]:
        """Estimates of the variance of `mean(values)`, each with its degrees of freedom.

        There is one for each kind of dependence that the rows may have.
        """
        parts = self.shares * (values - self.mean(values))
        for codes, shares, degrees in self._clusterings:
            sums = parts if codes is None else np.bincount(codes, parts)
            # The jackknife, since the mean leans toward a heavy cluster and hides its deviation.
            shifts = sums / np.maximum(1 - shares, 1e-15)
            yield float(shifts @ shifts) * (1 - 1 / len(shifts)), degrees
        if self._steps is not None:
            yield _long_run_variance(np.bincount(self._steps, parts).astype(np.float64))

    @cached_property
    def units(self) -> int:
        """The number of groups or of times, whichever is smaller; with neither, of rows."""
        return min(len(shares) for _, shares, _ in self._clusterings)

    @cached_property
    def _steps(self) -> Integers | None:
        return None if self.times is None else np.unique(self.times, return_inverse=True)[1]

    @cached_property
    def _clusterings(self) -> list[tuple[Integers | None, Floats, float]]:
        groups = None if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        kinds: list[Integers | None] = [each for each in (groups, self._steps) if each is not None]
        found = []
        for codes in kinds or [None]:
            shares = self.shares if codes is None else np.bincount(codes, self.shares)
            # Satterthwaite's count: a few heavy clusters are worth few degrees of freedom.
            degrees = max(1.0, float((shares**2).sum() ** 2 / (shares**4).sum()) - 1)
            found.append((codes, np.asarray(shares, dtype=np.float64), degrees))
        return found


@dataclass(frozen=True)
class Comparison:
    """A rule's mean loss minus a baseline's. What does not exist is None."""

    difference: float | None
    difference_se: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict = "unclear"


def compare(
    losses: Floats,
    baseline: Floats,
    layout: Layout,
    *,
    delta: float,
    comparisons: int,
    instability: Floats | None = None,
    rounding: float = 0.0,
) -> Comparison:
    """A two-sided t interval at level delta / comparisons, so that all of them hold at once.

    The variance of the mean of `instability` is added to that of the differences, and `rounding`
    to each side of the interval. One infinite loss proves a risk infinite, so a rule with none is
    better than a rule with some.
    """
    from scipy.special import stdtrit

    risk, baseline_risk = layout.mean(losses), layout.mean(baseline)
    if math.isinf(risk) and math.isinf(baseline_risk):
        return Comparison(None)
    if math.isinf(difference := risk - baseline_risk):
        return Comparison(difference, verdict="better" if difference < 0 else "worse")
    if layout.units < 2:
        return Comparison(difference)
    tail = delta / (2 * comparisons)
    rounding += _RESOLUTION * max(risk, baseline_risk)
    reach, error = max(
        (-float(stdtrit(degrees, tail)) * error, error)
        for error, degrees in _errors(losses - baseline, layout, instability)
    )
    if error <= rounding < abs(difference) and 0.5**layout.units > tail:
        # So few rows can all differ alike by chance, and then show no spread to go by.
        return Comparison(difference)
    low, high = difference - reach - rounding, difference + reach + rounding
    verdict: Verdict = "better" if high < 0 else "worse" if low > 0 else "unclear"
    return Comparison(difference, error, low, high, verdict)


def standard_error(
    values: Floats, layout: Layout, instability: Floats | None = None
) -> float | None:
    """The standard error of `layout.mean(values)`, where it has one."""
    if layout.units < 2 or not np.isfinite(values).all():
        return None
    return max(error for error, _ in _errors(values, layout, instability))


def _errors(
    values: Floats, layout: Layout, instability: Floats | None
) -> list[tuple[float, float]]:
    series = [values] if instability is None else [values, instability]
    # Squares of the raw losses could overflow or vanish.
    scale = max(float(np.abs(each).max()) for each in series) or 1.0
    by_kind = zip(*(layout.variances(each / scale) for each in series), strict=True)
    return [
        (scale * math.sqrt(sum(variance for variance, _ in parts)), parts[0][1])
        for parts in by_kind
    ]


def _long_run_variance(series: Floats) -> tuple[float, float]:
    """The variance of the sum of a centred series of T terms, from its B slowest cosines.

    Each projection p_j = sum_t u_t sqrt(2) cos(pi j (t + 1/2) / T) has about that variance, and
    they are about independent, so the mean of their squares has B degrees of freedom. Each square
    is raised by as much as an AR(1) spectrum falls between frequency 0 and its own.
    """
    count = min(max(1, round(0.4 * len(series) ** (2 / 3))), _MOST_COSINES)
    if len(series) > _STRETCHES:
        series = np.add.reduceat(series, np.arange(_STRETCHES) * len(series) // _STRETCHES)
    length = len(series)
    frequencies = np.pi * np.arange(1, count + 1) / length
    projections = np.cos(np.outer(frequencies, np.arange(length) + 0.5)) @ series
    observed = float(series[1:] @ series[:-1]) / (float(series @ series) or 1.0)
    # The sample autocorrelation falls short by about (1 + 3 rho) / T.
    rho = min(max(observed + (1 + 3 * observed) / length, 0.0), 1 - 2 / (length + 2))
    falls = 1 + 4 * rho * (np.sin(frequencies / 2) / (1 - rho)) ** 2
    return 2 * float(np.mean(falls * projections**2)), count
