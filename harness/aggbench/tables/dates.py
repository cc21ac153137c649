"""Dates and times in their usual spellings."""

import re
from typing import get_args

import polars as pl

from aggbench.arrays import Times
from aggbench.tables.column import Column
from aggbench.tables.names import words
from aggbench.tables.options import DateOrder

_ISO_FORMATS = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%dT%H:%M:%S%.f",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY, _YEAR, _GAP = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)", r"[-/., ]+"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+"
_CLOCK = (
    r"(?:t|,? +|_)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" *(?P<half>[ap]m)? *(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<ahead>\d\d):?(?P<more>\d\d)?)?$"
)
_CLEAR_DATES = (
    r"(?P<y>\d{4})[-/. ]+(?P<m>\d\d?)[-/. ]+(?P<d>\d\d?)\.?",
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_DAY}[-/., ]*{_MONTH}[-/., ]*{_YEAR}",
    rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"(?P<y>\d{{4}}){_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
    rf"{_MONTH}[-/., ]*(?P<y>\d{{4}})",
    r"(?P<y>\d{4})[-/m](?P<m>\d\d?)",
    r"(?P<m>\d\d?)[-/](?P<y>\d{4})",
    r"(?P<y>\d{4})[-:/ ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[-/ ]?(?P<y>\d{4})",
)
_SERIAL_OF_1970 = 25569
_WEEK = r"^(\d{4})-?w(\d\d)$"
_THREE_NUMBERS = r"(?P<{}>\d\d?)[-/.] ?(?P<{}>\d\d?)[-/.] ?(?P<{}>\d{{4}}|\d\d)"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def holds_dates(column: Column) -> bool:
    """Whether a column that was given no part is one of dates."""
    if column.cells.dtype in (pl.Date, pl.Datetime):
        return True
    if column.is_numeric:
        return "date" in column.name.lower() and _numbered_dates(column) is not None
    sample = column.sample.head(20)
    if sample.is_empty() or not any(map(str.isdigit, "".join(sample))):
        return False
    if sample.str.contains(r"^\d\.\d\d?\.\d\d$").any() and "date" not in column.name.lower():
        return False  # More likely a version, such as 1.2.10.
    return _iso(sample) is not None or any(
        2 * _parse(sample, order).count() > len(sample) for order in get_args(DateOrder)
    )


def read_times(column: Column, order: DateOrder | None, mend: str = "mend it") -> Times:
    """A column as instants, in UTC where it has a zone, or as numbers where it holds those."""
    times = _times(column, order)
    if times.has_nulls() or (times.dtype.is_float() and not times.is_finite().all()):
        wrong = ~times.is_finite().fill_null(False) if times.dtype.is_float() else times.is_null()
        raise column.fault(wrong, f"is not a date or a time; {mend}")
    return times.to_numpy()


def _times(column: Column, order: DateOrder | None) -> pl.Series:
    cells = column.cells
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us").cast(pl.Datetime("us"))
    if cells.dtype == pl.String and len(cells) and (times := _iso(cells)) is not None:
        return times
    if column.is_numeric:
        return column.parsed() if (times := _numbered_dates(column)) is None else times
    text = column.keys()
    distinct = text.unique().drop_nulls()
    orders = [order] if order else ["dmy", "mdy", "ymd"]
    if order is None and not distinct.str.contains(r"^\d\d-\d\d-\d\d\b").any():
        orders.pop()  # Two-digit years come first only where the date imitates ISO's.
    if not distinct.str.contains(r"^\D*\d\d?[-/.] ?\d\d?[-/.] ?\d\d").any():
        del orders[1:]
    readings = {order: _parse(distinct, order) for order in orders}
    most = max(reading.count() for reading in readings.values())
    best = {order: times for order, times in readings.items() if times.count() == most}
    first, *others = (text.replace_strict(distinct, times, default=None) for times in best.values())
    for other in others:
        if most == len(distinct) and (differs := first != other).any():
            choices = " or ".join(f"--date-order {key} ({_ORDER_NAMES[key]})" for key in best)
            raise column.fault(
                differs, f"is ambiguous, and no other date settles it; add {choices}"
            )
    return first


def _iso(cells: pl.Series) -> pl.Series | None:
    for pattern, layout in _ISO_FORMATS.items():
        if re.fullmatch(pattern, cells[0] or "") and cells.str.contains(r"^\d{4}-").all():
            times = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
            return None if times.has_nulls() else times
    return None


def _numbered_dates(column: Column) -> pl.Series | None:
    """20240131, or in a column named as a date, a spreadsheet's count of days."""
    if (text := column.keys()).null_count() == len(text):
        return None
    if text.str.contains(r"^(19|20)\d{6}$").all():
        times = text.str.to_datetime("%Y%m%d", time_unit="us", strict=False)
        return times if times.null_count() == text.null_count() else None
    if "date" in words(column.name).split() and text.str.contains(r"^[2-6]\d{4}$").all():
        return (text.cast(pl.Int32) - _SERIAL_OF_1970).cast(pl.Date).cast(pl.Datetime("us"))
    return None


def _parse(cells: pl.Series, order: str) -> pl.Series:
    """Each cell as an instant, or null. The cells need not share one spelling."""
    text = cells.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(_WEEKDAY, "")
    date = text.str.replace(_CLOCK, "")
    days = (date.str.replace(_WEEK, "$1-w$2") + "-1").str.to_date("%G-w%V-%u", strict=False)
    for pattern in (*_CLEAR_DATES, _THREE_NUMBERS.format(*order)):
        if days.has_nulls() and date.str.contains(f"^{pattern}$").any():
            days = days.fill_null(_days(date.str.extract_groups(f"^{pattern}$").struct.unnest()))
    since_midnight = _microseconds(text.str.extract_groups(_CLOCK).struct.unnest())
    return (days.dt.epoch("us") + since_midnight).cast(pl.Datetime("us"))


def _days(parts: pl.DataFrame) -> pl.Series:
    year = pl.col("y").cast(pl.Int32, strict=False)
    # As in POSIX, 69 is 1969 and 68 is 2068.
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    if "quarter" in parts:
        month = (3 * pl.col("quarter").cast(pl.Int32) - 2).cast(pl.String)
    else:
        month = pl.col("m").replace({name: str(k) for k, name in enumerate(_MONTHS, 1)})
    day = pl.col("d").fill_null("1") if "d" in parts else pl.lit("1")
    spelt = pl.concat_str(year, month, day, separator="-")
    return parts.select(spelt.str.to_date("%Y-%m-%d", strict=False)).to_series()


def _microseconds(clock: pl.DataFrame) -> pl.Series:
    hour, minute, second, ahead, more = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "ahead", "more")
    )
    half = pl.col("half")
    valid = (hour * 60 + minute <= 24 * 60) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (60 * ahead + more)
    seconds = pl.when(valid).then(60 * (60 * hour + minute - offset) + second)
    return clock.select((1e6 * seconds).round().cast(pl.Int64)).to_series()
