"""The hooks. Each one only hands over objects, so the order of plugins never matters."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pluggy

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound
from aggbench.contracts.dataset import Dataset
from aggbench.contracts.dictionary import Dictionary
from aggbench.contracts.loss import Loss

hookspec = pluggy.HookspecMarker("aggbench")
hookimpl = pluggy.HookimplMarker("aggbench")


@hookspec
def aggbench_datasets() -> Iterable[type[Dataset]]:
    """The plugin's dataset classes."""
    raise NotImplementedError


@hookspec
def aggbench_dictionaries() -> Iterable[type[Dictionary]]:
    """The plugin's dictionary classes."""
    raise NotImplementedError


@hookspec
def aggbench_losses() -> Iterable[type[Loss]]:
    """The plugin's loss classes."""
    raise NotImplementedError


@hookspec
def aggbench_aggregators() -> Iterable[type[Aggregator]]:
    """The plugin's aggregator classes."""
    raise NotImplementedError


@hookspec
def aggbench_bounds() -> Iterable[type[Bound]]:
    """The plugin's bound classes."""
    raise NotImplementedError


@hookspec
def aggbench_studies() -> Iterable[Path]:
    """The plugin's study files. Each runs by its name without `.toml`."""
    raise NotImplementedError


@hookspec
def aggbench_defaults() -> Mapping[str, tuple[str, ...]]:
    """The names to use where the user gives none, by role. Two plugins may not fill one role."""
    raise NotImplementedError
