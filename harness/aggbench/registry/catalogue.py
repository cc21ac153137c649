"""The registered components of one kind, by name."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from aggbench.contracts.component import Component
from aggbench.errors import InputError, unknown
from aggbench.registry.offers import check_class
from aggbench.validation import validated

Kind = TypeVar("Kind", bound=Component)


class Catalogue(Generic[Kind]):
    """Classes by name, each with the plugin that it came from."""

    def __init__(self, base: type[Component]) -> None:
        self.noun, self._base = base.__name__.lower(), base
        self.origins: dict[str, str] = {}
        self._classes: dict[str, type[Kind]] = {}

    def add(self, component: type[Kind], origin: str) -> None:
        """Register a class, refusing a name that another class has."""
        self._refuse_duplicate(component, origin)
        self._classes[component.name], self.origins[component.name] = component, origin

    def _refuse_duplicate(self, component: type[Kind], origin: str) -> None:
        if self._classes.get(name := component.name, component) is not component:
            raise InputError(
                f"duplicate {self.noun} name {name!r}, in {self.origins[name]} and in {origin}; "
                "rename one of them"
            )

    def __iter__(self) -> Iterator[type[Kind]]:
        return (self._classes[name] for name in sorted(self._classes))

    def __contains__(self, name: str) -> bool:
        return name in self._classes

    def __getitem__(self, name: str | type[Kind]) -> type[Kind]:
        """The class of a name. A class stands for itself, registered or not."""
        if not isinstance(name, str):
            check_class(name, self._base)
            self._refuse_duplicate(name, name.__module__)
            return name
        if name not in self._classes:
            raise unknown(self.noun, name, self._classes)
        return self._classes[name]

    def create(self, name: str | type[Kind], parameters: Mapping[str, Any] | None = None) -> Kind:
        """The component with its parameters checked."""
        kind = self[name]
        return validated(kind, parameters or {}, f"{self.noun} {kind.name!r}", "parameter")

    def create_from(self, entry: Mapping[str, Any]) -> Kind:
        """`create`, from the name and the parameters in one mapping."""
        return self.create(entry["name"], {key: entry[key] for key in entry if key != "name"})
