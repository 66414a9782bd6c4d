"""What only the whole of a column can settle. Each question is answered once, when a portion first needs it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import polars as pl

from fanlight.shared.tables.date_readings import DateStyle
from fanlight.shared.tables.dates import parse_dates, settle_style
from fanlight.shared.tables.numbers import (
    ANY_NUMBER,
    DecimalMark,
    Numbers,
    decimal_marks,
    read_numbers,
    settle_mark,
)
from fanlight.shared.tables.options import TableOptions

_SAMPLE_ROWS = 500


@dataclass
class Columns:
    headers: list[str]
    height: int
    portions: Callable[[str], Iterator[pl.Series]]
    """The cells under a header."""
    options: TableOptions
    separator: str | None
    _marks: dict[tuple[object, ...], DecimalMark] = field(default_factory=dict)
    _styles: dict[str, DateStyle] = field(default_factory=dict)

    def numbers(self, cells: pl.Series, within: tuple[float, float] = ANY_NUMBER, *, large: bool = False) -> Numbers:
        """Parse some of the column that `cells` is named for. `settle_mark` explains the hints."""

        def mark() -> DecimalMark:
            if (question := (cells.name, within, large)) not in self._marks:
                column = partial(self.portions, cells.name)
                self._marks[question] = settle_mark(
                    column, self.options.decimal, within, large=large, likely_decimal=lambda: self._likely_decimal
                )
            return self._marks[question]

        return read_numbers(cells, mark)

    def dates(self, cells: pl.Series) -> pl.Series:
        def style() -> DateStyle:
            if cells.name not in self._styles:
                self._styles[cells.name] = settle_style(cells.name, self.portions(cells.name), self.options.date_order)
            return self._styles[cells.name]

        return parse_dates(cells, self.options.date_order, style)

    @cached_property
    def _likely_decimal(self) -> DecimalMark | None:
        step = self.height // _SAMPLE_ROWS + 1
        samples = (pl.concat(cells.gather_every(step) for cells in self.portions(header)) for header in self.headers)
        marks = set().union(*(decimal_marks(sample) for sample in samples if sample.dtype == pl.String))
        if not marks and self.separator == ",":
            return "."
        return marks.pop() if len(marks) == 1 else None
