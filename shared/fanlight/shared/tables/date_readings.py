"""What the text of one date could mean."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Literal

from fanlight.shared.tables.date_words import ROMAN_MONTHS, month_numbers, other_words, words_of

DateOrder = Literal["dmy", "mdy", "ymd"]
Readings = dict[DateOrder | None, dt.date | None]
"""The date under each order of the parts, or under the key None where the order is plain."""

SHORT = r"^(?:([0-9]{5,6})(?:\.0)?|([^\W\d_]+)\.?[-/ ]?'?([0-9]{2}))$"
"""Like 10124, 202401 and Jan-24, which only their column can explain."""

FIRST_LIKELY_YEAR = 1950

_EXCEL_EPOCH = dt.date(1899, 12, 30)
_UNIX_EPOCH = dt.date(1970, 1, 1)
_YEAR = r"(?P<year>[0-9]{4})"
_PERIODS = [
    (re.compile(pattern, re.IGNORECASE), months)
    for pattern, months in (
        (rf"{_YEAR}[-/ ]?M(?P<place>[0-9][0-9]?)", 1),
        # A quarter is also a Kvartal, and a trimestre.
        (rf"{_YEAR}[-/ ]?[QKT](?P<place>[1-4])", 3),
        (rf"[QKT](?P<place>[1-4])[-/ ]?{_YEAR}", 3),
        (r"Q(?P<place>[1-4])[-/ ]'?(?P<year>[0-9]{2})", 3),
        (r"(?P<place>[1-4])Q[-/ ]?(?P<year>[0-9]{2}|[0-9]{4})", 3),
    )
]


@dataclass(frozen=True)
class DateStyle:
    """How a column writes its dates."""

    order: DateOrder | None = None
    short: Literal["days", "months"] | None = None
    """With days, 150124 and 10124 have two digits for each part. With months, 202401 and Jan-24 are January 2024."""


def readings(text: str, style: DateStyle) -> Readings:
    if style.short and (short := re.match(SHORT, text)):
        digits, name, year = short.groups()
        if digits and style.short == "days":
            # A spreadsheet takes 010124 for a number, and drops its zero.
            return _in_any_order(re.findall("..", digits.zfill(6)), style.order, year_may_lead=True)
        if digits and len(digits) == 6:
            return {None: _date(digits[:4], digits[4:], "1")}
        if name and style.short == "months":
            return {None: _date(year, str(month_numbers().get(name.lower(), 0)), "1")}
    if re.fullmatch(r"[0-9]+([.,][0-9]+)?", text) and not re.fullmatch(r"\d\d?\.\d{4}|\d{4}\.\d\d", text):
        return {None: _from_number(re.split("[.,]", text)[0])}
    numbers = re.findall(r"[0-9]+", text)
    if words := words_of(text):
        return _period(text) or _with_words(words, numbers, style.order)
    match numbers:
        case [year, month, day] if len(year) == 4 or re.search("[年년]", text):
            return {None: _date(year, month, day)}
        case [_, _]:
            month, year = sorted(numbers, key=len)
            return {None: _date(year, month, "1") if len(year) == 4 else None}
        case [_, _, _]:
            return _in_any_order(numbers, style.order, year_may_lead=not is_dotted(text))
    return {}


def is_dotted(text: str) -> bool:
    """Like 01.02.24. Those who put the year first add a third dot."""
    return re.fullmatch(r"[0-9]+\. ?[0-9]+\. ?[0-9]+", text) is not None


def this_year() -> int:
    return dt.datetime.now(dt.UTC).year


def _in_any_order(numbers: list[str], order: DateOrder | None, *, year_may_lead: bool) -> Readings:
    first, second, third = numbers
    found: Readings = {"dmy": _date(third, second, first), "mdy": _date(third, first, second)}
    if len(first) == 2 and len(third) <= 2 and (year_may_lead or order == "ymd"):
        date = _date(first, second, third)
        # 1931 is too unlikely to cast doubt on 31/01/24, and so is a year to come.
        found["ymd"] = date if date and (order == "ymd" or FIRST_LIKELY_YEAR <= date.year <= this_year()) else None
    return found


def _from_number(digits: str) -> dt.date | None:
    match len(digits):
        case 5:
            return _EXCEL_EPOCH + dt.timedelta(days=int(digits))
        case 8 | 14:
            return _date(digits[:4], digits[4:6], digits[6:8])
        case 10 | 13:  # Unix time, in seconds or in the milliseconds that pandas writes to JSON
            return _UNIX_EPOCH + dt.timedelta(seconds=int(digits[:10]))
    return None


def _period(text: str) -> Readings:
    for pattern, months in _PERIODS:
        if period := pattern.fullmatch(text):
            return {None: _date(period["year"], str((int(period["place"]) - 1) * months + 1), "1")}
    return {}


def _with_words(words: list[str], numbers: list[str], order: DateOrder | None) -> Readings:
    names = month_numbers()
    # Beside a year alone, a Roman numeral is as often a quarter.
    if len(numbers) == 2 and not any(word in names for word in words):
        names = ROMAN_MONTHS
    # The month comes after the weekday, and "mar" is both.
    months = [str(names[word]) for word in words if word in names][-1:]
    if not all(word in names or word in other_words() for word in words):
        return {}
    match months, numbers:
        case [], [_, _, _]:
            return readings("/".join(numbers), DateStyle(order))
        case [month], [year] if len(year) == 4:
            return {None: _date(year, month, "1")}
        case [month], [year, day] if len(year) == 4 or (order == "ymd" and len(day) <= 2):
            return {None: _date(year, month, day)}
        case [month], [day, year]:
            return {None: _date(year, month, day)}
    return {}


def _date(year: str, month: str, day: str) -> dt.date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    number = int(year)
    if len(year) == 2:  # the latest such year that is not after next year
        next_year = this_year() + 1
        number = next_year - (next_year - number) % 100
    try:
        return dt.date(number, int(month), int(day))
    except ValueError:
        return None
