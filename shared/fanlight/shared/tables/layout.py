"""Finding the table in a grid of cells, under its titles."""

import re
from dataclasses import dataclass, field
from unicodedata import normalize

import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.cells import parse_text
from fanlight.shared.tables.options import TableOptions

UNNAMED = "Unnamed: "
"""Starts the name of a column that has none. Its position follows, from 0, as in pandas."""

_HEADER_SEARCH_ROWS = 50
_LIKE_A_VALUE = r"^[-+(]?\p{Sc}? ?\d[\d.,:/T' -]*(\p{Sc}|%|kr|[A-Z]{3}|m[2²]|sq ?ft)?\)?$"
_UNIT = (
    r"(?i)^[(\[]?(\p{Sc}|(?-i:[A-Z]{3})|kr|%|m[2²]?|km|ft[2²]?|sq\.? ?(m|ft)|acres?|ha|years?)[)\]]?$|^[(\[].*[)\]]$"
)
_AREA_OR_MONEY = r"(?i)\p{Sc}|[mt][2²]|sq|acre|^[(\[]"
# Of listings, votes, labels and indexes.
_USUAL_NAME = (
    r"(?i)^(listing|sale|sold|close|photo|file)?[ _]?"
    r"(id|key|price|date|datum|address|status|beds|bedrooms"
    r"|judge|left|right|winner|name|photo|room|label|value|index|region)$"
)


@dataclass(frozen=True)
class Grid:
    """A portion of the rows under a header, as one of the formats gives them. A later one may add columns."""

    cells: pl.DataFrame
    names: list[str | None]
    rows: pl.Series
    header_row: int | None = None
    malformed: dict[int, str] = field(default_factory=dict)
    separator: str | None = None
    surplus: dict[int, str] = field(default_factory=dict)
    """What a malformed row holds that fits no column."""


def head_rows(options: TableOptions) -> int:
    """How many rows from the top `find_header` needs to see."""
    return (options.header_row or 0) + _HEADER_SEARCH_ROWS


def find_header(head: pl.DataFrame, options: TableOptions) -> tuple[list[str | None], int, int]:
    """The column names, the number of their row, and the number of rows that come before the data."""
    text = pl.DataFrame([column.str.replace_all("\0", "").str.strip_chars().replace("", None) for column in head])
    row = options.header_row or _likeliest_header(text)
    if row > len(text) or not any(text.row(row - 1)):
        raise InvalidInputError(f"Row {row} is empty, so it cannot be the `header_row`.")
    names = list(text.row(row - 1))
    units = parse_text(pl.Series(text.row(row) if row < len(text) else [], dtype=pl.String))
    if units.str.contains(_UNIT).all() and units.str.contains(_AREA_OR_MONEY).any():
        return (
            [
                f"{name} ({unit.strip('()[]')})" if name and unit else name
                for name, unit in zip(names, units, strict=True)
            ],
            row,
            row + 1,
        )
    return names, row, row


def _likeliest_header(text: pl.DataFrame) -> int:
    """The first row to have as many words as any, in the columns that are in steady use. Usual names count twice.

    They do so only in a row that is mostly made of them, since a record or a title may hold a few.
    """
    filled = text.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    if not filled.sum():
        raise InvalidInputError("The table is empty.")
    used = [column for column in text if column.count() * 3 > (filled > 0).sum()] or text.get_columns()
    cells = parse_text(pl.concat(used))
    words, names = (
        marks.fill_null(False).to_numpy(writable=True).reshape(len(used), -1)
        for marks in (~cells.str.contains(_LIKE_A_VALUE), cells.str.contains(_USUAL_NAME))
    )
    # pandas leaves its index, the first column, without a name.
    words[0] |= used[0].is_null().to_numpy() & (len(used) > 1)
    usual = names.sum(axis=0)
    score = pl.Series(words.sum(axis=0) + usual * (usual > 1) * (3 * usual >= 2 * len(used)))
    best = (score * (filled > 0)).arg_max() or 0
    if score[best] * 2 <= len(used):
        raise InvalidInputError(
            "The table seems to have no row of column names. Add one, or set the option `header_row` to its number."
        )
    return best + 1


def name_columns(names: list[str | None], notes: list[str]) -> list[str]:
    """A different name for each column."""
    unique: dict[str, None] = {}
    for place, given in enumerate(names):
        # Polars takes the names * and ^...$ for patterns.
        name = wanted = (
            re.sub(r"^\*$|^\^+(?=.*\$$)", "", normalize("NFC", given or "").replace("\0", "").strip(), flags=re.DOTALL)
            or f"{UNNAMED}{place}"
        )
        if len(name) > limits.TEXT_LENGTH:
            raise InvalidInputError(f"The name of column {place + 1} is longer than {limits.TEXT_LENGTH:,} characters.")
        copy = 1
        while name in unique:
            copy += 1
            name = f"{wanted} ({copy})"
        if copy > 1:
            notes.append(f"Column {place + 1} repeats the name {wanted!r}, so it is called {name!r}.")
        unique[name] = None
    return list(unique)


def any_filled(cells: pl.DataFrame) -> pl.Series:
    """Whether each row holds anything. Most rows are settled by their first cell, so the rest go unread."""
    blank = pl.int_range(len(cells), eager=True)
    for column in cells:
        blank = blank.filter(parse_text(column.gather(blank)).is_null())
        if blank.is_empty():
            break
    return pl.repeat(True, len(cells), eager=True).scatter(blank, False)
