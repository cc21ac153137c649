"""Members written out value by value."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from aggbench.arrays import Floats, Integers
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.errors import InputError

_Entries = tuple[float | tuple[float, ...], ...]


class Lookup(Dictionary):
    """Members given as lists: the k-th entry is the prediction where the first feature is k.

    With `x`, it is the prediction where the features equal x[k]. An entry may be a list of class
    probabilities.
    """

    name = "lookup"

    predictions: Annotated[dict[str, _Entries], Field(min_length=1, examples=[{"same": [0, 1]}])]
    x: _Entries = ()

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        for name, entries in (("x", self.x), *self.predictions.items()):
            if len({len(entry) if isinstance(entry, tuple) else None for entry in entries}) > 1:
                raise ValueError(f"the entries of {name!r} must be numbers, or lists of one length")
            if self.x and len(entries) != len(self.x):
                raise ValueError(f"member {name!r} must have one entry for each of x")
        if len(set(self.x)) < len(self.x):
            raise ValueError("x lists a value twice; remove one")
        return self

    def members(self, context: Context) -> dict[str, Member]:
        return {
            name: self._member(name, np.array(entries))
            for name, entries in self.predictions.items()
        }

    def _member(self, name: str, entries: Floats) -> Member:
        def predict(features: Floats) -> Floats:
            if self.x:
                return entries[self._positions(features)]
            if not np.isin(features[:, 0], np.arange(len(entries))).all():
                raise InputError(
                    f"member {name!r} lists predictions for the features 0 to {len(entries) - 1}, "
                    "but the dataset has others; list them in `x`"
                )
            return entries[features[:, 0].astype(np.intp)]

        return predict

    def _positions(self, features: Floats) -> Integers:
        listed = {x if isinstance(x, tuple) else (x,): k for k, x in enumerate(self.x)}
        try:
            return np.array([listed[tuple(row)] for row in features.tolist()])
        except KeyError as absent:
            raise InputError(
                f"the dataset has the features {list(absent.args[0])}; add them to `x`"
            ) from None
