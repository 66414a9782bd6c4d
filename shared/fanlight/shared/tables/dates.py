"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31 januari 2024, 20240131 and Excel's 45322."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Literal

import polars as pl
from babel import Locale

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.cells import stated

DateOrder = Literal["dmy", "mdy", "ymd"]
_Readings = dict[DateOrder | None, dt.date | None]

_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs hu ro el tr ru uk id"
_FILLERS = "st nd rd th of the de del den er t z г года р"  # noqa: RUF001
_TIME = (
    r"(?i)(T\d{4,6}|(T|,? +(at |kl\.? )?)\d{1,2}:\d\d(:\d\d)?)([.,]\d+)?"
    r" ?([ap]\.?m\.?)? ?(Z|UTC|GMT)? ?([-+]\d\d(:?\d\d)?)?$"
)
_CLOCK = (
    r"(?i)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))? ?(?:(?<half>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)? ?(?:(?<sign>[-+])(?<ahead>[0-9]{2}):?(?<ahead_minutes>[0-9]{2})?)?$"
)
_EXCEL_EPOCH = dt.date(1899, 12, 30)
_UNIX_EPOCH = dt.date(1970, 1, 1)


def parse_dates(
    cells: pl.Series, order: DateOrder | None = None, settle: Callable[[], DateOrder | None] | None = None
) -> pl.Series:
    """Parse a column, dropping times of day. A month with no day gives its first day.

    Dates like 01/02/2024 take `order`, or else the one order that fits all the others in the column. If `cells`
    is only a part of its column, `settle` gives that order.
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    distinct = cells.drop_nulls().unique(maintain_order=True)
    days = _days(distinct)
    # Ten years hold under 4,000 days, so even a huge column leaves little to parse.
    readings = {text: _readings(text, order) for text in days.drop_nulls().unique(maintain_order=True)}
    if order is None and any(len(set(filter(None, options.values()))) > 1 for options in readings.values()):
        order = settle() if settle else settle_order(cells.name, [distinct])
    dates = {text: options.get(None) or _in_order(options, order) for text, options in readings.items()}
    parsed = pl.Series([dates.get(text) for text in days], dtype=pl.Date)
    if distinct.is_empty():
        return pl.repeat(None, len(cells), dtype=pl.Date, eager=True).alias(cells.name)
    return cells.replace_strict(distinct, parsed, default=None, return_dtype=pl.Date)


def parse_clock(cells: pl.Series) -> pl.Series:
    """The time since the midnight, in UTC, of the date that `parse_dates` reads. Null where a cell has no time."""
    text = cells.dt.to_string("iso") if cells.dtype == pl.Datetime else cells.cast(pl.String).str.strip_chars()
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    hour, noon = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(noon.is_null()).then(hour).otherwise(hour % 12 + 12 * noon)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    ahead = pl.col("ahead").cast(pl.Int64) * 60 + pl.col("ahead_minutes").cast(pl.Int64).fill_null(0)
    ahead = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead).fill_null(0)
    minutes = hour * 60 + pl.col("minute").cast(pl.Int64) - ahead
    written = pl.duration(minutes=minutes, microseconds=(second * 1e6).round())
    # Excel's serial numbers count days, and Unix time seconds or milliseconds.
    digits = text.str.extract(r"^([0-9]+)(?:[.,][0-9]+)?$").str.len_chars()
    unit = digits.replace_strict({5: 86_400_000.0, 10: 1000.0, 13: 1.0}, default=None, return_dtype=pl.Float64)
    counted = (text.str.replace(",", ".").cast(pl.Float64, strict=False) * unit).round() % 86_400_000
    return parts.select(pl.coalesce(written, pl.duration(milliseconds=pl.lit(counted)))).to_series()


def parse_months(cells: pl.Series) -> pl.Series:
    """Months given by number or by name, as 1 to 12."""
    text = stated(cells).str.to_lowercase().str.strip_suffix(".0").str.strip_chars_end(".").str.strip_chars_start("0")
    months = {**_month_numbers(), **{str(number): number for number in range(1, 13)}}
    return text.replace_strict(months, default=None, return_dtype=pl.Int32)


def _in_order(options: _Readings, order: DateOrder | None) -> dt.date | None:
    if order is not None and order in options:
        return options[order]
    found = set(filter(None, options.values()))
    return found.pop() if len(found) == 1 else None


def _days(cells: pl.Series) -> pl.Series:
    return stated(cells).str.normalize("NFKC").str.replace(_TIME, "")


def settle_order(column: str, portions: Iterable[pl.Series]) -> DateOrder | None:
    """The order that fits all the dates of a column. It is an error if a date could still be read in two ways."""
    readings: dict[str, _Readings] = {}
    for cells in portions:
        for text in _days(cells.unique(maintain_order=True)).drop_nulls().unique(maintain_order=True):
            if text not in readings and "dmy" in (options := _readings(text)):
                readings[text] = options
    fitting = [{order for order, date in options.items() if date and order} for options in readings.values()]
    common = set.intersection(*filter(None, fitting)) if any(fitting) else set()
    for text, options in readings.items():
        dates = sorted({date for order, date in options.items() if date and (order in common or not common)})
        if len(dates) > 1:
            raise InvalidInputError(
                f"In column {column!r}, {text!r} could be {' or '.join(map(str, dates))}. "
                "Set the option `date_order` to dmy (day first), mdy (month first) or ymd (year first)."
            )
    return min(common, default=None)


def _readings(text: str, order: DateOrder | None = None) -> _Readings:
    """What a text could mean under each order of its parts, or under the key None where the order is plain."""
    if re.fullmatch(r"[0-9]+([.,][0-9]+)?", text) and not re.fullmatch(r"\d\d?\.\d{4}|\d{4}\.\d\d", text):
        return {None: _from_number(re.split("[.,]", text)[0])}
    numbers = re.findall(r"[0-9]+", text)
    words = re.findall(r"[^\W\d_年月日년월일]+", text.lower())
    if words:
        return _with_month_name(words, numbers)
    match numbers:
        case [year, month, day] if len(year) == 4:
            return {None: _date(year, month, day)}
        case [_, _]:
            month, year = sorted(numbers, key=len)
            return {None: _date(year, month, "1") if len(year) == 4 else None}
        case [first, second, third]:
            readings: _Readings = {"dmy": _date(third, second, first), "mdy": _date(third, first, second)}
            # 24-01-31 is common, but 24/01/31 is too rare to cast doubt on every 31/01/24.
            if len(first) == len(third) == 2 and ("-" in text or order == "ymd"):
                readings["ymd"] = _date(first, second, third)
            return readings
    return {}


def _from_number(digits: str) -> dt.date | None:
    match len(digits):
        case 5:
            return _EXCEL_EPOCH + dt.timedelta(days=int(digits))
        case 8 | 14:
            return _date(digits[:4], digits[4:6], digits[6:8])
        case 10 | 13:  # Unix time, in seconds or in the milliseconds that pandas writes to JSON
            return _UNIX_EPOCH + dt.timedelta(seconds=int(digits[:10]))
    return None


def _with_month_name(words: list[str], numbers: list[str]) -> _Readings:
    names = _month_numbers()
    # The month comes after the weekday, and "mar" is both.
    months = [str(names[word]) for word in words if word in names][-1:]
    if not all(word in names or word in _other_words() for word in words):
        return {}
    match months, numbers:
        case [], [_, _, _]:
            return _readings("/".join(numbers))
        case [month], [year] if len(year) == 4:
            return {None: _date(year, month, "1")}
        case [month], [year, day] if len(year) == 4:
            return {None: _date(year, month, day)}
        case [month], [day, year]:
            return {None: _date(year, month, day)}
    return {}


def _date(year: str, month: str, day: str) -> dt.date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    number = int(year)
    if len(year) == 2:  # the latest such year that is not after next year
        next_year = dt.datetime.now(dt.UTC).year + 1
        number = next_year - (next_year - number) % 100
    try:
        return dt.date(number, int(month), int(day))
    except ValueError:
        return None


def _names(kind: Literal["months", "days"]) -> list[tuple[str, int]]:
    return [
        (name.lower().rstrip("."), number)
        for language in _LANGUAGES.split()
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in getattr(Locale(language), kind)[context][width].items()
    ]


@cache
def _month_numbers() -> Mapping[str, int]:
    """Month names, but for those that mean different months in different languages."""
    meanings = defaultdict(set)
    for name, number in _names("months"):
        meanings[name].add(number)
    return {name: numbers.pop() for name, numbers in meanings.items() if len(numbers) == 1}


@cache
def _other_words() -> frozenset[str]:
    return frozenset(_FILLERS.split()) | {word for name, _ in _names("days") for word in name.split("-")}
