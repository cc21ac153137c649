"""Checking a user's values, with one plain message for the first at fault."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aggbench.errors import InputError, unknown

_Model = TypeVar("_Model", bound=BaseModel)


def validated(model: type[_Model], values: Mapping[str, Any], place: str, noun: str) -> _Model:
    """`values` as a `model`; else an error that names `place` and the first key at fault."""
    for key in values:
        if key not in model.model_fields:
            raise InputError(f"{place}: {unknown(noun, str(key), model.model_fields)}")
    try:
        return model.model_validate(dict(values))
    except ValidationError as report:
        error = report.errors()[0]
        key = str(error["loc"][0]) if error["loc"] else ""
        if error["type"] == "missing":
            raise InputError(f"{place}: the {noun} {key!r} is required") from None
        if error["type"] == "value_error":
            raise InputError(f"{place}: {error['ctx']['error']}") from None
        problem = error["msg"].replace("Input should", "must", 1)
        raise InputError(f"{place}: {key} {problem} (got {error['input']!r:.80})") from None


def check_delta(delta: float) -> None:
    """Refuse a probability of failure that is none."""
    if not 0 < delta < 1:
        raise InputError(f"delta must lie between 0 and 1 (got {delta:g})")
