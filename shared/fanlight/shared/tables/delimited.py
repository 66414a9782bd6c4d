"""CSV and its kin."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, tee

import clevercsv
import numpy as np
import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables.layout import Grid, any_filled, find_header, head_rows
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.spool import in_portions
from fanlight.shared.tables.table import check_size
from fanlight.shared.tables.text import TextFile

_SAMPLE_CHARACTERS = 16 * 1024
_SPARE_COLUMNS = 4

csv.field_size_limit(limits.TABLE_LINE_LENGTH)


def read_delimited(text: TextFile, options: TableOptions, notes: list[str]) -> Iterator[Grid]:
    separator = options.separator or _find_separator(text)
    head = list(islice(_standard_rows(text.lines(), separator), head_rows(options)))
    widest = int(_count_cells("".join(head).encode(), separator).to_numpy().max())
    _check_extent(text, separator, len(head), widest)
    names, header_row, above = find_header(_split(head, separator, widest)[0], options)
    named = max(place for place, name in enumerate(names, 1) if name)
    reason = (
        f"The row has more cells than the {named} of the header. "
        f"Put quotes around values that hold {separator!r}, or name the last column."
    )

    def portions() -> Iterator[tuple[list[str], pl.DataFrame, pl.Series]]:
        for lines in in_portions(islice(_standard_rows(text.lines(), separator), above, None), widest):
            yield lines, *_split(lines, separator, widest)

    # It reads the file once more, so it is asked only about a row that is wider than the header.
    widest_harmless = cache(lambda: _widest_harmless(((grid, widths) for _, grid, widths in portions()), named))
    shapes, done = _ShortRows(named), above
    for portion, grid, widths in portions():
        cells, extra = grid[:, :named], grid[:, named:]
        rows = pl.int_range(done + 1, done + len(grid) + 1, eager=True)
        done += len(grid)
        shapes.add(cells, widths, rows)
        if not portion[-1].endswith("\n") and shapes.is_only_short_one(widths[-1], portion[-1]):
            raise InvalidInputError(f"The file is cut off: it ends in the middle of row {done:,}.")
        spilled = (widths > grid.width) | (any_filled(extra) if extra.width else False)
        if ((widths > named) & ~spilled).any():
            spilled |= widths > widest_harmless()
        surplus = {rows[at]: _past_the_header(portion[at], separator, named) for at in spilled.arg_true()}
        yield Grid(cells, names[:named], rows, header_row, dict.fromkeys(surplus, reason), separator, surplus)
    if shapes.short:
        notes.append(
            f"Rows with fewer cells than the header ({shapes.short:,}, from row {shapes.first_short:,}) "
            "lack their last values."
        )


def _find_separator(text: TextFile) -> str:
    sample = text.start(_SAMPLE_CHARACTERS).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise InvalidInputError("It is not clear what parts the cells of this file. Set the option `separator`.")
    return dialect.delimiter or ","


def _check_extent(text: TextFile, separator: str, head: int, columns: int) -> None:
    """Before any work is done. A cell may hold line breaks, so too many lines are counted again as rows."""
    check_size(0, columns)
    try:
        check_size(text.line_ends - head, columns)
    except TooLargeError:
        rows = islice(_standard_rows(text.lines(), separator), head, head + limits.TABLE_ROWS + 1)
        check_size(sum(1 for _ in rows), columns)


def _standard_rows(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Polars takes RFC 4180 only, so a row with an inch mark (5" pipe) or a space before a quote is written anew."""
    mark = re.escape(separator)
    standard = re.compile(rf'(?:[^"]*+(?<![^{mark}])(?:"[^"]*+")++(?![^{mark}\n]))*+[^"]*+').fullmatch
    for number, line in enumerate(lines, 1):
        if '"' not in line or standard(line):
            yield line
            continue
        # The parser takes as many lines as the row spans.
        parsed, taken = tee(chain([line], lines))
        reader = csv.reader(parsed, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InvalidInputError(
                f"A quote in row {number:,} does not close at the end of its cell. "
                'The file may be cut off, or a quote inside a quoted cell is not doubled ("").'
            ) from error
        row = "".join(islice(taken, reader.line_num))
        if not standard(row):
            anew = io.StringIO()
            csv.writer(anew, delimiter=separator, lineterminator="\n").writerow(cells)
            row = anew.getvalue().removesuffix("" if row.endswith("\n") else "\n")
        yield row


def _split(rows: Sequence[str], separator: str, widest: int) -> tuple[pl.DataFrame, pl.Series]:
    """The cells, in at least `widest` columns, and how many each row has."""
    # Polars gives a first row special treatment, so it gets one of its own.
    data = "".join(["-", separator * (widest - 1), "\n", *rows, "" if rows[-1].endswith("\n") else "\n"]).encode()
    widths = _count_cells(data, separator)
    width = min(int(widths.to_numpy().max()), widest + _SPARE_COLUMNS)
    cells = pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        schema={str(place): pl.String for place in range(width)},
        missing_columns="insert",
        truncate_ragged_lines=True,
    )
    return cells[1:], widths[1:]


def _count_cells(data: bytes, separator: str) -> pl.Series:
    """The number of cells in each row. Polars cannot tell a missing cell from an empty one."""
    others = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))
    marks = np.frombuffer(data.translate(None, others) + (b"" if data.endswith(b"\n") else b"\n"), np.uint8)
    if b'"' in data:
        quotes = marks == ord('"')
        marks = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    return pl.Series(np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1))


def _past_the_header(row: str, separator: str, named: int) -> str:
    cells = next(csv.reader([row], delimiter=separator))
    return separator.join(cells[named:]).rstrip(separator) or separator


def _widest_harmless(portions: Iterable[tuple[pl.DataFrame, pl.Series]], named: int) -> float:
    """Spare separators at the end of a row are harmless, unless the cell pushed out could have been an empty one."""
    counts, ending_empty = Counter[int](), set[int]()
    for grid, widths in portions:
        counts.update(dict(widths.value_counts().rows()))
        ending_empty.update(widths.filter(grid[:, named - 1].is_null()).unique())
    usual = max(named, max(counts, key=lambda width: (counts[width], width)))
    return usual if usual in ending_empty else math.inf


class _ShortRows:
    """The rows so far that have fewer cells than the `named` of the header."""

    def __init__(self, named: int) -> None:
        self._named = named
        self._all = self._narrow = 0
        self.short = self.first_short = 0
        """Without rows that have only a first cell, such as a note."""

    def add(self, cells: pl.DataFrame, widths: pl.Series, rows: pl.Series) -> None:
        narrow = widths < self._named
        self._all, self._narrow = self._all + len(widths), self._narrow + int(narrow.sum())
        if narrow.any():
            short = rows.filter(narrow).filter(any_filled(cells.filter(narrow)[:, 1:]))
            self.short, self.first_short = self.short + len(short), self.first_short or next(iter(short), 0)

    def is_only_short_one(self, width: int, row: str) -> bool:
        """A lone first cell is a note, unless it is like the start of an id."""
        record = width > 1 or re.fullmatch(r"[A-Za-z-]*\d+", row) is not None
        return record and width < self._named and self._narrow == 1 < self._all
