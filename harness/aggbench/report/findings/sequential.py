"""Findings from forecasting row by row."""

from typing import Any

import polars as pl

from aggbench.report.view import Panel, View
from aggbench.report.wording import number

_VERDICTS = {
    "better": "better than",
    "worse": "worse than",
    "unclear": "not clearly different from",
}


def _leader(view: View, panel: Panel) -> dict[str, Any] | None:
    rows = view.scored(panel, "sequential").filter(pl.col("status") == "ok")
    return rows.sort("risk", maintain_order=True).row(0, named=True) if len(rows) else None


def recommendation(view: View, panel: Panel) -> str | None:
    """The rule that lost least, with its verdicts."""
    if (row := _leader(view, panel)) is None:
        return None
    text = (
        f"{row['rule']} had the least mean loss, {number(row['risk'])}, over "
        f"{row['scored_rows']:,} rows forecast from the past alone."
    )
    verdicts = [
        f"{_VERDICTS[verdict]} {other}"
        for verdict, other in (
            (row["verdict"], row["baseline"]),
            (
                row["verdict_best_member"],
                f"the best member in hindsight ({row['best_member'] or 'of each series'})",
            ),
        )
        if verdict
    ]
    return (
        f"{text} Allowing for autocorrelation, it is {', and '.join(verdicts)}."
        if verdicts
        else text
    )


def limit(view: View, panel: Panel) -> str | None:
    """The leading rule beside what hindsight could have reached."""
    if (row := _leader(view, panel)) is None or (mixture := _best_mixture_risk(row)) is None:
        return None
    facts = (
        f"In hindsight the best member loses {number(row['best_member_risk'])} and the best fixed "
        f"mixture {number(mixture)}, against {number(row['risk'])} for {row['rule']}."
    )
    if len(view.rows("awake", panel)):
        facts += " Where a member has no forecast, it counts as the mean of those that have."
    if row["risk"] <= mixture:
        return f"No fixed weights would have done better. {facts}"
    return f"Learning the weights cost {number(row['risk'] - mixture, 3)} a row. {facts}"


def _best_mixture_risk(row: dict[str, Any]) -> float | None:
    """It is the reference, unless the user gave another."""
    above = row["hull_gap"] if row["reference"] == "given" else 0.0
    return None if None in (above, row["reference_risk"]) else row["reference_risk"] + above
