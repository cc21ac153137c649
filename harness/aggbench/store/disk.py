"""Writes that happen wholly or not at all, and the lock that keeps two runs apart."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from aggbench.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    """Write beside `path` and rename. The caller holds the folder's lock."""
    partial = path.with_name("partial")
    with writing(path):
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk, or any other failure to write, into a message that says what to do."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}; mend that and run again, "
            "which reuses the cells that are finished"
        ) from error


@contextmanager
def locked(lock: Path, folder: Path) -> Iterator[None]:
    """Hold a lock that the system lets go when the process ends, however it ends."""
    with writing(lock):
        if not lock.exists():
            lock.touch()
    # SQLite is the standard library's one portable file lock.
    with closing(sqlite3.connect(lock, timeout=0, isolation_level=None)) as connection:
        try:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise InputError(f"cannot lock {folder}: {error}; choose another --out") from None
            raise InputError(
                f"another run is writing to {folder}; wait for it, or choose another --out"
            ) from None
        yield
