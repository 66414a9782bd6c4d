"""Reading a user's index from a table."""

import polars as pl
from pydantic import ValidationError

from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables import Table, parse_codes
from fanlight.valuation.options import INDEX_POINTS, IndexPoint

_HEADERS = {
    "date": ("date", "month", "period", "observation_date"),
    "value": ("value", "index", "level", "price_index", "hpi"),
    "region": ("region",),
}


def index_points(table: Table) -> list[IndexPoint]:
    """One bad row refuses the whole table: an index with a hole in it would move values unnoticed."""
    if len(table.cells) > INDEX_POINTS:
        raise TooLargeError(f"An index may have {INDEX_POINTS:,} rows, and this one has {len(table.cells):,}.")
    for row, reason in table.malformed.items():
        raise InvalidInputError(f"Row {row}: {reason}")
    date, value, region = _columns(table.cells.columns)
    regions = parse_codes(table.cells[region]) if region else pl.repeat(None, len(table.cells), eager=True)
    numbers = table.numbers(value)
    _require_levels(numbers.units, value)
    points = []
    for row, *cells in zip(table.rows, table.dates(date), numbers.values, regions, strict=True):
        try:
            points.append(IndexPoint.model_validate(dict(zip(_HEADERS, cells, strict=True))))
        except ValidationError as error:
            fault = "a date" if error.errors()[0]["loc"] == ("date",) else "a positive number"
            raise InvalidInputError(f"Row {row} needs {fault} in {date if fault == 'a date' else value!r}.") from None
    if len({point.date for point in points}) < 2:
        raise InvalidInputError("An index needs at least two dates.")
    _require_one_value_each(points, table.rows)
    return points


def _require_levels(units: pl.Series, header: str) -> None:
    """Only ratios matter, so any one unit will do. 950k beside 1.1M would not, and nor would rates of change."""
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


def _columns(headers: list[str]) -> tuple[str, str, str | None]:
    plain = {header.strip().lower().replace(" ", "_"): header for header in headers}
    date, value, region = (next((plain[name] for name in names if name in plain), None) for names in _HEADERS.values())
    others = [header for header in headers if header not in (date, region)]
    # Statistics offices head the values with the series' name.
    value = value or (others[0] if len(others) == 1 else None)
    if date is None or value is None:
        raise InvalidInputError(
            f"An index needs the columns date and value, and may have region. This one has: {', '.join(headers[:20])}."
        )
    return date, value, region
