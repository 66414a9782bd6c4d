"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31 januari 2024, 20240131 and Excel's 45322."""

import datetime as dt
import re
from collections.abc import Callable, Iterable

import polars as pl

from fanlight.shared.tables.cells import stated
from fanlight.shared.tables.date_readings import SHORT, DateOrder, DateStyle, Readings, readings
from fanlight.shared.tables.date_style import style_of
from fanlight.shared.tables.date_words import month_numbers

# Unix's `date` and Java write the year after the time.
_TIME = (
    r"(?i)(T\d{4,6}|(T|,? +(at |kl\.? )?)\d{1,2}:\d\d(:\d\d)?)([.,]\d+)?"
    r" ?([ap]\.?m\.?)? ?(Z|UTC|GMT|(?-i:[A-Z]{2,5}))? ?([-+]\d\d(:?\d\d)?)?(?<year> \d{4})?$"
)
_CLOCK = (
    r"(?i)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))? ?(?:(?<half>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT|(?<zone>(?-i:[A-Z]{2,5})))?"
    r" ?(?:(?<sign>[-+])(?<ahead>[0-9]{2}):?(?<ahead_minutes>[0-9]{2})?)?(?: [0-9]{4})?$"
)
_ZONES = {
    -8: "PST",
    -7: "PDT MST",
    -6: "MDT CST",
    -5: "CDT EST",
    -4: "EDT",
    1: "BST WEST CET MEZ",
    2: "CEST MESZ EET",
    3: "EEST",
    10: "AEST",
    11: "AEDT",
}
_HOURS_AHEAD = {zone: hours for hours, zones in _ZONES.items() for zone in zones.split()}


def parse_dates(
    cells: pl.Series, order: DateOrder | None = None, settle: Callable[[], DateStyle] | None = None
) -> pl.Series:
    """Parse a column, dropping times of day. A month or a quarter gives its first day.

    Dates like 01/02/2024 take `order`, or else the one order that fits all the others in the column. If `cells`
    is only a part of its column, `settle` gives the style of the whole.
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    distinct = cells.drop_nulls().unique(maintain_order=True)
    days = _days(distinct)
    # Ten years hold under 4,000 days, so even a huge column leaves little to parse.
    style = DateStyle(order)
    found = {text: readings(text, style) for text in days.drop_nulls().unique(maintain_order=True)}
    ambiguous = order is None and any(len(set(filter(None, options.values()))) > 1 for options in found.values())
    if ambiguous or any(re.match(SHORT, text) for text in found):
        style = settle() if settle else settle_style(cells.name, [distinct], order)
        found = {text: readings(text, DateStyle(order, style.short)) for text in found}
    dates = {text: options.get(None) or _in_order(options, style.order) for text, options in found.items()}
    parsed = pl.Series([dates.get(text) for text in days], dtype=pl.Date)
    if distinct.is_empty():
        return pl.repeat(None, len(cells), dtype=pl.Date, eager=True).alias(cells.name)
    return cells.replace_strict(distinct, parsed, default=None, return_dtype=pl.Date)


def settle_style(column: str, portions: Iterable[pl.Series], order: DateOrder | None) -> DateStyle:
    days = (_days(cells.unique(maintain_order=True)).drop_nulls().unique(maintain_order=True) for cells in portions)
    return style_of(column, (text for texts in days for text in texts), order)


def parse_clock(cells: pl.Series) -> pl.Series:
    """The time since the midnight, in UTC, of the date that `parse_dates` reads. Null where a cell has no time."""
    text = cells.dt.to_string("iso") if cells.dtype == pl.Datetime else cells.cast(pl.String).str.strip_chars()
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    hour, noon = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(noon.is_null()).then(hour).otherwise(hour % 12 + 12 * noon)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    ahead = pl.col("ahead").cast(pl.Int64) * 60 + pl.col("ahead_minutes").cast(pl.Int64).fill_null(0)
    ahead = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead)
    ahead = ahead.fill_null(pl.col("zone").replace_strict(_HOURS_AHEAD, default=0, return_dtype=pl.Int64) * 60)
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
    months = {**month_numbers(), **{str(number): number for number in range(1, 13)}}
    return text.replace_strict(months, default=None, return_dtype=pl.Int32)


def _in_order(options: Readings, order: DateOrder | None) -> dt.date | None:
    if order is not None and order in options:
        return options[order]
    found = set(filter(None, options.values()))
    return found.pop() if len(found) == 1 else None


def _days(cells: pl.Series) -> pl.Series:
    return stated(cells).str.normalize("NFKC").str.replace(_TIME, "${year}")
