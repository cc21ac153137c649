"""Bounds beside what they control."""

import altair as alt
import polars as pl

from aggbench.report import theme
from aggbench.report.theme import AnyChart
from aggbench.report.view import Panel, View, at_largest_n
from aggbench.report.wording import quantity

_MOST_PAIRS = 16
_HOLDS = {"probability": "in probability", "mean": "in the mean", "always": "on every sample"}
_MARKS = {"bound": theme.RED, "what it controls": theme.BLUE}


def _applied(view: View, panel: Panel) -> pl.DataFrame:
    rows = at_largest_n(view.rows("bounds", panel, "resample"))
    return (
        rows.filter(pl.col("value").is_finite(), pl.col("slack").is_finite()) if len(rows) else rows
    )


def bound_beside_truth(view: View, panel: Panel) -> AnyChart | None:
    """Each bound's mean beside the distribution of the quantity that it controls."""
    if not len(rows := _applied(view, panel)):
        return None
    note = ""
    if len(rows) > _MOST_PAIRS:
        least = pl.col("slack").rank("ordinal").over("rule", "controls", "kind") == 1
        rows = rows.filter(least).head(2 * _MOST_PAIRS)
        note = "For each rule, the tightest bound of each kind"
    spread = [f"controlled_q{level}" for level in ("05", "25", "50", "75", "95")]
    figures = ("rule", "guarantee", "controls", "value", "controlled", "slack", "violation_rate")
    data = rows.select(*figures, *spread, pair=pl.format("{}\n{}", "rule", "guarantee"))
    lines = [theme.SHORTENED.format(f"split(datum.label, '\\n')[{k}]") for k in (0, 1)]
    y = theme.names_axis("pair", data["pair"], "Rule and bound").axis(
        labelExpr=f"[{', '.join(lines)}]", labelOffset=-5
    )
    base = alt.Chart(data).encode(y, tooltip=theme.tooltips(data, *figures))
    colour, chosen = theme.colour_key("mark", _MARKS), theme.legend_filter("mark")

    def layer(mark: str) -> alt.Chart:
        return (
            base.transform_calculate(mark=repr(mark)).encode(color=colour).transform_filter(chosen)
        )

    truth = layer("what it controls")
    scale = alt.Scale(zero=False, nice=False, padding=12)
    value = alt.X("value:Q", title="Risk", scale=scale, axis=alt.Axis(format=theme.NUMBER))
    layers = (
        layer("bound").mark_point(filled=True, size=80, opacity=1).encode(value).add_params(chosen),
        truth.mark_rule().encode(x="controlled_q05:Q", x2="controlled_q95:Q"),
        truth.mark_bar(height=9, opacity=0.5).encode(x="controlled_q25:Q", x2="controlled_q75:Q"),
        truth.mark_tick(thickness=2, size=15, opacity=1).encode(x="controlled_q50:Q"),
    )
    return theme.finish(
        alt.layer(*layers),
        panel.title,
        f"n = {rows['n'][0]:,}. Box: 5, 25, 50, 75 and 95% quantiles",
        note,
        height=(theme.ROW_HEIGHT + 10) * len(data),
    )


def slack_by_bound(view: View, panel: Panel) -> dict[str, AnyChart]:
    """One chart for each kind of claim that several bounds make, tightest first."""
    charts = {}
    rows = _applied(view, panel)
    for group in rows.partition_by("controls", "kind", "holds") if len(rows) else ():
        controls, kind, holds = group["controls", "kind", "holds"].row(0)
        if group["guarantee"].n_unique() < 3:
            continue
        figures = ("rule", "guarantee", "kind", "holds", "slack", "violation_rate", "vacuous_rate")
        data = group.sort(pl.col("slack").median().over("guarantee"), "guarantee").select(figures)
        chosen = theme.legend_filter()
        points = (
            alt.Chart(data)
            .mark_point(filled=True, opacity=0.85, size=50)
            .encode(
                alt.X("slack:Q", **theme.signed_scale(data["slack"], "Slack")),
                theme.names_axis("guarantee", data["guarantee"], "Bound").axis(grid=True),
                tooltip=theme.tooltips(data, *figures),
                **theme.by_rule(view.rules, data["rule"]),
            )
            .add_params(chosen)
            .transform_filter(chosen)
        )
        charts[f"{kind}-{holds}-{controls}"] = theme.finish(
            points,
            panel.title,
            f"n = {group['n'][0]:,}. Bounds on {quantity(controls)}",
            f"Kind: {kind}. They hold {_HOLDS[holds]}",
            height=theme.ROW_HEIGHT * data["guarantee"].n_unique(),
        )
    return charts
