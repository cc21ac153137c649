"""Where the header of a text table is, and what separates its cells."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from aggbench import limits
from aggbench.errors import InputError
from aggbench.tables.files.margins import (
    ROWS_TO_JUDGE_BY,
    filled,
    find_header,
    holds_any,
    refuse_data_as_header,
    usual_width,
)
from aggbench.tables.names import column_names

# In order of preference: commas also turn up in the numbers of files with other separators.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_CHARACTERS_TO_JUDGE_BY = 1 << 15
_FEWEST_LINES_TO_JUDGE_BY = 12

_Reading = tuple[tuple[bool, int], str, list[int], list[list[str]]]
"""A rank, the separator, and from the header on, each row's last line and its cells."""


@dataclass(frozen=True)
class Layout:
    """What the start of a text table shows."""

    separator: str
    names: list[str]
    header_end: int
    """The number of the header's last line."""
    sample: list[list[str]]
    """The first rows below the header."""


def split_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of its last line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, row


def find_layout(text: bytes, source: str, expected: Sequence[str]) -> Layout:
    """The layout under which the header has the `expected` names, or else comes first."""
    start = _first_lines(text).decode().replace("\r\n", "\n")
    if not start.strip(_SEPARATORS + ' "\r\n'):
        raise InputError(f"{source} is empty; check that it is the right file")
    if start.lstrip().startswith(('{"', "[{", "{\n", "[\n", "<?xml", "<!DOCTYPE")):
        raise InputError(f"{source} is not a table; save it as CSV, Parquet, xlsx or .npz")
    if "\0" in start:
        line = start.count("\n", 0, start.index("\0")) + 1
        raise InputError(
            f"line {line} of {source} holds a NUL character, so it is not a text table; save it "
            "as CSV in UTF-8, Parquet, xlsx or .npz"
        )
    first_line = start.partition("\n")[0]
    limits.check_file(source, columns=1 + max(map(first_line.count, _SEPARATORS)))
    for separators in (_SEPARATORS, " ", _NO_SEPARATOR):
        readings: list[_Reading] = []
        for separator in separators:
            if separator in start or separator == _NO_SEPARATOR:
                readings += _reading(start, separator, expected)
        if readings:
            break
    else:
        raise InputError(f"{source} has a cell of over 100,000 characters; check its quotes")
    _, separator, ends, rows = min(readings, key=lambda reading: reading[0])
    header, sample = rows[0], [row for row in rows[1:] if filled(row)]
    refuse_data_as_header(header, f"line {ends[0]} of {source}")
    header[0] = header[0].removeprefix("# ")
    if _has_row_names(header, sample, start.split("\n", ends[0])[-1]):
        header.insert(0, "")
    return Layout(separator, column_names(header, source), ends[0], sample)


def _first_lines(text: bytes) -> bytes:
    end = 0
    for count in range(ROWS_TO_JUDGE_BY):
        if count >= _FEWEST_LINES_TO_JUDGE_BY and end > _CHARACTERS_TO_JUDGE_BY:
            break
        if not (end := text.find(b"\n", end) + 1):
            return text
    return text[:end]


def _reading(start: str, separator: str, expected: Sequence[str]) -> Iterator[_Reading]:
    try:
        numbered = list(islice(split_rows(start, separator), ROWS_TO_JUDGE_BY))
    except csv.Error:
        return
    ends, rows = [end for end, _ in numbered], [row for _, row in numbered]
    if not usual_width(rows):
        return
    header = find_header(rows, expected)
    # One column of decimal commas, or of words with spaces, has no such mark in its header.
    split = len(rows[header]) > 1 and 2 * sum(len(row) > 1 for row in rows[header:]) > sum(
        bool(filled(row)) for row in rows[header:]
    )
    if split or separator == _NO_SEPARATOR:
        rank = (not holds_any(rows[header], expected), ends[header])
        yield rank, separator, ends[header:], rows[header:]


def _has_row_names(header: list[str], sample: list[list[str]], body: str) -> bool:
    """R's write.table gives its row names no cell in the header."""
    if not sample or any(len(row) != len(header) + 1 for row in sample):
        return False
    names = [row[0] for row in sample]
    counted = names == [str(number) for number in range(1, len(names) + 1)]
    distinct = body.startswith('"') and len(set(names)) == len(names)
    return (counted or distinct) and any(row[-1].strip() for row in sample)
