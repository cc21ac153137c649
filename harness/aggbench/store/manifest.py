"""How a result was made."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aggbench.formats import check_version, marked
from aggbench.protocols.base import Cell
from aggbench.store.provenance import commit, machine
from aggbench.study.spec import Study

Manifest = dict[str, Any]

MANIFEST = "manifest.json"
FORMAT = "aggbench-results"
FORMAT_VERSION = 1
_PACKAGES = ("aggbench", "numpy", "scipy", "numba", "polars", "daqp")


def manifest_of(study: Study, cells: Sequence[Cell]) -> Manifest:
    """The content of `manifest.json`."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "name": study.name,
        "study": study.model_dump(
            mode="json",
            exclude_unset=True,
            exclude={"folder"},
            fallback=lambda value: f"<{type(value).__name__} in memory>",
        ),
        "seeds": {cell.problem.name: cell.options.seed for cell in cells},
        "packages": dict(package_versions()),
        "commit": commit(),
        "machine": machine(),
    }


def read_manifest(folder: Path) -> Manifest | None:
    """A folder's manifest, or None where it has none of ours. A newer format is refused."""
    try:
        manifest = marked((folder / MANIFEST).read_bytes(), FORMAT)
    except OSError:
        return None
    if manifest is None or not isinstance(found := manifest.get("format_version"), int):
        return None
    check_version(folder, found, FORMAT_VERSION)
    lists = [manifest.get("tables"), manifest.get("files")]
    valid = all(isinstance(names, list) and {*map(type, names)} == {str} for names in lists)
    return manifest if valid else None


@cache
def package_versions() -> dict[str, str]:
    """The versions of the packages that compute the numbers."""
    return {package: version(package) for package in _PACKAGES}
