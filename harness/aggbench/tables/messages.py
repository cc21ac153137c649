"""Parts of the messages that several readers give."""

import shlex
from collections.abc import Sequence

from aggbench.errors import InputError


def option(name: str, values: Sequence[str]) -> str:
    """An option as it can be pasted into a shell."""
    return f"--{name} {shlex.quote(','.join(value.replace(',', '*') for value in values))}"


def no_members(source: str) -> InputError:
    """The error for a table in which nothing predicts."""
    return InputError(f"{source} has no predictions to compare; check --members and --ignore")


def damaged(source: str, error: Exception) -> InputError:
    """The error for a file that its library could not read."""
    reason = str(error).partition("\n")[0]
    return InputError(f"cannot read {source}: {reason}; check that it is whole, or save it again")
