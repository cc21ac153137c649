"""Class probabilities that are laid out as one column for each member and class."""

from collections.abc import Iterator, Sequence

from aggbench.contracts.table import Label
from aggbench.tables.grid import as_label

_JOINERS = " _.:/|-=[("
ClassColumns = dict[str, dict[Label, str]]
"""For each member, the column of each class."""


def class_layouts(names: Sequence[str], labels: Sequence[Label]) -> Iterator[ClassColumns]:
    """Each way in which names such as rf_cat, rf[cat] or cat_rf cover all the `labels`.

    A class that never occurs is taken in when every member has a column for it.
    """
    for spelt in _spellings(labels):
        for step in (1, -1):  # Read backwards, a class in front is a class at the end.
            by_key = {name.casefold().rstrip("])")[::step]: name for name in names}
            endings = {text.casefold()[::step]: label for text, label in spelt.items()}
            if layout := _with_endings(by_key, endings, step):
                yield layout


def _spellings(labels: Sequence[Label]) -> Iterator[dict[str, Label]]:
    yield {str(label): label for label in labels}
    if all(isinstance(label, int) for label in labels):
        yield {f"{label}.0": label for label in labels}
    if set(labels) <= {0, 1}:
        yield {str(bool(label)): label for label in labels}


def _with_endings(by_key: dict[str, str], endings: dict[str, Label], step: int) -> ClassColumns:
    # The longest, because "spam" also ends "not_spam".
    longest = max(endings, key=len)
    stems = [key.removesuffix(longest) for key in by_key if key.endswith(longest)]
    stems = [
        stem
        for stem in stems
        if not (stem and stem[-1] not in _JOINERS and stem[-1].isdigit() == longest[0].isdigit())
        and all(stem + ending in by_key for ending in endings)
    ]
    if not stems:
        return {}
    shortest = min(stems, key=len)
    for key, name in by_key.items() if shortest else ():
        ending = key.removeprefix(shortest)
        if ending != key and ending not in endings and all(s + ending in by_key for s in stems):
            endings[ending] = as_label(name.rstrip("])")[::step][len(shortest) :][::step])
    if len(endings) < 2:
        return {}
    ordered = sorted(endings.items(), key=lambda item: (isinstance(item[1], str), item[1]))
    layout = {}
    for stem in stems:
        name = by_key[stem + longest].rstrip("])")[::step][: len(stem)].rstrip(_JOINERS)[::step]
        layout[name or "model"] = {label: by_key[stem + ending] for ending, label in ordered}
    return layout if len(layout) == len(stems) else {}
