"""Findings from samples of a known population."""

from typing import Any

import polars as pl

from aggbench.protocols.base import WORTH_MORE_ROWS
from aggbench.report.view import Panel, View, at_largest_n, excess_intervals
from aggbench.report.wording import names, number, reference_name

_ROUNDING = 1e-12
_UNKNOWN_BAYES = "The Bayes risk is unknown, and so is how much better members could gain."


def _ranked(view: View, panel: Panel) -> pl.DataFrame:
    rows = at_largest_n(view.scored(panel, "resample")).filter(status="ok")
    return rows.filter(pl.col("total_excess").is_finite()).sort("risk", maintain_order=True)


def least_risk(view: View, panel: Panel) -> str | None:
    """The rule of least mean risk at the largest n, and which others cannot be told from it."""
    if not len(rows := _ranked(view, panel)):
        return None
    best = rows.row(0, named=True)
    intervals = excess_intervals(rows)
    margin = (pl.col("high") - pl.col("estimation_excess")).fill_null(float("inf"))
    noise = (margin**2 + margin.first() ** 2).sqrt() + _ROUNDING * best["risk"]
    level = intervals.filter(pl.col("risk") - best["risk"] <= noise).slice(1)
    text = f"At n = {best['n']:,}, {best['rule']} has the least mean risk, {number(best['risk'])}"
    if len(level):
        equal = (level["risk"] - best["risk"] <= _ROUNDING * best["risk"]).all()
        how = "Level with it" if equal else "Too close to call"
        return f"{text}. {how}: {names(level['rule'])}."
    if len(rows) == 1:
        return f"{text}."
    how = "an exact figure" if best["exact"] and rows["exact"][1] else "beyond simulation error"
    return (
        f"{text}. It leads {rows['rule'][1]} by {number(rows['risk'][1] - best['risk'], 3)}, {how}."
    )


def limit(view: View, panel: Panel) -> str | None:
    """Whether the best rule's distance from the reference is approximation or estimation."""
    if not len(rows := _ranked(view, panel)):
        return None
    best = rows.row(0, named=True)
    reference = f"{reference_name(best['reference'])} ({number(best['reference_risk'])})"
    facts = (
        f"The best member {_lies(best['approximation_gap'], best['risk'])} {reference}, and "
        f"{best['rule']} {_lies(best['estimation_excess'], best['risk'])} the best member."
    )
    if best["reference"].startswith("best_"):
        return f"{_against_mixtures(best)} {facts} {_UNKNOWN_BAYES}"
    if best["total_excess"] <= _ROUNDING * best["risk"]:
        return f"Nothing is left to gain. {facts}"
    # More rows take a rule on the simplex no further than the best mixture.
    floor = best["approximation_gap"] if best["hull_gap"] is None else best["hull_gap"]
    if floor > best["total_excess"] - floor:
        return f"Approximation: better members would help more than more rows. {facts}"
    return f"Estimation: more rows would help more than better members. {facts}"


def _against_mixtures(best: dict[str, Any]) -> str:
    """With the best mixture as the reference, the total excess is what more rows could gain."""
    if (left := best["total_excess"]) < -_ROUNDING * best["risk"]:
        return "Not mixing: the best rule already does better than the best mixture."
    if left < WORTH_MORE_ROWS * best["risk"]:
        return (
            f"Approximation: more rows would take under {WORTH_MORE_ROWS:.0%} off a mixture's risk."
        )
    return f"Estimation: with more rows a mixture could take {number(left, 2)} off this risk."


def hindsight(view: View, panel: Panel) -> str | None:
    """The warning that a table's own rows stand in for the population."""
    rows = view.scored(panel, "resample")
    if not len(rows) or rows["reference"][0] == "bayes":
        return None
    return (
        "The resample protocol takes these rows for the whole population. Its best member, best "
        "mixture and bounds are hindsight on this table, and promise nothing about new rows."
    )


def _lies(difference: float, risk: float) -> str:
    if abs(difference) <= _ROUNDING * risk:
        return "is level with"
    return f"is {number(abs(difference), 3)} {'below' if difference < 0 else 'above'}"
