"""Polars and pandas frames. Neither pandas nor pyarrow is imported."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aggbench.arrays import Integers
from aggbench.tables.names import column_names
from aggbench.tables.sheet import Sheet
from aggbench.tables.spelling import Spelling


def frame_sheet(
    cells: pl.DataFrame | pl.LazyFrame, name: str, rows: Integers | None = None
) -> Sheet:
    """Typed columns as a sheet. A lazy frame comes with its `rows`' numbers."""
    if rows is None:
        assert isinstance(cells, pl.DataFrame)
        rows = np.arange(1, cells.height + 1)
    return Sheet(name, cells, rows, spelling=Spelling("."))


def is_pandas(source: object) -> bool:
    """Whether this is a pandas frame or series."""
    return hasattr(source, "iloc") and hasattr(source, "index")


def as_frame(source: Any, *, with_index: bool = False) -> pl.DataFrame | None:
    """A frame of either library as a Polars frame with tidy names; None for anything else."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        header, columns = source.columns, source.get_columns()
    elif is_pandas(source) and source.ndim == 2:
        header = [
            "_".join(map(str, name)).strip("_") if isinstance(name, tuple) else name
            for name in source.columns
        ]
        columns = [as_series(column) for _, column in source.items()]
        index = source.index
        if with_index and (any(index.names) or index.dtype.kind not in "iu"):
            header[:0] = ["" if name in (None, *header) else name for name in index.names]
            columns[:0] = [as_series(index.get_level_values(k)) for k in range(index.nlevels)]
    else:
        return None
    names = column_names(header, "the table")
    return pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])


def as_series(values: Any) -> pl.Series:
    """A series of either library, or a vector of any type, as a Polars series."""
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "isna") and not isinstance(values.dtype, np.dtype):
        if getattr(values.dtype, "tz", None) is not None:
            return _from_numpy(values.to_numpy(dtype="datetime64[us]"))
        values = values.to_numpy(dtype=object, na_value=None)
    return _from_numpy(np.asarray(values))


def _from_numpy(values: NDArray[Any]) -> pl.Series:
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    if values.dtype.kind == "f":
        return pl.Series(values.astype(np.float64, copy=False))
    if values.dtype.kind in "iub":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    if values.dtype.kind in "SU":
        return pl.Series(values.astype(str))
    # Objects may be of mixed kinds; as text they are read as a file's cells are.
    return pl.Series([None if cell is None else str(cell) for cell in values], dtype=pl.String)
