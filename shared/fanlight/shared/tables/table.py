"""A table that has been read, and the options that settle what a file leaves open."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, field_validator

from fanlight.shared import limits
from fanlight.shared.errors import TooLargeError
from fanlight.shared.tables.dates import DateOrder, parse_dates
from fanlight.shared.tables.numbers import DecimalMark, Numbers, decimal_marks, parse_numbers

_SAMPLE_ROWS = 500


class TableOptions(BaseModel):
    """Settles what a file leaves open. An error names the option when one is needed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    date_order: DateOrder | None = Field(default=None, description="How to read dates like 01/02/2024.")
    decimal: DecimalMark | None = Field(default=None, description="The decimal mark, for numbers like 1.234.")
    sheet: str | None = Field(default=None, coerce_numbers_to_str=True, description="The worksheet's name.")
    header_row: int | None = Field(default=None, ge=1, le=1000, description="The row of column names, from 1.")
    separator: Literal[",", ";", "\t", "|"] | None = Field(default=None, description="What parts a CSV file's cells.")
    encoding: str | None = Field(default=None, description="A text file's encoding.", examples=["cp1250"])

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known text encoding") from None
        return encoding


@dataclass(frozen=True)
class Table:
    cells: pl.DataFrame
    """One column for each header, as text unless the format gives it a type. Blank and malformed rows are left out."""
    rows: pl.Series
    """Each row's number as a spreadsheet shows it, or its line in JSON Lines, or its place in Parquet, from 1."""
    options: TableOptions
    malformed: dict[int, str] = field(default_factory=dict)
    """Why each malformed row was left out, by its number."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the file was read."""
    separator: str | None = None
    malformed_cells: dict[int, tuple[str | None, ...]] = field(default_factory=dict)
    """Those of each malformed row, and last whatever fits no column."""

    def numbers(self, column: str, **hints: Any) -> Numbers:
        """`parse_numbers` on a column, with the options and the evidence of the whole table."""
        return parse_numbers(
            self.cells[column], decimal=self.options.decimal, likely_decimal=lambda: self._likely_decimal, **hints
        )

    def find_columns(self, names: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """The header of each field that the table has. `names` are a field's squeezed names, the best first."""
        headers = {squeeze(header): header for header in self.cells.columns}
        return {key: headers[own] for key, known in names.items() for own in reversed(known) if own in headers}

    def dates(self, column: str) -> pl.Series:
        return parse_dates(self.cells[column], self.options.date_order)

    @cached_property
    def _likely_decimal(self) -> DecimalMark | None:
        sample = self.cells.gather_every(len(self.cells) // _SAMPLE_ROWS + 1).select(pl.col(pl.String))
        marks = set().union(*(decimal_marks(column) for column in sample))
        if not marks and self.separator == ",":
            return "."
        return marks.pop() if len(marks) == 1 else None


def squeeze(text: str) -> str:
    """Without case, spaces and punctuation, so that Living Room, LivingRoom and living_room are one."""
    return re.sub(r"[\W_]", "", text).lower()


def check_size(rows: int, columns: int, most_cells: int = limits.TABLE_CELLS) -> None:
    """Empty cells take memory too, so a small file can describe a table that is too large."""
    if rows > limits.TABLE_ROWS:
        raise TooLargeError(f"The table has more than {limits.TABLE_ROWS:,} rows. Split it into several files.")
    if columns > limits.TABLE_COLUMNS:
        raise TooLargeError(f"The table has {columns:,} columns, and the limit is {limits.TABLE_COLUMNS:,}.")
    if rows * columns > most_cells:
        raise TooLargeError(
            f"The table spans {rows:,} rows by {columns:,} columns, and the limit is {most_cells:,} cells."
        )
