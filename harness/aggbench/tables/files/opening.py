"""Telling a file's format by its content, so that its name does not matter."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from aggbench import limits
from aggbench.errors import InputError
from aggbench.tables.files.delimited import read_delimited
from aggbench.tables.files.frames import as_frame, frame_sheet
from aggbench.tables.files.numpy_files import read_npy, read_npz
from aggbench.tables.files.workbook import read_workbook
from aggbench.tables.messages import damaged
from aggbench.tables.names import column_names
from aggbench.tables.options import TableOptions
from aggbench.tables.sheet import Sheet
from aggbench.text import as_utf8

_UNPACKED_UNCOUNTED = 1 << 26
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError)


def open_sheet(
    source: object, options: TableOptions, folder: Path, expected: Sequence[str] = ()
) -> Sheet:
    """The cells of a path or a frame. The `expected` names help to tell a header from a title."""
    if isinstance(source, str | os.PathLike):
        path = folder / Path(source).expanduser()
        if not path.is_file():
            kind = "is a folder, not a table" if path.is_dir() else "does not exist"
            raise InputError(f"the file {path} {kind}; check the path")
        try:
            sheet = _read(path, options, [*expected, *options.named_columns()])
        except _UNREADABLE as error:
            raise damaged(path.name, error) from None
    elif (frame := as_frame(source, with_index=True)) is not None:
        sheet = frame_sheet(frame, "the table")
    else:
        raise InputError(
            f"a table must be a path, or a Polars or pandas frame, not {type(source).__name__}"
        )
    if not len(sheet):
        raise InputError(f"{sheet.name} has no rows; check that it is the right file")
    decimal = options.decimal or sheet.spelling.decimal
    return replace(
        sheet, spelling=replace(sheet.spelling, decimal=decimal, missing=options.missing)
    )


def _read(path: Path, options: TableOptions, expected: Sequence[str]) -> Sheet:
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"PAR1\x15"):
        return _read_parquet(path)
    if start == b"\x93NUMPY":
        return read_npy(path)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            limits.check_file(path.name, size=sum(part.file_size for part in archive.infolist()))
            if all(name.endswith(".npy") for name in archive.namelist()):
                return read_npz(path)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, options, expected)
    limits.check_file(path.name, size=path.stat().st_size)
    content = _unpack(path) if start.startswith(b"\x1f\x8b") else path.read_bytes()
    content = as_utf8(content, path.name)
    return read_delimited(content, path.name, options, expected)


def _read_parquet(path: Path) -> Sheet:
    cells = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    stored = cells.collect_schema().names()
    rows = cells.select(pl.len()).collect().item()
    limits.check_file(path.name, rows=rows, columns=len(stored))
    names = column_names(stored, path.name)
    cells = cells.rename({old: new for old, new in zip(stored, names, strict=True) if old != new})
    return frame_sheet(cells, path.name, np.arange(1, rows + 1, dtype=np.int32))


def _unpack(path: Path) -> bytes:
    with gzip.open(path) as stream:
        start = stream.read(_UNPACKED_UNCOUNTED)
        if len(start) < _UNPACKED_UNCOUNTED:
            return start
        # A seek unpacks without keeping anything, and stops at the end.
        limits.check_file(path.name, size=stream.seek(limits.UNPACKED_BYTES + 1))
        stream.seek(0)
        return stream.read()
