"""NumPy's .npy and .npz files. Nothing is unpickled."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aggbench import limits
from aggbench.errors import InputError
from aggbench.tables.files.frames import as_series, frame_sheet
from aggbench.tables.messages import damaged
from aggbench.tables.names import column_names
from aggbench.tables.sheet import Sheet

_Arrays = dict[str, NDArray[Any]]


def read_npy(path: Path) -> Sheet:
    """A matrix, whose columns are named 0, 1, ..., a vector named `value`, or a record array."""
    try:
        array = np.load(path, mmap_mode="r")
    except ValueError as error:
        raise damaged(path.name, error) from None
    fields = array.dtype.names
    return _sheet({name: array[name] for name in fields} if fields else {"value": array}, path.name)


def read_npz(path: Path) -> Sheet:
    """Each vector is a column. `members` and `classes` may name the axes of a larger array."""
    try:
        with np.load(path) as archive:
            return _sheet({name: array for name, array in archive.items() if array.ndim}, path.name)
    except ValueError as error:
        raise damaged(path.name, error) from None


def _sheet(arrays: _Arrays, source: str) -> Sheet:
    matrices = [key for key, array in arrays.items() if array.ndim > 1 and array.shape[1:] != (1,)]
    axes: _Arrays = {k: arrays.pop(k) for k in ("members", "classes") if matrices and k in arrays}
    if len({array.shape[:1] for array in arrays.values()}) != 1 or any(
        not 1 <= array.ndim <= 3 for array in arrays.values()
    ):
        shapes = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
        raise InputError(
            f"the arrays of {source} must be (n,), (n, M) or (n, M, C) with one n, but they are "
            f"{shapes}; save only those"
        )
    header: list[str] = []
    columns: list[NDArray[Any]] = []
    for key, array in arrays.items():
        limits.check_file(source, rows=len(array), columns=int(np.prod(array.shape[1:])))
        if key not in matrices:
            header.append(key)
            columns.append(array.reshape(-1))
            continue
        limits.check_shape(*array.shape)
        names = _axis(axes, "members", array.shape[1], source)
        if array.ndim == 3:
            classes = _axis(axes, "classes", array.shape[2], source)
            names = [f"{name}_{label}" for name in names for label in classes]
        header += names if len(matrices) == 1 else [f"{key}_{name}" for name in names]
        columns += list(array.reshape(len(array), len(names)).T)
    cells = dict(zip(column_names(header, source), map(as_series, columns), strict=True))
    return frame_sheet(pl.DataFrame(cells), source)


def _axis(axes: _Arrays, key: str, length: int, source: str) -> list[str]:
    names = axes.get(key, np.arange(length))
    if names.shape != (length,):
        raise InputError(f"{key!r} in {source} must hold {length} names, one for each; mend it")
    return list(names.astype(str).tolist())
