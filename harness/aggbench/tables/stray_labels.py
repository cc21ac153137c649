"""Labels that become classes of their own, though only the members or only the target hold them."""

import numpy as np

from aggbench.errors import InputError, listing
from aggbench.tables.grid import Grid, Values, positions_of
from aggbench.tables.names import folded
from aggbench.tables.sheet import Sheet

_MARKS = ".,;:!?'\"` "


def refuse_slips(sheet: Sheet, grid: Grid, target: Values, name: str) -> None:
    """Stop at a label that one column alone holds, and that is a class but for a mark or its case.

    `name` is the target's column.
    """
    predicted, observed = grid.values.labels, target.labels
    if predicted is None or observed is None:
        return
    classes = {_bare(label): label for label in sorted({*predicted} & {*observed})}
    # A member's label is matched to a class in any letter case; the target's are taken as they are.
    for values, names, strays in (
        (grid.values, grid.members, _not_among(predicted, observed)),
        (target, (name,), sorted({*observed} - {*predicted})),
    ):
        cells = values.array.reshape(len(values.array), -1)
        for label in (label for label in strays if _bare(label) in classes):
            rows, columns = np.nonzero(cells == (values.labels or ()).index(label))
            if len(set(columns)) == 1:
                raise InputError(
                    f"{sheet.cell_place(int(rows[0]), names[columns[0]])}: {label!r} looks like a "
                    f"slip for {classes[_bare(label)]!r}; mend it, or if it is a class of its own, "
                    "name the members with --members"
                )


def describe_unmatched_labels(grid: Grid, target: Values) -> list[str]:
    """Notes on the labels that can never be predicted rightly."""
    predicted, observed = grid.values.labels, target.labels
    if predicted is None or observed is None:
        return []
    unmatched = {
        "Predicted, but never the target": _not_among(predicted, observed),
        "In the target, but never predicted": _not_among(observed, predicted),
    }
    return [f"{words}: {listing(labels, 10)}." for words, labels in unmatched.items() if labels]


def _not_among(labels: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    places = zip(labels, positions_of(labels, others), strict=True)
    return [label for label, position in places if position is None]


def _bare(label: str) -> str:
    return folded(label.strip(_MARKS))
