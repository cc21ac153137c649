"""The raw measurements of one rule in one cell: writing them as tables, and reading them back.

A record is one row of JSON in the table `layout`, and its arrays end to end in `numbers`. An array
that is constant is kept as one number, and one that repeats another is kept once.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import polars as pl

from aggbench.arrays import Floats, Integers
from aggbench.errors import describe, status_of
from aggbench.numerics.distribution import Replicates
from aggbench.protocols.base import Tables

RULE = ""
"""The subject that is the rule itself. Each of its bounds is a subject too, by its label."""


class Record:
    """Collects chunks. A subject has a value and a true value on each replicate, or a reason."""

    def __init__(self) -> None:
        self._states: dict[str, dict[str, Any]] = {}
        self._chunks: dict[str, list[tuple[Integers, Floats, Floats, Floats]]] = defaultdict(list)
        self._seconds = 0.0
        self._weights: Floats | None = None

    def open(self, subject: str, exact: bool) -> None:
        """Begin a subject."""
        self._states[subject] = {"status": "ok", "exact": exact, "open": True, "totals": {}}

    def is_open(self, subject: str) -> bool:
        """Whether the subject is still to be measured."""
        return bool(self._states[subject]["open"])

    def decline(self, subject: str, reason: str, status: str = "not_applicable") -> None:
        """End a subject, leaving it a reason and no numbers."""
        self._states[subject] |= {"status": status, "reason": reason, "open": False}
        self._chunks.pop(subject, None)

    def stop(self, subject: str, fault: BaseException) -> None:
        """End a subject because of what a plugin raised."""
        self.decline(subject, **status_of(fault))

    def lose(self, subject: str, replicate: int, mass: float, fault: BaseException) -> None:
        """Note one failed replicate. The others still count."""
        if self._states[subject]["status"] == "ok":
            reason = f"replicate {replicate} raised {describe(fault)}"
            self._states[subject] |= {"status": "failed", "reason": reason}
        missing = np.array([np.nan])
        self._chunks[subject].append((np.array([replicate]), np.array([mass]), missing, missing))

    def add(
        self,
        subject: str,
        replicates: Integers,
        masses: Floats,
        values: Floats,
        truths: Floats,
        extras: Mapping[str, Floats],
    ) -> None:
        """Add a chunk. Of `extras` only the weighted sums are kept."""
        self._chunks[subject].append((replicates, masses, values, truths))
        totals = self._states[subject]["totals"]
        for name, extra in extras.items():
            totals[name] = totals.get(name, 0.0) + float(masses @ extra)

    def add_fits(self, masses: Floats, weights: Floats | None, seconds: float) -> None:
        """Add the weights of a chunk's fits, and the time that they took."""
        self._seconds += seconds
        if weights is not None:
            self._weights = masses @ weights + (0 if self._weights is None else self._weights)

    def tables(self) -> Tables:
        """Tables that can be stacked with those of other replicates."""
        places: dict[bytes, tuple[int, int]] = {}
        size = 0

        def keep(array: Floats) -> tuple[int, int]:
            nonlocal size
            data = np.asarray(array, dtype=np.float64).tobytes()
            if data[8:] == data[:-8]:
                data = data[:8]
            if data not in places:
                places[data] = size, size + len(data) // 8
                size = places[data][1]
            return places[data]

        for subject, chunks in self._chunks.items():
            replicates, *rest = map(_joined, zip(*chunks, strict=True))
            # Consecutive numbers, less their positions, are constant.
            arrays = [replicates - np.arange(len(replicates)), *rest]
            self._states[subject] |= {"count": len(replicates), "arrays": list(map(keep, arrays))}
        layout = {
            "subjects": self._states,
            "seconds": self._seconds,
            "weights": None if self._weights is None else (keep(self._weights), len(self._weights)),
            "size": size,
            "failed": any(state["status"] == "failed" for state in self._states.values()),
        }
        return {
            "layout": pl.Series("layout", [json.dumps(layout)], dtype=pl.String).to_frame(),
            "numbers": pl.Series("number", np.frombuffer(b"".join(places))).to_frame(),
        }


@dataclass(frozen=True)
class Subject:
    """One subject read back. The arrays hold the replicates that succeeded, in order."""

    status: str
    reason: str | None
    law: Replicates
    replicates: Integers
    values: Floats
    truths: Floats
    mass: float
    """What the record's weighted sums are divided by."""
    extras: dict[str, float]
    """The means of the further numbers: a rule's details, or a bound's terms."""


class Recorded:
    """A record read back, or several stacked ones."""

    def __init__(self, tables: Tables) -> None:
        numbers, start = tables["numbers"].to_series(), 0
        self._records: list[tuple[dict[str, Any], Floats]] = []
        for layout in map(json.loads, tables["layout"].to_series().to_list()):
            self._records.append((layout, numbers.slice(start, layout["size"]).to_numpy()))
            start += layout["size"]

    @property
    def failed(self) -> bool:
        """Whether the rule or a bound failed on any replicate."""
        return any(layout["failed"] for layout, _ in self._records)

    @property
    def seconds(self) -> float:
        """The time that all the fits took."""
        return float(sum(layout["seconds"] for layout, _ in self._records))

    @property
    def weight_totals(self) -> Floats | None:
        """The weighted sum (M,) of the fits' weights, for a rule that has weights."""
        totals = [
            _array(numbers, *layout["weights"])
            for layout, numbers in self._records
            if layout["weights"]
        ]
        return reduce(np.add, totals) if totals else None

    def subject(self, name: str) -> Subject:
        """The rule or a bound. One that was ended in any record has no numbers."""
        states = [(layout["subjects"][name], numbers) for layout, numbers in self._records]
        first = min((state for state, _ in states), key=lambda s: (s["open"], s["status"] == "ok"))
        status, reason, exact = first["status"], first.get("reason"), first["exact"]
        states = [(state, numbers) for state, numbers in states if "arrays" in state]
        if not (first["open"] and states):
            law = Replicates(_NONE, exact)
            return Subject(status, reason, law, np.arange(0), _NONE, _NONE, 0.0, {})

        def column(k: int) -> list[Floats]:
            return [_array(each, state["arrays"][k], state["count"]) for state, each in states]

        replicates = _joined([less.astype(np.intp) + np.arange(len(less)) for less in column(0)])
        if replicates[-1] == len(replicates) - 1 and status == "ok":
            replicates = _first_numbers(len(replicates))
        masses, values, truths = (_joined(column(k)) for k in (1, 2, 3))
        if status == "failed":
            kept = ~np.isnan(values)
            reason = f"{kept.sum()} of {len(kept)} replicates succeeded; {reason}"
            replicates, masses, values, truths = (
                array[kept] for array in (replicates, masses, values, truths)
            )
        totals: dict[str, float] = defaultdict(float)
        for state, _ in states:
            for extra, total in state["totals"].items():
                totals[extra] += total
        mass = float(masses.sum())
        extras = {extra: total / mass for extra, total in totals.items()} if mass else {}
        law = Replicates(masses / (mass or 1), exact)
        return Subject(status, reason, law, replicates, values, truths, mass, extras)


def _array(numbers: Floats, place: list[int], length: int) -> Floats:
    kept = numbers[place[0] : place[1]]
    return kept if len(kept) == length else kept.repeat(length)


@lru_cache(maxsize=1)
def _first_numbers(count: int) -> Integers:
    """One array for the `replicate` column of many rules."""
    return np.arange(count)


def _joined(arrays: Any) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


_NONE = np.empty(0)
