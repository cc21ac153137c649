"""From whatever a dictionary gives to named columns of predictions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Member, Members
from aggbench.contracts.loss import Loss
from aggbench.errors import InputError
from aggbench.problems.estimators import estimator_member


def named_members(members: Members, context: Context) -> dict[str, Member]:
    """Functions by name. In a list, a member is named after its function or its estimator."""
    if isinstance(members, Mapping):
        names, given = [str(name) for name in members], list(members.values())
    elif isinstance(members, Iterable) and not isinstance(members, str):
        given = list(members)
        names = [_name_of(member) for member in given]
    else:
        raise InputError(
            f"the dictionary gave {members!r:.60}; return a list or a dict of functions of the "
            "features, or of scikit-learn estimators"
        )
    if max(Counter(names).values(), default=1) > 1:
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    return {
        name: _as_function(name, member, context) for name, member in zip(names, given, strict=True)
    }


def _name_of(member: object) -> str:
    if hasattr(member, "get_params") and not isinstance(member, type):
        return " ".join(repr(member).split())
    name: str = getattr(member, "__name__", type(member).__name__)
    return name if name.isidentifier() else "member"


def _as_function(name: str, member: Any, context: Context) -> Member:
    if isinstance(member, type):
        raise InputError(f"member {name!r} is a class; write {member.__name__}() for an instance")
    if hasattr(member, "get_params") and hasattr(member, "predict"):
        return estimator_member(member, context)
    function: Member = getattr(member, "predict", member)
    if not callable(function):
        raise InputError(
            f"member {name!r} is {member!r:.40}; make it a function of the features or a "
            "scikit-learn estimator"
        )
    return function


def as_column(name: str, given: ArrayLike, rows: int, classes: int | None, loss: Loss) -> Floats:
    """One member's predictions as the loss reads them: (rows,), or (rows, C) for C over 2."""
    try:
        values = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"member {name!r} gave {given!r:.60}; it must give numbers") from None
    if values.ndim == 0:
        values = np.full(rows, values)
    if values.shape == (rows, 1):
        values = values[:, 0]
    if values.shape not in ((rows,), (rows, classes)):
        other = f", or ({rows}, {classes}) class probabilities" if classes else ""
        raise InputError(
            f"member {name!r} gave predictions of shape {values.shape}; it must give ({rows},)"
            + other
        )
    if not np.isfinite(values).all():
        raise InputError(f"member {name!r} gave a NaN or an infinity; it must give finite numbers")
    if values.ndim == 2:
        if (values < 0).any() or not np.allclose(values.sum(axis=1), 1, rtol=0, atol=0.01):
            raise InputError(
                f"member {name!r} gave class probabilities that are negative or do not sum to 1"
            )
        if classes == 2:
            return values[:, 1] - values[:, 0] if loss.predicts == "score" else values[:, 1]
    elif classes is not None and classes > 2:
        values = (values[:, None] == np.arange(classes)).astype(np.float64)
        if not values.any(axis=1).all():
            raise InputError(
                f"member {name!r} must give class numbers from 0 to {classes - 1}, or "
                f"({rows}, {classes}) class probabilities"
            )
    return values
