"""Knowing our own JSON files again: each names its format, and that format's version."""

import json
from typing import Any

from aggbench.errors import InputError


def marked(content: bytes | str, name: str) -> dict[str, Any] | None:
    """The JSON object, if it says that it has this format."""
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) and found.get("format") == name else None


def check_version(place: object, found: object, latest: int) -> None:
    """Refuse a version of a format that this release cannot read."""
    if found not in range(1, latest + 1):
        mend = "upgrade aggbench" if isinstance(found, int) and found > latest else "restore it"
        raise InputError(
            f"{place} has format version {found!r:.20}, and this aggbench reads up to version "
            f"{latest}; {mend}"
        )
