"""What one plugin offers, through its hooks or just by defining it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args, get_origin, get_type_hints

import pluggy

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound
from aggbench.contracts.component import Component
from aggbench.contracts.dataset import Dataset
from aggbench.contracts.dictionary import Dictionary
from aggbench.contracts.loss import Loss
from aggbench.errors import InputError, listing, unknown
from aggbench.registry import hookspecs
from aggbench.registry.discovery import defined_in

KINDS: dict[str, type[Component]] = {
    "datasets": Dataset,
    "dictionaries": Dictionary,
    "losses": Loss,
    "aggregators": Aggregator,
    "bounds": Bound,
}
_HOOKS = [name for name in vars(hookspecs) if name.startswith("aggbench_")]


@dataclass(frozen=True)
class Offer:
    """A plugin's contributions, all checked."""

    components: dict[str, list[type[Component]]]
    """By the keys of `KINDS`."""
    studies: list[Path]
    defaults: Mapping[str, tuple[str, ...]]


def offer_of(plugin: object) -> Offer:
    """Ask a module, an object with hooks, or a single component class."""
    # A manager for each plugin, so that a broken one leaves no trace among the others.
    manager = pluggy.PluginManager("aggbench")
    manager.add_hookspecs(hookspecs)
    single = isinstance(plugin, type) and issubclass(plugin, Component)
    if not single:
        manager.register(plugin)
        _refuse_misspelt_hooks(manager, plugin)

    components = {}
    for plural, kind in KINDS.items():
        answers = getattr(manager.hook, f"aggbench_{plural}")()
        found = [component for answer in answers for component in answer]
        if isinstance(plugin, ModuleType):
            found += defined_in(plugin, kind)
        elif isinstance(plugin, type) and issubclass(plugin, kind):
            found.append(plugin)
        for component in found:
            check_class(component, kind)
        components[plural] = list(dict.fromkeys(found))
    studies = [Path(path) for answer in manager.hook.aggbench_studies() for path in answer]
    defaults = dict(*manager.hook.aggbench_defaults())
    has_hooks = any(getattr(manager.hook, name).get_hookimpls() for name in _HOOKS)
    if not (has_hooks or any(components.values())):
        raise InputError(
            "it registers nothing; mark a function with @aggbench.aggregator, dictionary, dataset, "
            "loss or bound, or define a subclass that has a `name`"
        )
    return Offer(components, studies, defaults)


def _refuse_misspelt_hooks(manager: pluggy.PluginManager, plugin: object) -> None:
    marked = [name for name, hook in vars(manager.hook).items() if hook.get_hookimpls()]
    named = [
        name
        for name in dir(plugin)
        if name.startswith("aggbench_") and inspect.isroutine(getattr(plugin, name))
    ]
    for name in (*marked, *named):
        if name not in _HOOKS:
            raise unknown("hook", name, _HOOKS)
        if name not in marked:
            raise InputError(f"put @aggbench.hookimpl above {name}")


def check_class(component: object, kind: type[Component]) -> None:
    """Refuse a class that is not a whole component of this kind."""
    if not (isinstance(component, type) and issubclass(component, kind)):
        shown = getattr(component, "__name__", repr(component))
        raise InputError(f"{shown} is not a subclass of aggbench.{kind.__name__}")
    if not isinstance(getattr(component, "name", None), str):
        raise InputError(f"give {component.__name__} a `name`")
    if inspect.isabstract(component):
        raise InputError(f"{component.name} must define {listing(component.__abstractmethods__)}")
    choices = _choices(kind)
    if wrong := [key for key in choices if getattr(component, key, None) not in choices[key]]:
        wanted = ", and ".join(f"`{key}` as one of {listing(choices[key])}" for key in wrong)
        example = ", ".join(f'{key}="..."' for key in wrong)
        raise InputError(
            f"{component.name} must declare {wanted}; write "
            f"@aggbench.{kind.__name__.lower()}({example}), or set that in its class"
        )


@cache
def _choices(kind: type[Component]) -> dict[str, tuple[str, ...]]:
    """The declarations of a contract that take one of a few words."""
    hints = get_type_hints(kind)
    declared = {key: get_args(hints[key])[0] for key in kind.__class_vars__}
    return {key: get_args(hint) for key, hint in declared.items() if get_origin(hint) is Literal}
