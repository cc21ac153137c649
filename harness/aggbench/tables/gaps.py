"""Missing predictions and outcomes."""

from dataclasses import dataclass

import numpy as np

from aggbench.arrays import Booleans, Floats, missing_members
from aggbench.contracts.table import PredictionTable
from aggbench.errors import InputError, cut_short, listing
from aggbench.tables.messages import option

_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Kept:
    """The rows and members that stay, and sentences on those that do not."""

    rows: Booleans
    members: Booleans
    notes: list[str]


def what_to_keep(
    table: PredictionTable, source: str, *, complete: bool, keep_missing: bool, keep_empty: bool
) -> Kept:
    """Members that predict something, and rows on which all of them can be compared.

    `complete` says that no prediction is missing.
    """
    rows = np.ones(len(table.target), dtype=bool) if table.weights is None else table.weights > 0
    notes = [f"Left out {_rows(~rows)} of weight 0."] * (not rows.all())
    unknown = rows & np.isnan(table.target)
    if not (rows & ~unknown).any() and not (keep_missing and keep_empty):
        raise InputError(f"the target has no value on any row of {source}; check --target")
    if unknown.any():
        notes.append(f"{'Kept' if keep_missing else 'Left out'} {_rows(unknown)} with no outcome.")
    rows &= keep_missing | ~unknown
    members = np.ones(len(table.members), dtype=bool)
    if complete:
        return Kept(rows, members, notes)
    missing = missing_members(table.predictions)
    if table.predictions.ndim == 3:
        table.predictions[missing] = np.nan
    missing &= rows[:, None]
    counts = missing.sum(axis=0)
    if not (members := keep_empty | (counts < rows.sum())).any():
        raise InputError(f"no member of {source} has any prediction; check the file and --members")
    names = np.array(table.members, dtype=object)
    if not members.all():
        notes.append(f"Left out for having no predictions: {listing(names[~members])}.")
        missing[:, ~members], counts[~members] = False, 0
    if not (incomplete := missing.any(axis=1)).any():
        return Kept(rows, members, notes)
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    tally = cut_short([f"{names[j]!r} {counts[j]:,}" for j in worst], 15)
    if keep_missing:
        return Kept(rows, members, [*notes, f"Missing predictions, by member: {tally}."])
    if 2 * incomplete.sum() > rows.sum():
        raise InputError(
            f"comparing all members on the same rows would leave out {incomplete.sum():,} of the "
            f"{_rows(rows)} of {source} (missing: {tally}); "
            f"{_fewer_members(missing, list(names), list(worst), int(rows.sum()))}, or add --time "
            "to treat a missing forecast as a sleeping member"
        )
    notes.append(
        f"Left out {incomplete.sum():,} of {_rows(rows)}, so that all members are compared on the "
        f"same {(rows & ~incomplete).sum():,}. Missing predictions, by member: {tally}."
    )
    return Kept(rows & ~incomplete, members, notes)


def compacted(values: Floats, kept: Kept) -> Floats:
    """The kept rows and members, moved to the front of `values`' own memory."""
    if kept.rows.all() and kept.members.all():
        return values
    rows = np.flatnonzero(kept.rows)
    shape = (len(rows), int(kept.members.sum()), *values.shape[2:])
    front = values.reshape(-1)[: np.prod(shape)].reshape(shape)
    step = _CELLS_AT_ONCE // values[0].size + 1
    for start in range(0, len(rows), step):
        front[start : start + step] = values[rows[start : start + step]][:, kept.members]
    return front


def _rows(chosen: Booleans) -> str:
    return f"{chosen.sum():,} row{'s' * int(chosen.sum() != 1)}"


def _fewer_members(missing: Booleans, names: list[str], worst: list[int], rows: int) -> str:
    """The mend: leave out the members with most gaps, until half of the rows are complete."""
    gaps = missing.sum(axis=1)
    for count, j in enumerate(worst[:15], 1):
        gaps -= missing[:, j]
        if 2 * np.count_nonzero(gaps) <= rows and count < len(names):
            return f"add {option('ignore', [names[k] for k in worst[:count]])}"
    return "choose members that share more rows with --members"
