"""The values of single fields, in the market's units."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from fanlight.listings.table import units
from fanlight.listings.table.columns import AREA_FIELDS, MONEY_FIELDS
from fanlight.listings.table.report import Report
from fanlight.shared import fields, limits
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import Numbers, Table, parse_codes, parse_ids, parse_months, parse_text, stated

Faults = dict[str, pl.Series]
"""For each thing that can be wrong with a value, the rows that it is wrong in."""

_RANGES = fields.POSSIBLE | {"price": fields.POSSIBLE["list_price"]}
_OUTLINE_LENGTH = 100_000
_COMPASS = {
    "latitude": {"°": 1.0, "n": 1.0, "°n": 1.0, "s": -1.0, "°s": -1.0},
    "longitude": {"°": 1.0, "e": 1.0, "°e": 1.0, "w": -1.0, "°w": -1.0},
}
_COUNTED = r"(bed|bath)?rooms?|(beds?|baths?|bd|br|ba|bhk|rms?|rum|rok|zi|zimmer|pièces?)|(st|nd|rd|th)?(floor)?|tr|og"


@dataclass(frozen=True)
class FieldReader:
    table: Table
    headers: Mapping[str, str]
    """The column of each field."""
    report: Report
    area_unit: fields.AreaUnit
    kind: fields.MarketKind
    currency: str

    def text(self, field: str) -> pl.Series:
        header = self.headers[field]
        cells = self.table.cells[header]
        text = parse_ids(cells, ",.'") if field == "postal_code" else parse_text(cells)
        longest = _OUTLINE_LENGTH if field == "outline" else limits.TEXT_LENGTH
        too_long = text.str.len_chars() > longest
        self.report.warn(
            too_long, header, f"The text is longer than {longest:,} characters, so it is taken as unknown."
        )
        return text.set(too_long, None)

    def optional_number(self, field: str) -> pl.Series:
        values, faults = self.number(field)
        self.warn(field, faults)
        return values

    def warn(self, field: str, faults: Faults) -> None:
        for fault, mask in faults.items():
            self.report.warn(mask, self.headers[field], f"{{}} {fault}, so it is taken as unknown.")

    def number(self, field: str) -> tuple[pl.Series, Faults]:
        """A field's values, null where there is a fault."""
        header = self.headers[field]
        low, high = _RANGES[field]
        in_large_unit = units.split_area_unit(header)[1] in ("acre", "hectare")
        numbers = self.table.numbers(
            header,
            within=(-math.inf, math.inf) if in_large_unit else (low, high),
            large=field in (*MONEY_FIELDS, *AREA_FIELDS) and not in_large_unit,
        )
        if field in AREA_FIELDS:
            factors, fault = self._area_factors(field, numbers), "is not in a known unit of area"
        elif field in MONEY_FIELDS:
            factors, fault = (
                self._money_factors(field, numbers),
                f"is not an amount in {self.currency}, the market's currency, written in full",
            )
        elif field in _COMPASS:
            factors, fault = _factors(numbers.units, _COMPASS[field].get), "is not in decimal degrees"
        else:
            factors, fault = (
                _factors(numbers.units, lambda unit: 1.0 if re.fullmatch(_COUNTED, unit) else None),
                "is not a plain number",
            )
        values = numbers.values * factors
        if field in AREA_FIELDS:  # a conversion should not add digits that were never measured
            values = values.round(4).zip_with((factors != 1).fill_null(False), values)
        outside = ~values.is_between(low, high)
        faults = {
            "is not a number": numbers.unreadable,
            fault: numbers.values.is_not_null() & factors.is_null(),
            "is not a positive amount"
            if field in ("price", "list_price")
            else f"is outside {low:g} to {high:g}": outside,
        }
        if field == "latitude" and outside.sum() * 2 > values.count() and self._mostly_outside(header, low, high):
            self.report.note(
                header, "Most latitudes are impossible. Latitude and longitude may be swapped, or not in degrees."
            )
        return values.set(outside, None), faults

    def _mostly_outside(self, header: str, low: float, high: float) -> bool:
        whole = self.table.whole
        portions = (whole.numbers(cells, (low, high)).values for cells in whole.portions(header))
        return sum(2 * (~values.is_between(low, high)).sum() - values.count() for values in portions) > 0

    def date(self) -> pl.Series | None:
        """The dates, if the table has any. A row whose date is given but cannot be used is rejected."""
        cells = self.table.cells
        if "date" in self.headers:
            header = self.headers["date"]
            dates = self.table.dates(header)
            given = stated(cells[header]) if dates.has_nulls() else dates
        elif "date_year" in self.headers:
            header = self.headers["date_year"]
            dates, given = self._date_from_parts(), stated(cells[header])
            no_month = stated(cells[self.headers["date_month"]]).is_null()
            self.report.warn(
                no_month != given.is_null(), header, "The date is taken as unknown: it needs a year and a month."
            )
            given = given.set(no_month, None)
        else:
            return None
        reason = (
            "The date {} cannot be read."
            if "date" in self.headers
            else "The year {} and its month and day make no date."
        )
        self.report.reject(dates.is_null() & given.is_not_null(), header, reason)
        earliest, latest = fields.EARLIEST_DATE, fields.latest_date()
        self.report.reject(
            ~dates.is_between(earliest, latest), header, f"The date {{}} is not between {earliest} and {latest}."
        )
        return dates

    def _date_from_parts(self) -> pl.Series:
        cells, day = self.table.cells, self.headers.get("date_day")
        parts = pl.DataFrame(
            {
                "year": parse_codes(cells[self.headers["date_year"]]),
                "month": parse_months(cells[self.headers["date_month"]]),
            }
        )
        parts = parts.with_columns(day=parse_codes(cells[day]).fill_null("1") if day else pl.lit("1"))
        return parts.select(
            pl.format("{}-{}-{}", "year", "month", "day").str.to_date("%Y-%m-%d", strict=False)
        ).to_series()

    def _area_factors(self, field: str, numbers: Numbers) -> pl.Series:
        """A cell's own unit comes first, then its row's unit column, then its header's, then the market's."""
        named = numbers.units
        if unit_header := self.headers.get(f"{field}_unit"):
            in_column = parse_text(self.table.cells[unit_header])
            # RESO's LotSizeUnits describes LotSizeArea, not LotSizeSquareFeet.
            if units.split_area_unit(self.headers[field])[1] is None:
                named = named.fill_null(in_column)
        default = units.split_area_unit(self.headers[field])[1] or self.area_unit

        def factor(text: str) -> float | None:
            unit = units.area_unit(text)
            return units.SQUARE_METRES[unit] / units.SQUARE_METRES[self.area_unit] if unit else None

        return _factors(named, factor, units.SQUARE_METRES[default] / units.SQUARE_METRES[self.area_unit])

    def _money_factors(self, field: str, numbers: Numbers) -> pl.Series:
        """1 for the market's currency. Exchange rates move, so no other is converted."""
        header = self.headers[field]
        monthly = self.kind == "rent" or field == "monthly_fee"

        def factor(unit: str) -> float | None:
            return 1.0 if units.is_currency(unit, self.currency, monthly=monthly) else None

        named = units.split_currency(header, self.currency)[1]
        if named and not factor(named):
            raise InvalidInputError(
                f"Column {header!r} is in {named.upper()}, but the market's currency is {self.currency}. "
                "Convert it, or leave it out with `columns`."
            )
        factors = _factors(numbers.units, factor)
        if "currency" in self.headers and not named:
            factors *= _factors(parse_text(self.table.cells[self.headers["currency"]]), factor)
        return factors


def _factors(named: pl.Series, factor: Callable[[str], float | None], default: float = 1.0) -> pl.Series:
    """What to multiply each value by, given the unit named for it: null for a unit that does not fit."""
    defaults = pl.repeat(default, len(named), eager=True)
    if not named.count():
        return defaults
    known = {unit: factor(unit) for unit in named.drop_nulls().unique()}
    return defaults.zip_with(named.is_null(), named.replace_strict(known, default=None, return_dtype=pl.Float64))
