"""The two ways in which work is declined, and the wording that their messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

# A plugin that calls sys.exit must not end the run, but Ctrl-C must.
PLUGIN_FAULTS = (Exception, SystemExit)


class InputError(ValueError):
    """The user's input is wrong. The message names the cause, the place and the mend."""


class NotApplicable(InputError):
    """A rule's or a bound's assumptions fail here. The message is the reason.

    In a study it marks one row `not_applicable`; where a user asked for that one rule it is bad
    input.
    """


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    by_folded = {choice.casefold(): choice for choice in sorted(known)}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {by_folded[nearest[0]]!r}?")
    if not by_folded:
        return InputError(f"unknown {what} {name!r}; there are none to choose from")
    return InputError(f"unknown {what} {name!r}; choose from {listing(by_folded.values())}")


def listing(names: Iterable[str], most: int = 30) -> str:
    """Quoted names with commas between them, cut short after `most`."""
    return cut_short([repr(name) for name in names], most)


def cut_short(items: Sequence[str], most: int) -> str:
    """The first `most` items with commas between them, and the number of the rest."""
    return ", ".join(items[:most]) + f" and {len(items) - most} more" * (len(items) > most)


def describe(fault: BaseException) -> str:
    """One line for an exception that a plugin raised."""
    return f"{type(fault).__name__}: {fault}"


def status_of(fault: BaseException) -> dict[str, str]:
    """The `status` and `reason` columns of a row whose plugin raised."""
    if isinstance(fault, NotApplicable):
        return {"status": "not_applicable", "reason": str(fault)}
    return {"status": "failed", "reason": describe(fault)}


RULE_NOT_RUN = "the rule was not run"
"""Why a bound has no number where its rule has none."""
