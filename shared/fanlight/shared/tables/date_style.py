"""How a column writes its dates, from the evidence of all its cells."""

import datetime as dt
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.date_readings import (
    FIRST_LIKELY_YEAR,
    SHORT,
    DateOrder,
    DateStyle,
    is_dotted,
    readings,
    this_year,
)

_MANY_YEARS = 8
_STRAYS = 0.1
"""The share of a column's spellings that may be mistakes."""


def style_of(column: str, texts: Iterable[str], order: DateOrder | None) -> DateStyle:
    """It is an error if a date could still be read in two ways. `order` is the user's word."""
    doubtful = dict.fromkeys(text for text in texts if re.match(SHORT, text) or "dmy" in readings(text, DateStyle()))
    short = _short_form([text for text in doubtful if re.match(SHORT, text)], order)
    return DateStyle(order or _order(column, doubtful, DateStyle(short=short)), short)


def _order(column: str, texts: Iterable[str], style: DateStyle) -> DateOrder | None:
    """The order that fits all the dates."""
    found = {text: readings(text, style) for text in texts}
    fitting = [{order for order, date in options.items() if date and order} for options in found.values()]
    common = set.intersection(*filter(None, fitting)) if any(fitting) else set()
    year_first = [date for options in found.values() if (date := options.get("ymd"))]
    if len(common) > 1 and _takes_days_for_years(year_first):
        common.discard("ymd")
    for text, options in found.items():
        dates = sorted({date for order, date in options.items() if date and (order in common or not common)})
        if len(dates) > 1 and not ("dmy" in common and is_dotted(text)):
            raise InvalidInputError(
                f"In column {column!r}, {text!r} could be {' or '.join(map(str, dates))}. "
                "Set the option `date_order` to dmy (day first), mdy (month first) or ymd (year first)."
            )
    return min(common, default=None)


def _takes_days_for_years(dates: list[dt.date]) -> bool:
    """Read with the year first, the days of January 2024 are the 24th of January in each of many years."""
    return len({date.year for date in dates}) >= max(_MANY_YEARS, 3 * len({date.day for date in dates}))


def _short_form(texts: list[str], order: DateOrder | None) -> Literal["days", "months"] | None:
    numbers = [text for text in texts if text[0].isdigit()]
    serials = {text: date for text in numbers if (date := readings(text, DateStyle()).get(None))}
    days = {text for text in numbers if any(readings(text, DateStyle(order, "days")).values())}
    months = {
        text: date
        for text in texts
        if text not in serials and (date := readings(text, DateStyle(short="months")).get(None))
    }
    # Jan-24 is also a day without its year, and a run of months shows that it is not.
    if not numbers:
        return "months" if _is_series(months.values(), 2) else None
    # 202401 can only be a month, but 201001 to 201012 could be twelve days of October 2020.
    months = {text: date for text, date in months.items() if text[0].isdigit() and 1800 <= date.year <= this_year() + 1}
    if len(months.keys() - days) > len(days - months.keys() - serials.keys()) or _is_series(months.values(), 13):
        return "months"
    # Nearly all of Excel's serial numbers from 2010 to 2017 could be days too, so days need witnesses.
    witnesses = [
        text for text in days if text not in serials or not FIRST_LIKELY_YEAR <= serials[text].year <= this_year() + 1
    ]
    fits = len(serials.keys() - days) <= _STRAYS * len(serials)
    return "days" if fits and len(witnesses) > _STRAYS * len(serials) else None


def _is_series(months: Iterable[dt.date], shortest: int) -> bool:
    """Whether they follow each other by months, quarters or half years, with none missing."""
    counts = sorted({date.year * 12 + date.month for date in months})
    return len(counts) >= shortest and {later - earlier for earlier, later in pairwise(counts)} in ({1}, {3}, {6})
