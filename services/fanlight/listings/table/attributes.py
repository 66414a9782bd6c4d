"""Columns that are no field: each becomes numbers, booleans or text."""

from typing import Literal

import polars as pl

from fanlight.listings.table import units
from fanlight.listings.table.report import Report
from fanlight.shared import limits
from fanlight.shared.tables import (
    Columns,
    Numbers,
    Table,
    parse_booleans,
    parse_codes,
    parse_numbers,
    parse_text,
    stated,
)

# Leading zeros, or more digits than a float holds.
_CODE = r"^\s*(0\d+|\d{16,})\s*$"
_FAILED_SUM = r"(?i)^(#.*[!?]|[-+]?inf(inity)?)$"
_SHARE_OF_WORDS = 0.1
_SAMPLE_CELLS = 200


Kind = Literal["booleans", "numbers", "text"]


def attribute_kind(table: Columns, header: str) -> Kind:
    """What the whole column holds."""
    step = sum(cells.count() for cells in table.portions(header)) // _SAMPLE_CELLS + 1
    sampled = pl.concat(cells.drop_nulls().gather_every(step) for cells in table.portions(header))
    if sampled.dtype == pl.Boolean:
        return "booleans"
    if sampled.dtype.is_temporal():
        return "text"
    if len(sampled) and _all_plain(sampled):
        return "numbers" if _holds_numbers(table, header) else "text"
    sample = stated(sampled).drop_nulls()
    if parse_booleans(sample).null_count() == 0:
        counts = [(parse_booleans(cells).count(), stated(cells).count()) for cells in table.portions(header)]
        if any(booleans for booleans, _ in counts) and all(booleans == given for booleans, given in counts):
            return "booleans"
    # The sample spares columns of prose the full parse.
    sample = sample.filter(~sample.str.contains(_FAILED_SUM))
    likely = _quantities(parse_numbers(sample, decimal=".")).sum() * 2 >= len(sample)
    return "numbers" if likely and _holds_numbers(table, header) else "text"


def read_attribute(table: Table, header: str, kind: Kind, report: Report) -> pl.Series:
    cells = table.cells[header]
    if kind == "booleans":
        return parse_booleans(cells)
    if kind == "numbers":
        numbers = table.numbers(header)
        odd = _odd(numbers)
        report.warn(odd, header, "{} is not a number like the rest of its column, so it is taken as unknown.")
        return numbers.values.set(odd, None) if odd.any() else numbers.values
    text = parse_codes(cells)
    report.warn(
        text.str.len_chars() > limits.TEXT_LENGTH, header, f"The text was cut to {limits.TEXT_LENGTH:,} characters."
    )
    return text.str.head(limits.TEXT_LENGTH)


def _quantities(numbers: Numbers) -> pl.Series:
    """The cells that hold a number, bare or with a unit of measure."""
    if not numbers.units.count():
        return numbers.values.is_not_null()
    measures = [unit for unit in numbers.units.drop_nulls().unique() if units.is_measure(unit)]
    return numbers.values.is_not_null() & numbers.units.is_in(measures).fill_null(True)


def _odd(numbers: Numbers) -> pl.Series:
    return (numbers.unreadable | numbers.values.is_not_null()) & ~_quantities(numbers)


def _all_plain(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).is_finite().sum() == len(cells)


def _holds_numbers(table: Columns, header: str) -> bool:
    """Whether nearly all the column's cells are numbers, in one unit."""
    plain = True
    for cells in table.portions(header):
        distinct = cells.drop_nulls().unique()
        if not cells.dtype.is_float() and distinct.cast(pl.String).str.contains(_CODE).any():
            return False
        plain = plain and _all_plain(distinct)
    if plain:
        return True
    named: set[str] = set()
    good, words, filled = 0, 0, False
    for cells in table.portions(header):
        numbers = table.numbers(cells)
        quantities, odd = _quantities(numbers), _odd(numbers)
        named |= {units.area_unit(unit) or unit for unit in numbers.units.filter(quantities).drop_nulls().unique()}
        good += int(quantities.sum())
        words += int((~parse_text(cells.filter(odd)).str.contains(_FAILED_SUM)).sum()) if odd.any() else 0
        filled = filled or good > 0 or parse_text(cells).count() > 0
    return len(named) <= 1 and words <= _SHARE_OF_WORDS * (words + good) and (good > 0 or not filled)
