"""Reading a user's index from a table."""

import re

import polars as pl
from pydantic import ValidationError

from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables import HEADER_AGAIN, NOTE, Table, describe_headers, parse_codes, parse_text
from fanlight.valuation.options import INDEX_POINTS, IndexPoint

_HEADERS = {
    "date": ("date", "month", "period", "observation_date", "quarter", "year", "time", "time_period", "datum"),
    "value": ("value", "index", "level", "price_index", "hpi"),
    "region": ("region",),
}
_RATE = r"(?i)(?<!100)%|\b(change|growth|per ?cent|pct|yoy|mom|qoq)\b"


def index_points(table: Table) -> list[IndexPoint]:
    """One bad row refuses the whole table: an index with a hole in it would move values unnoticed."""
    if len(table.cells) > INDEX_POINTS:
        raise TooLargeError(f"An index may have {INDEX_POINTS:,} rows, and this one has {len(table.cells):,}.")
    for row, reason in table.malformed.items():
        if reason not in (NOTE, HEADER_AGAIN):
            raise InvalidInputError(f"Row {row}: {reason}")
    date, value, region = _columns(table)
    regions = parse_codes(table.cells[region]) if region else pl.repeat(None, len(table.cells), eager=True)
    numbers = table.numbers(value)
    _require_levels(numbers.units, value)
    dates = _periods(table, date)
    # A source or a note may follow the last row.
    end = max((dates.is_not_null() | numbers.values.is_not_null()).arg_true(), default=len(dates)) + 1
    points = []
    for at, cells in enumerate(zip(dates[:end], numbers.values, regions, strict=False)):
        try:
            points.append(IndexPoint.model_validate(dict(zip(_HEADERS, cells, strict=True))))
        except ValidationError as error:
            undated = error.errors()[0]["loc"] == ("date",)
            need, header = ("a date such as 2024-01-31", date) if undated else ("a positive number", value)
            cell = parse_text(table.cells[header])[at] or ""
            raise InvalidInputError(f"Row {table.rows[at]} needs {need} in {header!r}, not {cell!r}.") from None
    if len({point.date for point in points}) < 2:
        raise InvalidInputError("An index needs at least two dates.")
    _require_one_value_each(points, table.rows[:end])
    return points


def _periods(table: Table, header: str) -> pl.Series:
    """A bare year is no sale's date, but it is a period."""
    years = parse_text(table.cells[header]).str.extract(r"^((?:19|20)[0-9]{2})$")
    return table.dates(header).fill_null(years.str.to_date("%Y"))


def _require_levels(units: pl.Series, header: str) -> None:
    """Only ratios matter, so any one unit will do. 950k beside 1.1M would not, and nor would rates of change."""
    if re.search(_RATE, header.replace("_", " ")):
        raise InvalidInputError(f"The column {header!r} seems to hold rates of change. Give the index's levels.")
    named = units.drop_nulls().unique().sort().to_list()
    scaled = any(unit.strip("$€£") in ("k", "m") for unit in named) and units.has_nulls()
    if "%" in named or len(named) > 1 or scaled:
        raise InvalidInputError(
            f"The column {header!r} has values in {' and '.join(named[:5])}. Give the index's levels as plain numbers."
        )


def _require_one_value_each(points: list[IndexPoint], rows: pl.Series) -> None:
    first: dict[object, tuple[int, float]] = {}
    for row, point in zip(rows, points, strict=True):
        earlier, value = first.setdefault((point.date, point.region), (row, point.value))
        if value != point.value:
            raise InvalidInputError(
                f"Rows {earlier} and {row} give two values for {point.date}. "
                "If they are of different places, name that column `region`."
            )


def _columns(table: Table) -> tuple[str, str, str | None]:
    headers = table.cells.columns
    plain = {header.strip().lower().replace(" ", "_"): header for header in headers}
    date, value, region = (next((plain[name] for name in names if name in plain), None) for names in _HEADERS.values())
    others = [header for header in headers if header not in (date, region)]
    # Statistics offices head the values with the series' name.
    value = value or (others[0] if len(others) == 1 else None)
    if date is None or value is None:
        raise InvalidInputError(
            f"An index needs the columns date and value, and may have region. {describe_headers(table)}"
        )
    return date, value, region
