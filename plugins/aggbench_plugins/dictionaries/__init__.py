"""Dictionaries of predictors."""

from aggbench.contracts.dictionary import Dictionary
from aggbench.registry.discovery import components_in
from aggbench.registry.hookspecs import hookimpl


@hookimpl
def aggbench_dictionaries() -> list[type[Dictionary]]:
    """Every dictionary in this package."""
    return components_in(__name__, Dictionary)
