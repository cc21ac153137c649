"""What every plugin object has: a name and typed parameters."""

import inspect
import json
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict


class Component(BaseModel):
    """A dataset, dictionary, loss, aggregator or bound. Its fields are its parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]

    @classmethod
    def summary(cls) -> str:
        """The first line of the docstring."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def needs_parameters(cls) -> bool:
        """Whether some parameter has no default."""
        return any(field.is_required() for field in cls.model_fields.values())

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def parameters(self) -> str:
        """`settings` as JSON: the text of the result tables' `parameters` column."""
        return json.dumps(self.settings, sort_keys=True, ensure_ascii=False)

    @property
    def label(self) -> str:
        """The name with its settings, as in `exponential_weights(eta=0.25)`."""
        return label_of(self.name, self.parameters)


def label_of(name: str, parameters: str) -> str:
    """A name followed in brackets by its parameters, given as JSON, where it has any."""
    settings = json.loads(parameters)
    return f"{name}({spell(settings)})" if settings else name


def spell(settings: Mapping[str, Any]) -> str:
    """Settings as `a=1, b=[0.5, 2]`."""
    return ", ".join(f"{key}={_spell_value(value)}" for key, value in sorted(settings.items()))


def _spell_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell_value, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
