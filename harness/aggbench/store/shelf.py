"""Finished pieces of work, kept so that no run computes them again."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path

from aggbench.protocols.base import Tables
from aggbench.store import bundle
from aggbench.store.disk import write_atomically
from aggbench.store.keys import slot_and_version

_LARGE_BYTES = 2**16
# Writing may take this long, and this share of the run, before tiny pieces wait for each other.
_FREE_SECONDS = 0.25
_WRITING_SHARE = 0.05


class Shelf:
    """A folder of bundles, each named by the hash of its bytes. A damaged one counts as missing."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._files: dict[str, Path] = {}
        self._held: dict[str, Tables] = {}
        self._unwritten: dict[str, Tables] = {}
        for path in folder.glob("*.parquet"):
            if path.name == _name(data := path.read_bytes()):
                self._files |= dict.fromkeys(bundle.keys(data), path)
        self._opened, self._writing = time.perf_counter(), 0.0

    def __contains__(self, key: str) -> bool:
        return key in self._files

    def put(self, pieces: dict[str, Tables]) -> None:
        """Store pieces. They are on disk on return, unless they come faster than files can be."""
        for key, tables in pieces.items():
            if sum(table.estimated_size() for table in tables.values()) > _LARGE_BYTES:
                # It leaves memory, and can be read back without its neighbours.
                self._write({key: tables})
            else:
                self._held[key] = self._unwritten[key] = tables
        started = time.perf_counter()
        if self._writing < _FREE_SECONDS + _WRITING_SHARE * (started - self._opened):
            self.flush()
            self._writing += time.perf_counter() - started

    def flush(self) -> None:
        """Write the pieces that are waiting."""
        if self._unwritten:
            self._write(self._unwritten)
            self._unwritten = {}

    def take(self, key: str) -> Tables:
        """A piece, which then leaves memory."""
        if key not in self._held:
            self._held |= bundle.unpack(self._files[key].read_bytes())
        return self._held.pop(key)

    def discard_stale(self, current: Iterable[str]) -> None:
        """Remove the bundles that are damaged, or hold only older versions of current pieces."""
        versions = dict(map(slot_and_version, current))
        useful = set()
        for key, path in self._files.items():
            slot, version = slot_and_version(key)
            if versions.get(slot, version) == version:
                useful.add(path)
        for path in set(self._folder.glob("[0-9a-f]" * 32 + ".parquet")) - useful:
            path.unlink()

    def _write(self, pieces: dict[str, Tables]) -> None:
        data = bundle.pack(pieces)
        path = self._folder / _name(data)
        write_atomically(path, data)
        self._files |= dict.fromkeys(pieces, path)


def _name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:32]}.parquet"
