"""Rows of result tables that are not yet frames, and their stacking.

A frame costs the same to build for one row as for thousands, so the rows of many small cells are
built together. A long table's repeated keys all point at one short buffer.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

Schema = dict[str, Any]
"""Polars' type of each column."""

SHORTEST_SHARED = 256
"""A key that repeats fewer times than this is cheaper to copy than to share."""
_SHARED_ROWS = 16_384


@dataclass(frozen=True)
class Records:
    """Rows by column name. What is absent, or NaN, is null."""

    rows: Sequence[Mapping[str, Any]]
    schema: Schema


@dataclass(frozen=True)
class Block:
    """One key repeated beside arrays of one length. What is absent, or NaN, is null."""

    key: Mapping[str, Any]
    arrays: Mapping[str, Any]
    schema: Schema

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))


Part = pl.DataFrame | Records | Block
Parts = Mapping[str, Part | list[Part]]
"""Some rows of each of some tables, by the table's name."""


def stack(cells: Iterable[Parts]) -> dict[str, pl.DataFrame]:
    """Each table from its parts, in order. It has every column that any of them has."""
    by_table: dict[str, list[Part]] = defaultdict(list)
    for parts in cells:
        for name, part in parts.items():
            by_table[name] += part if isinstance(part, list) else [part]
    return {name: build(parts) for name, parts in by_table.items()}


def build(parts: Iterable[Part]) -> pl.DataFrame:
    """One table from its parts."""
    shared: dict[tuple[str, Any], pl.Series] = {}
    frames: list[pl.DataFrame] = []
    for _, group in itertools.groupby(parts, _likeness):
        alike: list[Any] = list(group)
        if isinstance(first := alike[0], pl.DataFrame):
            frames += alike
        elif isinstance(first, Records):
            frames.append(_from_rows([row for part in alike for row in part.rows], first.schema))
        elif len(first) < SHORTEST_SHARED:
            frames.append(_from_short_blocks(alike))
        else:
            frames += [frame for block in alike for frame in _from_long_block(block, shared)]
    stacks = [end_to_end(run) for _, run in itertools.groupby(frames, lambda frame: frame.columns)]
    # The diagonal way is far slower, and a leading empty table often adds nothing.
    first, *rest = stacks
    if rest and first.is_empty() and rest[0].columns[: first.width] == first.columns:
        stacks = rest
    return pl.concat(stacks, how="diagonal", rechunk=False)


def end_to_end(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Frames of one schema as one. Unlike `pl.concat` it does not wait for Polars' threads."""
    first, *rest = frames
    whole = first.clone()
    for frame in rest:
        whole.vstack(frame, in_place=True)
    return whole


def _likeness(part: Part) -> object:
    if isinstance(part, Block):
        return id(part.schema), tuple(part.arrays), len(part) < SHORTEST_SHARED
    return id(part.schema) if isinstance(part, Records) else None


def _from_rows(rows: Sequence[Mapping[str, Any]], schema: Schema) -> pl.DataFrame:
    return pl.DataFrame([_column_of(rows, name, schema) for name in schema])


def _column_of(rows: Sequence[Mapping[str, Any]], name: str, schema: Schema) -> pl.Series:
    values = [row.get(name) for row in rows]
    if schema[name] == pl.Float64:
        return _series(name, np.array(values, dtype=np.float64), schema)
    return pl.Series(name, list(map(_existing, values)), dtype=schema[name], strict=False)


def _from_short_blocks(blocks: Sequence[Block]) -> pl.DataFrame:
    schema, arrays = blocks[0].schema, blocks[0].arrays
    repeats = pl.Series(np.repeat(np.arange(len(blocks), dtype=np.uint32), list(map(len, blocks))))

    def column(name: str) -> pl.Series:
        if name not in arrays:
            return _column_of([block.key for block in blocks], name, schema)[repeats]
        each = [block.arrays[name] for block in blocks]
        if all(isinstance(values, np.ndarray) for values in each):
            return _series(name, np.concatenate(each), schema)
        return _series(name, list(itertools.chain.from_iterable(each)), schema)

    return pl.DataFrame(map(column, schema))


def _from_long_block(
    block: Block, shared: dict[tuple[str, Any], pl.Series]
) -> Iterator[pl.DataFrame]:
    step = min(len(block), _SHARED_ROWS)
    columns = {}
    for name, kind in block.schema.items():
        if name in block.arrays:
            columns[name] = _series(name, block.arrays[name], block.schema)
            continue
        value = _existing(block.key.get(name))
        if len(shared.get((name, value), ())) < step:
            shared[name, value] = pl.Series(name, [value], dtype=kind).new_from_index(0, step)
        columns[name] = shared[name, value]
    # All columns are cut at the same rows, or Polars would copy them to line them up.
    for start in range(0, len(block), step):
        length = min(step, len(block) - start)
        yield pl.DataFrame(
            [
                column.slice(start if name in block.arrays else 0, length)
                for name, column in columns.items()
            ]
        )


def _series(name: str, values: Any, schema: Schema) -> pl.Series:
    return pl.Series(name, values, dtype=schema[name], nan_to_null=True)


def _existing(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
