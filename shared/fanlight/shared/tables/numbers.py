"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12), $450,000 and 54 m2."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

import polars as pl

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.cells import THREE_AFTER_POINT, parse_text, stated

DecimalMark = Literal[".", ","]
MARKS: tuple[DecimalMark, ...] = (".", ",")
ANY_NUMBER = (-math.inf, math.inf)

_PARTS = (
    r"^(?<open>\()?(?<sign>[-+±])? ?(?<before>(?:S/\.?|\p{L}\.|[\p{L}\p{Sc} ])*)(?<inner>[-+])?"
    r"(?<digits>\d(?:[\d.,' ]*\d)?|[.,]\d+)(?<exponent>[eE][-+]?\d+)?(?:[.,:][-\u2013]|\.|(?<trailing>-))?"
    r" ?(?<after>[^\d\s()+-][^\d()]*?|[^\d()]*[mtм]\^?2)?(?<close>\))?$"
)
# The shapes that are valid for each decimal mark. India groups by twos above the thousands.
_WITH_POINT = r"^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$"
_WITH_COMMA = r"^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$"
_MONEY = r"^(\p{Sc}|kr)$"
_CELLS_PER_WITNESS = 50


@dataclass(frozen=True)
class Numbers:
    """A parsed column. The three series are as long as the column."""

    values: pl.Series
    """Finite floats, or null."""
    units: pl.Series
    """What stood before and after each number, in lower case without spaces and points: `$`, `m2`, `kr/mån`."""
    unreadable: pl.Series
    """True where a cell holds something, but no number."""


def parse_numbers(
    cells: pl.Series, *, decimal: DecimalMark | None = None, within: tuple[float, float] = ANY_NUMBER
) -> Numbers:
    """Parse a column that stands alone."""
    return read_numbers(cells, cache(lambda: settle_mark(lambda: [cells], decimal, within)))


def read_numbers(cells: pl.Series, mark: Callable[[], DecimalMark]) -> Numbers:
    """Each cell speaks for itself, unless it is like 1.234, which can be read in two ways. Then `mark` is asked."""
    no_units = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    if cells.dtype.is_numeric():
        values = cells.cast(pl.Float64).fill_nan(None)
        infinite = values.is_infinite().fill_null(False)
        return Numbers(values.set(infinite, None), no_units, infinite)

    # The fast path, for the cells that a machine could have written.
    text = cells if cells.dtype == pl.String else parse_text(cells)
    plain = _plain_numbers(text)
    if _with_points(text).str.contains(THREE_AFTER_POINT).any() and mark() == ",":
        plain = plain.set(text.str.contains(THREE_AFTER_POINT), None)
    if plain.null_count() == text.null_count():
        return Numbers(plain, no_units, no_units.is_not_null())

    readings = _readings(text.filter(plain.is_null()).drop_nulls().unique())
    preferred = mark() if (readings["."] != readings[","]).any() else "."
    readings = readings.select("cell", "unit", "stated", value=pl.coalesce(preferred, ".", ","))
    found = text.to_frame("cell").join(readings, on="cell", how="left", maintain_order="left")
    values = plain.fill_null(found["value"])
    return Numbers(values, found["unit"], found["stated"].fill_null(False) & values.is_null())


def settle_mark(
    column: Callable[[], Iterable[pl.Series]],
    decimal: DecimalMark | None,
    within: tuple[float, float],
    *,
    large: bool = False,
    likely_decimal: Callable[[], DecimalMark | None] = lambda: None,
) -> DecimalMark:
    """The decimal mark of the cells like 1.234, in a column of text that comes in portions.

    The first of these that decides: `within`, the range of possible values; `decimal`, the user's word; the column's
    other cells; a currency sign; and `likely_decimal`, which asks the rest of the table. A `large` quantity, such as a
    price, is seldom given to three decimals, so the rest of the table cannot decide that it is.
    """
    if decimal != "," and _written_by_a_machine(column(), decimal):
        return "."
    witnesses, count, kinds = Counter[DecimalMark](), 0, []
    for cells in column():
        readings = _counted_readings(cells)
        doubtful = readings.filter(pl.col(".") != pl.col(","))
        witnesses.update(_witnesses(readings))
        count += int(doubtful["rows"].sum())
        kinds.append(_one_of_each_kind(doubtful, within).with_columns(column=pl.lit(cells.name)))
    doubtful = pl.concat(kinds)
    mark = _by_range(doubtful, within) or decimal or _by_column(witnesses, count) or _by_currency(doubtful)
    if mark:
        return mark
    likely = likely_decimal()
    if likely and not (large and doubtful["cell"].str.contains(likely, literal=True).any()):
        return likely
    name, cell, point, comma = doubtful.select("column", "cell", ".", ",").row(0)
    small, big = sorted((point, comma), key=abs)
    raise InvalidInputError(
        f"In column {name!r}, {cell!r} could be {small:g} or {big:g}. "
        'Set the option `decimal` to the table\'s decimal mark, "." or ",".'
    )


def decimal_marks(cells: pl.Series) -> set[DecimalMark]:
    """The decimal marks that a column of text proves: 2,5 proves a comma, and so does 1.200.000."""
    return {mark for mark, count in _witnesses(_counted_readings(cells)).items() if count}


def _plain_numbers(text: pl.Series) -> pl.Series:
    values = text.cast(pl.Float64, strict=False)
    finite = values.is_finite()
    return values if finite.all() else values.set(~finite, None)


def _with_points(text: pl.Series) -> pl.Series:
    return text.filter(text.str.contains(".", literal=True))


def _written_by_a_machine(column: Iterable[pl.Series], decimal: DecimalMark | None) -> bool:
    pointed = doubtful = 0
    for cells in column:
        if _plain_numbers(cells).null_count() > cells.null_count():
            return False
        some = _with_points(cells)
        pointed, doubtful = pointed + len(some), doubtful + int(some.str.contains(THREE_AFTER_POINT).sum())
    return decimal == "." or (pointed - doubtful) * _CELLS_PER_WITNESS >= doubtful


def _one_of_each_kind(doubtful: pl.DataFrame, within: tuple[float, float]) -> pl.DataFrame:
    """All that `settle_mark` asks of doubtful cells is whether there is any of a kind."""
    pointed = pl.col("cell").str.contains(".", literal=True)
    kind = pl.struct(pl.col(*MARKS).is_between(*within), pointed, pl.col("unit").str.contains(_MONEY))
    return doubtful.filter(kind.is_first_distinct())


def _readings(cells: pl.Series) -> pl.DataFrame:
    """Each cell's unit, and its value with a decimal point (".") and with a decimal comma (","), where valid."""
    text = stated(cells)
    tidy = text.str.normalize("NFKC").str.replace_many({"\u2212": "-", "\u2019": "'"})
    parts = tidy.str.extract_groups(_PARTS).struct.unnest()
    digits, exponent = pl.col("digits"), pl.col("exponent").fill_null("")
    negative = pl.any_horizontal(pl.col("sign", "inner", "trailing") == "-", pl.col("open").is_not_null()).fill_null(
        False
    )
    balanced = pl.col("open").is_null() == pl.col("close").is_null()

    def reading(shape: str, bare: pl.Expr) -> pl.Expr:
        size = (bare + exponent).cast(pl.Float64, strict=False)
        return pl.when(digits.str.contains(shape) & balanced & size.is_finite()).then(
            pl.when(negative).then(-size).otherwise(size)
        )

    point = reading(_WITH_POINT, digits.str.replace_many([",", "'", " "], [""]))
    comma = reading(_WITH_COMMA, digits.str.replace_many({".": "", "'": "", " ": "", ",": "."}))
    # Nobody groups thousands before an exponent.
    grouped = exponent != ""
    unit = (
        pl.concat_str("before", "after", ignore_nulls=True).str.to_lowercase().str.replace_many([" ", ".", "^"], [""])
    )
    return parts.select(
        pl.when(~(grouped & digits.str.contains(",", literal=True))).then(point).alias("."),
        pl.when(~(grouped & digits.str.contains(".", literal=True))).then(comma).alias(","),
        cell=cells,
        unit=pl.when(unit != "").then(unit),
        stated=text.is_not_null(),
    )


def _counted_readings(cells: pl.Series) -> pl.DataFrame:
    """Those of each distinct cell, with its number of `rows`, which adds up the same however a column is cut."""
    given = cells.drop_nulls()
    return _readings(given.unique(maintain_order=True)).with_columns(rows=given.unique_counts())


def _witnesses(readings: pl.DataFrame) -> dict[DecimalMark, int]:
    point, comma = readings["."].is_not_null(), readings[","].is_not_null()
    rows = readings["rows"]
    return {".": int(rows.filter(point & ~comma).sum()), ",": int(rows.filter(comma & ~point).sum())}


def _only(marks: list[DecimalMark]) -> DecimalMark | None:
    return marks[0] if len(marks) == 1 else None


def _by_range(doubtful: pl.DataFrame, within: tuple[float, float]) -> DecimalMark | None:
    return _only([mark for mark in MARKS if doubtful[mark].is_between(*within).any()])


def _by_column(witnesses: Mapping[DecimalMark, int], doubtful: int) -> DecimalMark | None:
    # One stray 199.5 must not turn thousands of prices like 250.000 into fractions.
    return _only([mark for mark, count in witnesses.items() if count * _CELLS_PER_WITNESS >= doubtful])


def _by_currency(doubtful: pl.DataFrame) -> DecimalMark | None:
    """Currencies with a sign of their own have at most two decimals, so the mark in $1,234 or 1.234 € groups."""
    money = doubtful.filter(pl.col("unit").str.contains(_MONEY))
    return _only([mark for mark in MARKS if money.height and not money["cell"].str.contains(mark, literal=True).any()])
