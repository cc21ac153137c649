"""Writing and reading a result folder. It is complete exactly when it has a `manifest.json`."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from aggbench.errors import InputError
from aggbench.protocols.base import Tables
from aggbench.store.disk import locked, write_atomically, writing
from aggbench.store.manifest import MANIFEST, Manifest, read_manifest
from aggbench.store.spreadsheet import write_csv
from aggbench.store.tables import read_table

PRIVATE = ".aggbench"
"""The subfolder with the finished cells and the bookkeeping, which `read` does not need."""


def check_writable(path: Path) -> None:
    """Refuse a folder that is neither empty nor the work of a run that this version can read."""
    if not os.path.lexists(path) or read_manifest(path) is not None:
        return
    ours = path.is_dir() and (not any(path.iterdir()) or (path / PRIVATE).is_dir())
    if not ours or os.path.lexists(path / MANIFEST):
        raise InputError(f"{path} holds files that are not aggbench results; choose another --out")


def read(path: Path) -> tuple[Tables, Manifest]:
    """The tables and the manifest."""
    if (manifest := read_manifest(path)) is None:
        if (path / PRIVATE).is_dir():
            raise InputError(f"the run in {path} has not finished; run it again to finish it")
        raise InputError(f"{path} is not an aggbench result folder: it has no valid {MANIFEST}")
    tables = {}
    for name in manifest["tables"]:
        try:
            tables[name] = read_table(path / f"{name}.parquet")
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"cannot read {path / name}.parquet: {error}; run the study again to restore it"
            ) from error
    if read_manifest(path) != manifest:
        raise InputError(f"a run changed {path} while it was being read; try again")
    return tables, {key: value for key, value in manifest.items() if key not in ("tables", "files")}


@contextmanager
def claimed(path: Path) -> Iterator["Folder"]:
    """The folder, made if need be, which no other run can write to meanwhile."""
    check_writable(path)
    with writing(path):
        (path / PRIVATE).mkdir(parents=True, exist_ok=True)
    with locked(path / PRIVATE / "lock", path):
        yield Folder(path)


class Folder:
    """A claimed result folder. It replaces and removes only the files that a run wrote."""

    def __init__(self, path: Path) -> None:
        self.path, self.private = path, path / PRIVATE
        self._manifest = read_manifest(path) or {}
        self._written = {*self._manifest.get("files", ()), *(recall(path, "unfinished") or ())}
        write_atomically(self.private / ".gitignore", b"*\n")

    def note(self, name: str, value: object) -> None:
        """Keep a value for `recall`."""
        write_atomically(self.private / f"{name}.json", json.dumps(value).encode())

    def holds(self, run: str) -> bool:
        """Whether the files are those that were sealed under this name, untouched since."""
        return bool(self._manifest) and recall(self.path, "seal") == [run, self._stamps()]

    def seal(self, run: str) -> None:
        """Name the run whose results the folder now holds."""
        self.note("seal", [run, self._stamps()])

    def amend(self, changes: Manifest) -> None:
        """Change entries of the manifest."""
        self._manifest |= changes
        write_atomically(staged := self.private / MANIFEST, _as_json(self._manifest))
        _sync(staged)
        staged.replace(self.path / MANIFEST)

    def mark_unfinished(self) -> None:
        """Remove the manifest, remembering which files are ours."""
        self.note("unfinished", sorted(self._written))
        (self.path / MANIFEST).unlink(missing_ok=True)

    def publish(
        self, tables: Tables, manifest: Manifest, report: bool, formats: Sequence[str] = ()
    ) -> None:
        """Write the results. If the report cannot be drawn, the tables are still written."""
        try:
            pages = _render(tables, manifest, formats) if report else {}
        except Exception:
            if not (self.path / MANIFEST).exists():
                self._publish(tables, manifest, {})
            raise
        self._publish(tables, manifest, pages)

    def _publish(self, tables: Tables, manifest: Manifest, pages: Mapping[str, bytes]) -> None:
        contents: dict[str, pl.DataFrame | bytes] = {
            **{f"{name}.parquet": table for name, table in tables.items()},
            **{f"{name}.csv": tables[name] for name in ("summary", "bounds")},
            **pages,
        }
        for name in contents:
            taken = os.path.lexists(self.path / name) and name not in self._written
            if taken or not self._is_inside(name):
                raise InputError(
                    f"no run wrote {self.path / name}, so it is not replaced; "
                    "move it, or choose another --out"
                )
        staging = self.private / "staging"
        try:
            for name, content in contents.items():
                with writing(self.path / name):
                    _write(staging / name, content)
            stale = self._written - contents.keys()
            self._written |= contents.keys()
            self.mark_unfinished()
            for name in contents:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(self.path / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        for name in filter(self._is_inside, stale):
            with suppress(OSError):
                (self.path / name).unlink()
                (self.path / name).parent.rmdir()
        self._manifest, self._written = {}, set(contents)
        self.amend(manifest | {"tables": list(tables), "files": list(contents)})
        (self.private / "unfinished.json").unlink()

    def _is_inside(self, name: str) -> bool:
        """Whether a path stays in the folder, by way of neither `..` nor a link."""
        parent = Path(name).parent
        return (self.path / parent).resolve() == self.path.resolve() / parent and not parent.anchor

    def _stamps(self) -> list[list[int] | None]:
        paths = [self.path / name for name in self._manifest["files"]]
        stats = (path.stat() if path.exists() else None for path in paths)
        return [stat and [stat.st_size, stat.st_mtime_ns] for stat in stats]


def recall(path: Path, name: str) -> Any:
    """A value that `Folder.note` kept, or None."""
    try:
        return json.loads((path / PRIVATE / f"{name}.json").read_bytes())
    except (OSError, ValueError):
        return None


def _render(tables: Tables, manifest: Manifest, formats: Sequence[str]) -> dict[str, bytes]:
    from aggbench.report import render

    return render(tables, manifest, formats)


def _as_json(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=2).encode()


def _write(path: Path, content: pl.DataFrame | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".csv":
        write_csv(content, path)
    else:
        try:
            content.write_parquet(path)
        except pl.exceptions.ComputeError as error:
            # Polars reports some failed writes as faults of the format.
            raise OSError(f"the disk may be full ({error})") from error
    if not isinstance(content, bytes):
        _sync(path)


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
