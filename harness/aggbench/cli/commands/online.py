"""`aggbench online`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from aggbench.cli.options import LossName, Plugins, Range, parse_entry
from aggbench.cli.table_options import with_table_options
from aggbench.errors import InputError


@with_table_options(hidden=("group", "fold", "test"))
def command(
    table: Annotated[Path, Argument(metavar="TABLE", help="Forecasts, with the outcomes known.")],
    *,
    state: Annotated[
        Path | None,
        Option(metavar="STATE.json", help="Resumed if it exists, and saved afterwards."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="The new rows' forecasts and weights.")
    ] = None,
    columns: dict[str, Any],
    aggregator: Annotated[
        str | None, Option(metavar="NAME", help="As in boa or 'ewa(eta=0.5)'. Default: mlpoly.")
    ] = None,
    loss: LossName = None,
    value_range: Range = None,
    delay: Annotated[
        int | None, Option(metavar="K", help="Time steps for which an outcome is held back.")
    ] = None,
    block: Annotated[
        str | None,
        Option(metavar="K", help="Time steps forecast at once, or hour, day, week or month."),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Forecast a table's rows with one online rule, and keep its state for later rows."""
    from aggbench.forecasting.command import update_from_table
    from aggbench.forecasting.forecast_file import write_forecasts

    if state is None and out is None:
        raise InputError("there is nowhere to put the result; give --out, --state or both")
    places = [path.resolve() for path in (table, state, out) if path is not None]
    if len(set(places)) < len(places):
        raise InputError("the table, --state and --out must be different files; rename one")
    choices = {
        "aggregator": None if aggregator is None else parse_entry(aggregator, "aggregator"),
        "loss": None if loss is None else parse_entry(loss, "loss"),
        "range": value_range,
        "delay": delay,
        "block": block,
    }
    given = {key: value for key, value in choices.items() if value is not None}
    update = update_from_table(table, state, columns, given, plugins or ())
    print(*update.notes, sep="\n")
    # The forecasts come first: once the state has moved on they cannot be made again.
    if update.forecasts is None:
        print("No new rows.")
    elif out is not None:
        write_forecasts(update.forecasts, out)
        print(f"Forecasts ({len(update.forecasts):,}): {out}")
    if state is not None:
        update.state.save(state)
        print(f"State: {state}")
