"""Columns that would be taken for members, and evidently are none.

Every test is free of the user's units and needs positive evidence: a member that is only bad,
biased or constant passes.
"""

import re

import numpy as np

from aggbench.arrays import Floats, Integers
from aggbench.errors import InputError
from aggbench.tables.grid import Grid, Values, positions_of
from aggbench.tables.messages import option
from aggbench.tables.names import words
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet

_ROWS_TO_JUDGE_BY = 1000
_FEWEST_ROWS = 10
_COPY = "equals the target"
_MOST_COLUMNS_IF_LONG = 30
_COUNTING_NAME = re.compile(
    r"(.* )?(id|idx|index|fold|kfold|horizon)|(cv|split|group|row|obs|sample|record|case)"
    r"( ?(id|no|nr|num|number))?|fold ?(id|no|nr|num|number)|year|quarter|month|week|day|hour"
    r"|weekday|date|time|timestamp|seed|repeat|zip|zipcode"
)
_MEASURING_NAME = re.compile(r"lat|latitude|lon|lng|longitude|((sample|row|case) )?weights?")
_MEMBER_NAME = re.compile(r"(model|member|forecaster|expert|method|algorithm|team)s?( id| name)?")


def refuse_long_layout(sheet: Sheet, taken: set[str]) -> None:
    """Stop at a long table that is about to be read as a wide one."""
    free = [name for name in sheet.schema if name not in taken]
    for name in free if len(free) <= _MOST_COLUMNS_IF_LONG else ():
        if not _MEMBER_NAME.fullmatch(words(name)) or sheet.schema[name].is_float():
            continue
        values = [
            other
            for other in free
            if other != name
            and not _COUNTING_NAME.fullmatch(words(other))
            and sheet.column(other).is_numeric
        ]
        if len(values) <= 1 < sheet.column(name).cells.n_unique() <= len(sheet) / 2:
            raise InputError(
                f"{sheet.name} looks like a long table, with the member in column {name!r}; add "
                f"{option('member-column', [name])} {option('value-column', values or ['COL'])}, "
                f"or {option('ignore', [name])} if it is wide"
            )


def refuse_suspects(sheet: Sheet, grid: Grid, target: Values, options: TableOptions) -> None:
    """Stop at inferred members that are ids, fold numbers, the target itself or the like."""
    if grid.classes is not None:
        return
    values, outcomes = grid.values.array, target.array
    if grid.values.labels is not None:
        positions = positions_of(target.distinct(), grid.values.labels)
        known = np.array([-1 if position is None else position for position in positions])
        if target.labels is not None:
            outcomes = np.append(known, np.nan)[np.nan_to_num(outcomes, nan=-1).astype(int)]
    rows = _rows_to_judge_by(outcomes)
    sample, truth = values[rows], outcomes[rows]
    reasons = dict.fromkeys(_copies(values, outcomes, sample, truth), _COPY)
    if grid.values.labels is None and len(rows) and not options.is_long:
        reasons = _strangers(grid, outcomes, sample, truth) | reasons
    if reasons:
        names = [grid.members[j] for j in sorted(reasons)]
        found = "; ".join(f"{grid.members[j]!r} {reasons[j]}" for j in sorted(reasons)[:10])
        rest = [name for name in grid.members if name not in names]
        long = ". If a row holds one member's prediction, add --member-column COL "
        # A long table repeats each outcome for every member.
        repeats = 2 * len(np.unique(outcomes)) <= len(outcomes)
        only_copies = set(reasons.values()) == {_COPY}
        could_be_long = repeats and len(rest) in (1, 2) and not (only_copies or options.is_long)
        raise InputError(
            f"{sheet.name} has columns that are evidently no predictions: {found}. Add "
            f"{option('ignore', [*options.ignore, *names])}, give a column its part (--id, --fold, "
            "--group, --weight, --time), or name the members with --members"
            + (long + option("value-column", rest if len(rest) == 1 else ["COL"]))
            * could_be_long
        )


def _rows_to_judge_by(outcomes: Floats) -> Integers:
    rows = np.flatnonzero(~np.isnan(outcomes))
    return rows[:: len(rows) // _ROWS_TO_JUDGE_BY + 1]


@np.errstate(all="ignore")
def _copies(values: Floats, outcomes: Floats, sample: Floats, truth: Floats) -> list[int]:
    if len(np.unique(truth)) < 2:
        return []
    rounding = 1e-7 * np.ptp(truth)
    copies = []
    for j in np.flatnonzero(~(np.abs(sample - truth[:, None]) > rounding).any(axis=0)):
        errors = np.abs(values[:, j] - outcomes)
        both = ~np.isnan(errors)
        if 2 * both.sum() > len(both) and errors[both].max() <= rounding and np.ptp(outcomes[both]):
            copies.append(int(j))
    return copies


@np.errstate(all="ignore")
def _strangers(grid: Grid, outcomes: Floats, sample: Floats, truth: Floats) -> dict[int, str]:
    present = (~np.isnan(sample)).sum(axis=0)
    sides = np.maximum((sample < truth.min()).sum(axis=0), (sample > truth.max()).sum(axis=0))
    apart = sides >= 0.9 * present
    first = sample[:_FEWEST_ROWS]
    whole = ((first == np.round(first)) | np.isnan(first)).all(axis=0)
    names = [words(name) for name in grid.members]
    measuring = np.array([_MEASURING_NAME.fullmatch(name) is not None for name in names])
    fractional = ~whole & ~((sample < 0) | (sample > 1)).any(axis=0)
    among_probabilities = set(np.unique(truth)) == {0, 1} and fractional.any()
    reasons = {}
    for j in np.flatnonzero((apart | whole | measuring) & (present > 0)):
        rows = ~np.isnan(sample[:, j])
        x, y = sample[rows, j], truth[rows]
        counting = not (x % 1).any()
        if len(y) >= _FEWEST_ROWS and np.linalg.norm(x - y) < 0.7 * np.linalg.norm(y - y.mean()):
            continue  # Whatever it is called, it predicts well.
        if measuring[j] or (counting and _COUNTING_NAME.fullmatch(names[j])):
            reasons[int(j)] = "is named like one that describes the rows"
        elif len(y) < _FEWEST_ROWS or not np.ptp(x) or not np.ptp(y):
            continue
        elif counting and _counts_rows(grid.values.array[:, j]) and not _counts_rows(outcomes):
            reasons[int(j)] = "counts the rows"
        elif np.corrcoef(x / np.ptp(x), y / np.ptp(y))[0, 1] > 0.5:
            continue
        elif counting and (y % 1).any() and _deals_rows(grid.values.array[:, j]):
            reasons[int(j)] = "deals the rows into equal parts, as a fold number does"
        elif (apart[j] and not apart.all()) or (counting and among_probabilities and x.max() > 1):
            reasons[int(j)] = (
                f"runs from {x.min():g} to {x.max():g} and does not follow the target, which runs "
                f"from {y.min():g} to {y.max():g}"
            )
    return reasons


def _counts_rows(values: Floats) -> bool:
    return bool(np.ptp(values) == len(values) - 1 and len(np.unique(values)) == len(values))


def _deals_rows(values: Floats) -> bool:
    if not (values.min() in (0, 1) and 2 <= values.max() <= min(20, len(values) / 4)):
        return False
    return bool(np.ptp(np.bincount((values - values.min()).astype(int))) <= 1)
