"""Numbers and terms as a reader sees them."""

import math
from collections.abc import Iterable

from aggbench.errors import cut_short

_REFERENCES = {
    "bayes": "the Bayes risk",
    "given": "the given reference risk",
    "best_convex_mixture": "the best convex mixture",
    "best_mixture_found": "the best mixture found",
}
_QUANTITIES = {
    "risk": "the rule's risk",
    "refit_risk": "the risk after a refit on part of the sample",
    "regret": "the regret per row",
    "gibbs_risk": "the risk of a drawn member",
}


def number(value: float | None, digits: int = 4) -> str:
    """A few significant digits, written out in full where that is short."""
    if value is None:
        return ""
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinite"
    if 10 ** min(digits, 3) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def names(items: Iterable[str], most: int = 8) -> str:
    """A list in a sentence, cut short after `most`."""
    return cut_short(list(dict.fromkeys(items)), most)


def reference_name(reference: str) -> str:
    """What a value of the `reference` column stands for."""
    return _REFERENCES.get(reference, f"the {reference.replace('_', ' ')}")


def quantity(controls: str) -> str:
    """What a value of the `controls` column stands for."""
    return _QUANTITIES.get(controls, f"the {controls.replace('_', ' ')}")
