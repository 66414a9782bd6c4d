"""The rows under a header that are no records: totals, notes, and the header once more."""

from collections.abc import Sequence

import polars as pl

from fanlight.shared.tables.cells import parse_text
from fanlight.shared.tables.layout import any_filled

TOTALS = "The row holds totals."
NOTE = "The row is a note, not a record."
HEADER_AGAIN = "The row repeats the column names."

_PROSE = r"^[#*`©]|: |(\S+ +){8}"
_SUMS = (
    "(grand |sub)?totals?|sum|(zwischen|gesamt)?summe|gesamt|(gesamt|teil)?ergebnis|summa|totalt|totale|totaal|итого"
)
_MIDDLES = "mean|median|mittelwert|durchschnitt|moyenne|promedio"
_TOTAL = rf"(?i)^\s*({_SUMS})\s*:?\s*$"
# As in "North Total" and "Total (2 homes)", which could also be a building's name.
_PERHAPS_TOTAL = rf"(?i)^\s*({_SUMS}|{_MIDDLES})\s*($|[(:]|(of|for) |price\b)|\s({_SUMS})\s*:?\s*$"
_AVERAGE = r"(?i)^\s*average\s*:?\s*$"
_AMOUNT = r"^\D{0,4}\d[\d.,' ]*\D{0,6}$"


class NonRecords:
    """Finds them by row number, each with its reason."""

    def __init__(self) -> None:
        self._averages: list[int] = []
        self._last_record = 0

    def among(self, cells: pl.DataFrame, names: Sequence[str | None], rows: pl.Series) -> dict[int, str]:
        """Those of the next portion. `names` are those of its columns."""
        if cells.width < 2:
            return {}
        label = cells.select(pl.coalesce(pl.nth(range(min(3, cells.width))).cast(pl.String))).to_series()
        found = dict.fromkeys(_headers(cells, names, rows), HEADER_AGAIN)
        found |= dict.fromkeys(_totals(cells, label, rows), TOTALS)
        if cells.width == 2:  # where a record with an empty cell looks like a note, and a rating like an average
            return found
        prose = cells.to_series().cast(pl.String).str.contains(_PROSE)
        found |= dict.fromkeys(rows.filter(prose).filter(~any_filled(cells.filter(prose)[:, 1:])), NOTE)
        average = label.str.contains(_AVERAGE).fill_null(False)
        records = rows.filter(label.is_not_null() & ~average & ~rows.is_in(list(found)))
        self._last_record = records.to_numpy().max(initial=self._last_record)
        self._averages += rows.filter(average).head(2).to_list()
        return found

    def at_the_end(self) -> dict[int, str]:
        """A home's condition or grade may be "Average" too. As a summary it comes once, and no record follows it."""
        summary = len(self._averages) == 1 and self._averages[0] > self._last_record
        return dict.fromkeys(self._averages, TOTALS) if summary else {}


def _headers(cells: pl.DataFrame, names: Sequence[str | None], rows: pl.Series) -> pl.Series:
    """As where files were joined end to end."""
    alike = pl.int_range(len(cells), eager=True)
    for column, name in zip(cells, names, strict=True):
        if name and len(alike):
            alike = alike.filter(column.gather(alike).cast(pl.String).str.strip_chars(" \ufeff") == name)
    return rows.gather(alike)


def _totals(cells: pl.DataFrame, label: pl.Series, rows: pl.Series) -> pl.Series:
    """Where the label leaves doubt, the rest of the row must be amounts, and a third of it empty."""
    named = label.str.contains(_PERHAPS_TOTAL).fill_null(False)
    if not named.any():
        return rows.clear()
    text = pl.DataFrame([parse_text(column) for column in cells.filter(named)])
    words, gaps = pl.sum_horizontal(~pl.all().str.contains(_AMOUNT)), pl.sum_horizontal(pl.all().is_null())
    plain = pl.lit(label.filter(named).str.contains(_TOTAL))
    if cells.width == 2:
        return rows.filter(named).filter(text.select(plain & (words == 1) & (gaps == 0)).to_series())
    return rows.filter(named).filter(text.select(plain | ((words <= 1) & (3 * gaps >= cells.width - 1))).to_series())
