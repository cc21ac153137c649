"""Reading the JSON that pytest-benchmark writes."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aggbench.errors import InputError
from aggbench.text import read_text

CALIBRATION = "calibration_seconds"
"""The key of a benchmark's `extra_info` that holds the calibration workload's time."""


@dataclass(frozen=True)
class Timing:
    """One benchmark."""

    seconds: float
    """Its fastest round, which other work on the machine disturbs least."""
    noise: float
    """How far the lower quartile of the rounds lies above the fastest, as a share of it."""
    calibration: float | None


@dataclass(frozen=True)
class Timings:
    """One run of benchmarks."""

    by_name: dict[str, Timing]
    machine: tuple[Any, ...]
    commit: str | None
    created: str


def read_timings(path: Path) -> Timings:
    """A file from `pytest --benchmark-json`.

    A benchmark with no calibration of its own takes that of one named `calibration`, if any.
    """
    text = read_text(path)
    try:
        content = json.loads(text)
        stats = {each["fullname"]: each for each in content["benchmarks"]}
        standards = [name for name in stats if "calibration" in name.rpartition("::")[2]]
        shared = min((stats[name]["stats"]["min"] for name in standards), default=None)
        info, cpu = content["machine_info"], content["machine_info"].get("cpu", {})
        return Timings(
            {name: _timing(each, shared) for name, each in stats.items() if name not in standards},
            (info.get("node"), info.get("machine"), cpu.get("brand_raw"), cpu.get("count")),
            content.get("commit_info", {}).get("id", "").removeprefix("unversioned") or None,
            content.get("datetime", ""),
        )
    except InputError as error:
        raise InputError(f"{path}: {error}; run the benchmarks again") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is neither a result folder nor the output of pytest --benchmark-json"
        ) from None


def _timing(benchmark: dict[str, Any], shared: float | None) -> Timing:
    fastest = float(benchmark["stats"]["min"])
    calibration = benchmark.get("extra_info", {}).get(CALIBRATION, shared)
    quartile = benchmark["stats"].get("q1", fastest)
    # A NaN would pass every comparison as unchanged.
    if not all(0 < seconds < math.inf for seconds in (fastest, quartile, calibration or 1)):
        raise InputError(f"a time of {benchmark['fullname']!r} is not a positive, finite number")
    return Timing(fastest, quartile / fastest - 1, calibration)
