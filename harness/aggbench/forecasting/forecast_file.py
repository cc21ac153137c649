"""The table that `aggbench online` writes."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aggbench.contracts.table import PredictionTable
from aggbench.files import refuse_foreign, write_whole
from aggbench.forecasting.state import Track
from aggbench.problems.decoding import chosen_classes
from aggbench.store.spreadsheet import write_csv


def forecast_frame(table: PredictionTable, track: Track) -> pl.DataFrame:
    """Each row's series, time, forecast and weights."""
    found: dict[str, Any] = {}
    if table.series is not None:
        found["series"] = pl.Series(table.series_names).gather(table.series)
    if table.times is not None:
        found["time"] = table.times
    state, values = track.state, track.predictions
    classes = [str(label) for label in state.classes or ()]
    if values.ndim == 2:
        found |= {f"prediction_{name}": values[:, c] for c, name in enumerate(classes)}
    else:
        found["prediction"] = values
    if state.loss.predicts == "label":
        asleep = np.isnan(values.reshape(len(values), -1)[:, 0])
        winners = np.where(asleep, np.nan, chosen_classes(values[:, None], state.loss)[:, 0])
        positions = pl.Series(winners, nan_to_null=True).cast(pl.UInt32)
        found["label"] = pl.Series(classes).gather(positions)
    found |= {f"weight_{name}": track.weights[:, j] for j, name in enumerate(state.members)}
    return pl.DataFrame(found, nan_to_null=True)


def write_forecasts(forecasts: pl.DataFrame, path: Path) -> None:
    """Write the whole file or nothing, replacing only an earlier file of forecasts."""
    refuse_foreign(path, "an earlier file of forecasts", _holds_forecasts)
    write_whole(path, partial(write_csv, forecasts))


def _holds_forecasts(path: Path) -> bool:
    try:
        names = pl.scan_csv(path, glob=False, infer_schema=False).collect_schema().names()
    except pl.exceptions.PolarsError:
        return False
    kinds = {name.partition("_")[0] for name in names}
    return {"prediction", "weight"} == kinds - {"series", "time", "label"}
