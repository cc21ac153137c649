"""A table's cells, whatever they were stored in, before any column has been given a part."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from aggbench.arrays import Floats, Integers
from aggbench.errors import InputError, unknown
from aggbench.tables.column import Column
from aggbench.tables.grid import Values
from aggbench.tables.messages import damaged
from aggbench.tables.names import match
from aggbench.tables.spelling import Spelling

# A Parquet file is read a few columns at a time, so that it is never in memory twice.
_CELLS_AT_ONCE = 1 << 20
_FEWEST_COLUMNS_AT_ONCE = 8


@dataclass(frozen=True)
class Sheet:
    """Named columns, and the line of its file that each row came from."""

    name: str
    cells: pl.DataFrame | pl.LazyFrame
    lines: Integers
    unit: str = "row"
    spelling: Spelling = field(default_factory=Spelling)
    notes: tuple[str, ...] = ()
    picked: pl.Series | None = None
    """The stored rows that are in use; null for a row that a join did not find."""
    beside: "Sheet | None" = None
    """The target's own file, row for row."""

    def __len__(self) -> int:
        return len(self.lines if self.picked is None else self.picked)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """The stored type of each of this file's own columns."""
        return dict(self.cells.collect_schema())

    @property
    def names(self) -> list[str]:
        """All columns, with those of the target's file last."""
        return list(self.schema | (self.beside.schema if self.beside is not None else {}))

    def find(self, name: str) -> str:
        """The column that a user means by `name`."""
        if (found := match(name, self.names)) is None:
            raise InputError(f"{self.name}: {unknown('column', name, self.names)}")
        return found

    def column(self, name: str) -> Column:
        """The column that a user means by `name`."""
        if name not in self.schema and (name := self.find(name)) not in self.schema:
            assert self.beside is not None
            return self.beside.column(name)
        if isinstance(self.cells, pl.DataFrame) and self.picked is None:
            return self._column(self.cells.get_column(name))
        return self._column(self._select([name]).to_series())

    def outcomes(self, name: str) -> Column:
        """The target's column, which is in the target's file where there is one."""
        return (self if self.beside is None else self.beside).column(name)

    def place(self, row: int) -> str:
        """As in `line 7 of a.csv`."""
        stored = row if self.picked is None else self.picked[int(row)]
        if stored is None:
            return f"a row that {self.name} lacks"
        return f"{self.unit} {self.lines[stored]} of {self.name}"

    def cell_place(self, row: int, name: str) -> str:
        """Where a cell is: of a column, or of a long table's member."""
        if name in self.names:
            return self.column(name).place(row)
        return f"member {name!r}, for the observation on {self.place(row)}"

    def take(self, rows: Integers | pl.Series) -> "Sheet":
        """The sheet with these rows only, in this order."""
        chosen = pl.Series(rows)
        return replace(
            self,
            picked=chosen if self.picked is None else self.picked.gather(chosen),
            beside=None if self.beside is None else self.beside.take(chosen),
        )

    def noting(self, *notes: str) -> "Sheet":
        """The sheet with more sentences for the user."""
        return replace(self, notes=self.notes + notes)

    def matrix(self, names: Sequence[str], *, keep_nan: bool) -> Values:
        """(rows, columns) numbers in C order, NaN where one is missing."""
        step = max(_FEWEST_COLUMNS_AT_ONCE, _CELLS_AT_ONCE // max(len(self), 1))
        if isinstance(self.cells, pl.DataFrame) or step >= len(names):
            return self._block(names, keep_nan)
        values = np.empty((len(self), len(names)))
        for start in range(0, len(names), step):
            values[:, start : start + step] = self._block(
                names[start : start + step], keep_nan
            ).array
        return Values(values)

    def _block(self, names: Sequence[str], keep_nan: bool) -> Values:
        columns = [self._column(cells) for cells in self._select(names)]
        frame = pl.DataFrame([column.parsed().alias(column.name) for column in columns])
        values: Floats = frame.to_numpy(order="c", writable=True)
        if (
            np.isfinite((plain := Values(values)).extremes).all()
            and not self.spelling.missing_conditions
        ):
            return plain
        with np.errstate(invalid="ignore", over="ignore"):
            unusual = ~np.isfinite(values.sum(axis=0))
        for position in np.flatnonzero(unusual | bool(self.spelling.missing_conditions)):
            parsed = self._column(frame.to_series(int(position)))
            values[:, position] = parsed.numbers(keep_nan=keep_nan)
        return Values(values)

    def _select(self, names: Sequence[str]) -> pl.DataFrame:
        # By position, since Polars takes a name such as * or ^a$ for a pattern.
        if isinstance(self.cells, pl.DataFrame):
            frame = pl.DataFrame([self.cells.get_column(name) for name in names])
        else:
            positions = {name: position for position, name in enumerate(self.schema)}
            try:
                frame = self.cells.select(pl.nth([positions[name] for name in names])).collect()
            except pl.exceptions.PolarsError as error:
                raise damaged(self.name, error) from None
        return frame if self.picked is None else frame[self.picked]

    def _column(self, cells: pl.Series) -> Column:
        if cells.dtype in (pl.Categorical, pl.Enum):
            cells = cells.cast(pl.String)
        return Column(cells, self.spelling, self.place)
