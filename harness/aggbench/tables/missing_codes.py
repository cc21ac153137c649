"""Numbers that evidently stand for a missing value: -1 among probabilities, or a lone -999."""

import numpy as np

from aggbench.arrays import Floats
from aggbench.tables.grid import Grid, Values
from aggbench.tables.sheet import Sheet

_USUAL_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
_FEWEST_ROWS = 10
_FEWEST_REPEATS = 5


def describe_missing_code(sheet: Sheet, grid: Grid, target: Values, name: str) -> str | None:
    """The place of such a number and the mend, if the predictions or the target `name` hold one."""
    values = grid.values.array
    if grid.values.labels is not None or values.ndim > 2 or len(values) < _FEWEST_ROWS:
        return None
    binary = len(target.classes) == 2 and (target.labels is not None or target.classes == [0, 1])
    for span, array, names, other in (
        (grid.values.span, values, grid.members, target.array),
        (target.span, target.array[:, None], (name,), values[:, 0]),
    ):
        for code in span:
            if code not in _USUAL_CODES and not (binary and code < 0):
                continue
            for j in np.flatnonzero((array == code).any(axis=0)):
                if _stands_out(code, array[:, j], other, binary):
                    row = int(np.argmax(array[:, j] == code))
                    return (
                        f"{sheet.cell_place(row, names[j])}: {code:g} looks like a code for "
                        f"a missing value; if it is one, add --missing={code:g}"
                    )
    return None


def _stands_out(code: float, column: Floats, other: Floats, binary: bool) -> bool:
    rest = column[(column != code) & ~np.isnan(column)]
    if binary and code < 0 and (code % 1 == 0 or (column == code).sum() >= _FEWEST_REPEATS):
        return bool(len(np.unique(rest)) > 2 and rest.min() >= 0 and rest.max() <= 1)
    if code not in _USUAL_CODES or not len(rest):
        return False
    rest = np.concatenate([rest, other[(other != code) & ~np.isnan(other)]])
    return bool(np.abs(rest - code).min() > np.ptp(rest) > 0)
