"""Building a registry from the installed plugins and from given ones."""

import logging
import sys
from collections.abc import Iterable
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound
from aggbench.contracts.dataset import Dataset
from aggbench.contracts.dictionary import Dictionary
from aggbench.contracts.loss import Loss
from aggbench.errors import PLUGIN_FAULTS, InputError, describe
from aggbench.registry.catalogue import Catalogue
from aggbench.registry.local import import_files
from aggbench.registry.offers import KINDS, Offer, offer_of

PluginSource = str | Path | object
"""The path of a Python file, a module, an object with hooks, or a decorated function or class."""


class Registry:
    """Everything that the installed plugins, and the given ones, register."""

    def __init__(self, plugins: Iterable[PluginSource] = ()) -> None:
        self.datasets: Catalogue[Dataset] = Catalogue(Dataset)
        self.dictionaries: Catalogue[Dictionary] = Catalogue(Dictionary)
        self.losses: Catalogue[Loss] = Catalogue(Loss)
        self.aggregators: Catalogue[Aggregator] = Catalogue(Aggregator)
        self.bounds: Catalogue[Bound] = Catalogue(Bound)
        self.catalogues: dict[str, Catalogue[Any]] = {kind: getattr(self, kind) for kind in KINDS}
        self.studies: dict[str, Path] = {}
        self.defaults: dict[str, tuple[str, ...]] = {}
        installed, self.broken = _installed(tuple(sys.path))
        """Why each installed plugin that could not be loaded failed, by its name."""
        given = _given(plugins)
        for origin, offer in (*installed, *given):
            for kind, components in offer.components.items():
                for component in components:
                    self.catalogues[kind].add(component, origin)
            _add_new(self.studies, {path.stem: path for path in offer.studies}, "study", origin)
            _add_new(self.defaults, offer.defaults, "default", origin)
        self.given_components = [
            component
            for _, offer in given
            for each in offer.components.values()
            for component in each
        ]
        """The classes of the plugins that were given rather than installed."""

    def default_loss(self, task: str) -> Loss:
        """The loss for a kind of prediction, where the user names none."""
        return self.losses.create(self.defaults[f"{task}_loss"][0])


def registry_with(plugins: Iterable[PluginSource] = ()) -> Registry:
    """The registry of the installed plugins and the given ones."""
    plugins = list(plugins)
    return Registry(plugins) if plugins else _plain(tuple(sys.path))


# Scanning the installed packages takes longer than most fits, hence the caches.
@lru_cache(maxsize=1)
def _plain(search_path: tuple[str, ...]) -> Registry:
    return Registry()


@lru_cache(maxsize=1)
def _installed(search_path: tuple[str, ...]) -> tuple[list[tuple[str, Offer]], dict[str, str]]:
    offers, broken = [], {}
    for entry in sorted(entry_points(group="aggbench"), key=lambda entry: entry.value):
        origin = f"{entry.dist.name} ({entry.value})" if entry.dist else entry.value
        try:
            offers.append((origin, offer_of(entry.load())))
        except PLUGIN_FAULTS as fault:
            broken[origin] = _reason(fault)
            logging.getLogger("aggbench").warning(
                "the installed plugin %s is broken and was left out: %s", origin, broken[origin]
            )
    return offers, broken


def _given(plugins: Iterable[PluginSource]) -> list[tuple[str, Offer]]:
    paths: dict[Path, Path] = {}
    sources: list[tuple[str, object]] = []
    for plugin in plugins:
        if isinstance(plugin, str | Path):
            paths.setdefault(Path(plugin).resolve(), Path(plugin))
        else:
            sources.append((getattr(plugin, "__name__", type(plugin).__name__), plugin))
    sources += zip(map(str, paths.values()), import_files(list(paths.values())), strict=True)
    offers = []
    for origin, source in sources:
        try:
            offers.append((origin, offer_of(source)))
        except PLUGIN_FAULTS as fault:
            raise InputError(f"plugin {origin}: {_reason(fault)}") from fault
    return offers


def _reason(fault: BaseException) -> str:
    return str(fault) if isinstance(fault, InputError) else describe(fault)


def _add_new(known: dict[str, Any], new: Any, noun: str, origin: str) -> None:
    if taken := known.keys() & new.keys():
        raise InputError(f"plugin {origin}: duplicate {noun} name {min(taken)!r}; rename it")
    known.update(new)
