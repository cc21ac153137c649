"""Names of columns and members, matched as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from aggbench.errors import InputError


def folded(name: str) -> str:
    """A name without what typing changes: letter case, padding and the form of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> str:
    """The words of a name such as sampleID or Sample_id, in lower case, with spaces between."""
    return " ".join(re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def match(name: str, known: Iterable[str]) -> str | None:
    """`name` itself if it is known, else the one known name that differs only as typing does."""
    if name in (choices := list(known)):
        return name
    wanted = folded(name)
    alike = [choice for choice in choices if folded(choice) == wanted]
    if not alike and re.fullmatch(r"[\w .]+", name):
        alike = [c for c in choices if re.fullmatch(r"[\w .]+", c) and words(c) == words(name)]
    return alike[0] if len(alike) == 1 else None


def column_names(header: Iterable[object], source: str) -> list[str]:
    """A header's names, trimmed. A blank one becomes `column 3`, and a repeated one is refused."""
    names: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = (
            unicodedata.normalize("NFC", str(cell))
            .replace("\xa0", " ")
            .strip()
            .strip("\ufeff\u200b")
        )
        if (name := name or f"column {position}") in names:
            raise InputError(
                f"columns {names[name]} and {position} of {source} are both named {name!r}; "
                "rename one"
            )
        names[name] = position
    return list(names)


def matching(
    patterns: Iterable[str], choices: Mapping[str, Sequence[str]]
) -> tuple[list[str], list[str]]:
    """The choices that the patterns mean, by name or by a column of theirs, and unmet patterns.

    Only * is special, so that a name such as a.b[0] is itself.
    """
    owners = {column: name for name, columns in choices.items() for column in columns}
    owners |= {name: name for name in choices}
    found, unmet = [], []
    for pattern in patterns:
        if (name := pattern if pattern in owners else match(pattern, owners)) is not None:
            found.append(owners[name])
            continue
        shape = re.compile(".*".join(map(re.escape, folded(pattern).split("*"))), re.DOTALL)
        hits = [owner for name, owner in owners.items() if shape.fullmatch(folded(name))]
        found += hits
        unmet += [pattern] * (not hits)
    return list(dict.fromkeys(found)), unmet


def identifies_rows(name: str) -> bool:
    """Whether a column is named like an id, or is an unnamed index."""
    return re.fullmatch(r"(.* )?(id|idx|index|key)|column 1", words(name)) is not None
