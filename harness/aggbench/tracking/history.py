"""A file of runs, one line of JSON each, which only ever grows."""

import hashlib
import json
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, ConfigDict

from aggbench.errors import InputError
from aggbench.formats import check_version, marked
from aggbench.report.view import View, at_largest_n
from aggbench.results import Results
from aggbench.text import read_text
from aggbench.tracking.timings import Timings
from aggbench.validation import validated

_FORMAT, _VERSION = "aggbench-history", 1


class _Point(BaseModel):
    model_config = ConfigDict(strict=True)

    rule: str
    title: str
    unit: str
    risk: float | None = None
    error: float | None = None
    time: float | None = None


class _Run(BaseModel):
    """What the charts need of a line."""

    commit: str | None
    machine: str
    created: str
    points: list[_Point]


def append(path: Path, run: Results | Timings) -> None:
    """Add a run with its commit and machine, unless the file has that very run."""
    known = read(path) if path.exists() else []
    entry = _of_results(run) if isinstance(run, Results) else _of_timings(run)
    entry = {"format": _FORMAT, "format_version": _VERSION} | entry
    if entry not in known:
        path.parent.mkdir(parents=True, exist_ok=True)
        start = "\n" if known and not path.read_bytes().endswith(b"\n") else ""
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{start}{json.dumps(entry)}\n")


def read(path: Path) -> list[dict[str, Any]]:
    """The runs, in the order that they were added."""
    entries = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        place = f"line {number} of {path}"
        if (entry := marked(line, _FORMAT)) is None:
            raise InputError(f"{place} is not a run of an aggbench history")
        check_version(place, entry.get("format_version"), _VERSION)
        validated(
            _Run, {key: entry[key] for key in entry if key in _Run.model_fields}, place, "key"
        )
        entries.append(entry)
    return entries


def _of_results(results: Results) -> dict[str, Any]:
    view, manifest = View(results.tables), results.manifest
    points = [
        rows.select(
            "rule",
            title=pl.format("{}: {}, n = {}", pl.lit(panel.title), "protocol", "n"),
            risk=pl.when(pl.col("risk").is_finite()).then("risk"),
            error="estimation_excess_se",
            time="fit_seconds",
            unit=pl.lit("Seconds per fit"),
        )
        for panel in view.all_panels
        for rows in map(at_largest_n, view.rows("summary", panel).partition_by("protocol"))
    ]
    commit = manifest.get("commit")
    return {
        "commit": commit and commit["hash"][:8] + "+" * commit["dirty"],
        "machine": manifest["machine"]["id"],
        "created": manifest["created"],
        "points": [point for rows in points for point in rows.to_dicts()],
    }


def _of_timings(timings: Timings) -> dict[str, Any]:
    points = [
        {
            "rule": name.rpartition("::")[2],
            "title": "Benchmarks",
            "time": timing.seconds / (timing.calibration or 1),
            "unit": "Time / calibration" if timing.calibration else "Seconds",
        }
        for name, timing in timings.by_name.items()
    ]
    return {
        "commit": timings.commit and timings.commit[:8],
        "machine": hashlib.blake2b(repr(timings.machine).encode(), digest_size=4).hexdigest(),
        "created": timings.created,
        "points": points,
    }
