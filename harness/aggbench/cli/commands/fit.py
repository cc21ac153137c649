"""`aggbench fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, echo

from aggbench.cli.options import Delta, LossName, Plugins, Range, Seed, parse_entry
from aggbench.cli.table_options import with_table_options
from aggbench.errors import PLUGIN_FAULTS, InputError, describe

if TYPE_CHECKING:
    from aggbench.deploy.model import Model

_MOST_WEIGHTS = 10


@with_table_options(hidden=("test",))
def command(
    table: Annotated[Path, Argument(metavar="TABLE", help="Predictions and their outcomes.")],
    *,
    out: Annotated[Path, Option(metavar="MODEL.json", help="The model file to write.")],
    columns: dict[str, Any],
    aggregator: Annotated[
        str | None,
        Option(metavar="NAME", help="As in 'top_k(k=3)'. Default: stacking, or greedy for votes."),
    ] = None,
    loss: LossName = None,
    value_range: Range = None,
    seed: Seed = None,
    delta: Delta = None,
    plugins: Plugins = None,
) -> None:
    """Fit one aggregator to all the rows of a table, and write the model."""
    from dataclasses import replace

    from aggbench.deploy.fitting import DELTA, fit_table
    from aggbench.deploy.model_file import check_destination
    from aggbench.files import refuse_inputs
    from aggbench.problems.problem import relative_weights
    from aggbench.registry.loading import registry_with
    from aggbench.tables.options import TableOptions
    from aggbench.tables.reading import read_table
    from aggbench.validation import validated

    options = validated(TableOptions, columns, "fit", "option")
    if options.test is not None:
        raise InputError("fit scores nothing; to score on --test, use `aggbench run`")
    refuse_inputs(out, [table, options.target_file])
    check_destination(out)
    registry = registry_with(plugins or ())
    names = [aggregator] if aggregator is not None else registry.defaults["fit_aggregator"]
    rules = [registry.aggregators.create_from(parse_entry(name, "aggregator")) for name in names]
    chosen = None if loss is None else registry.losses.create_from(parse_entry(loss, "loss"))
    rows = read_table(table, options, predicts=chosen.predicts if chosen else None)
    if rows.weights is not None:
        rows = replace(rows, weights=relative_weights(rows.weights))
    try:
        model = fit_table(
            rows,
            rules,
            chosen or registry.default_loss(rows.task),
            registry,
            value_range=value_range,
            seed=seed or 0,
            delta=DELTA if delta is None else delta,
        )
    except InputError:
        raise
    except PLUGIN_FAULTS as fault:
        echo(f"the fit failed, and no model was written: {describe(fault)}", err=True)
        raise Exit(1) from fault
    model.save(out)
    print(*model.notes, *_description(model), f"Model: {out}", sep="\n")


def _description(model: "Model") -> list[str]:
    setting = model.setting
    lines = [f"Fitted {model.rule.label} to {setting.n:,} rows under {setting.loss.label} loss."]
    if model.weights is not None:
        used = [pair for pair in zip(model.weights, model.members, strict=True) if pair[0]]
        used.sort(key=lambda pair: -abs(pair[0]))
        lines += [f"  {weight:>10.4g}  {member!r}" for weight, member in used[:_MOST_WEIGHTS]]
        if len(used) > _MOST_WEIGHTS:
            lines.append(f"  and {len(used) - _MOST_WEIGHTS} lighter members")
    if model.intercept:
        lines.append(f"  {model.intercept:>10.4g}  intercept")
    if (found := model.certificate) is None:
        return [*lines, f"No certificate: {model.no_certificate}."]
    return [
        *lines,
        f"Certificate: with probability {1 - found.delta:g}, the risk is at most {found.value:.4g} "
        f"({found.bound}), if the rows are i.i.d. and did not train or choose the members.",
    ]
