"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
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


def read_delimited(text: TextFile, options: TableOptions, notes: list[str]) -> Iterator[Grid]:
    separator = options.separator or _find_separator(text)
    lines = _standard_rows(text.lines(), separator)
    head = list(islice(lines, head_rows(options)))
    widest = int(_count_cells("".join(head).encode(), separator).to_numpy().max())
    _check_extent(text, separator, len(head), widest)
    names, header_row, above = find_header(_split(head, separator, widest)[0], options)
    named = max(place for place, name in enumerate(names, 1) if name)
    reason = f"The row has more cells than the {named} of the header. Put quotes around values that hold {separator!r}."

    shapes, done = _RowShapes(named), above
    for portion in in_portions(chain(head[above:], lines), widest):
        grid, widths = _split(portion, separator, widest)
        cells, extra = grid[:, :named], grid[:, named:]
        rows = pl.int_range(done + 1, done + len(grid) + 1, eager=True)
        done += len(grid)
        spilled = shapes.overflows(cells, extra, widths, rows)
        if not portion[-1].endswith("\n") and shapes.is_only_short_one(widths[-1]):
            raise InvalidInputError(f"The file is cut off: it ends in the middle of row {done:,}.")
        surplus = {
            row: separator.join(filter(None, rest)) or separator
            for row, *rest in pl.DataFrame([rows.alias("row"), *extra]).filter(spilled).rows()
        }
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


class _RowShapes:
    """How many cells the rows so far have had, under a header that names `named`."""

    def __init__(self, named: int) -> None:
        self._named = named
        self._widths: Counter[int] = Counter()
        self._ending_empty: set[int] = set()
        self.short = self.first_short = 0

    def overflows(self, cells: pl.DataFrame, extra: pl.DataFrame, widths: pl.Series, rows: pl.Series) -> pl.Series:
        """Take in a portion. Returns the rows whose values an unquoted separator may have pushed aside."""
        self._widths.update(dict(widths.value_counts().rows()))
        self._ending_empty.update(widths.filter(cells[:, -1].is_null()).unique())
        if (narrow := widths < self._named).any():
            short = rows.filter(narrow).filter(any_filled(cells.filter(narrow)[:, 1:]))
            self.short, self.first_short = self.short + len(short), self.first_short or next(iter(short), 0)

        spilled = widths > cells.width + extra.width
        if extra.width:
            spilled |= any_filled(extra)
        # Spare separators at the end of a row are harmless, unless the cell pushed out could have been an empty one.
        usual = max(self._named, max(self._widths, key=lambda width: (self._widths[width], width)))
        return spilled | (widths > usual) if usual in self._ending_empty else spilled

    def is_only_short_one(self, width: int) -> bool:
        short = sum(count for other, count in self._widths.items() if other < self._named)
        return 1 < width < self._named and short == 1 < self._widths.total()
