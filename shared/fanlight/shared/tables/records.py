"""The formats whose values carry their own names and types: Parquet and JSON Lines."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
import polars as pl
import polars.selectors as cs

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.layout import Grid
from fanlight.shared.tables.spool import in_portions, portion_rows
from fanlight.shared.tables.table import check_size
from fanlight.shared.tables.text import TextFile

# A portion is cut before its keys are known, and Python's objects are large.
_COLUMNS_ALLOWED_FOR = 100
_DEEPEST = 4
# Python's own JSON writer spells an unknown number NaN. The first branch steps over strings.
_NOT_FINITE = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|NaN|-?Infinity')


def read_parquet(path: Path) -> Iterator[Grid]:
    try:
        with path.open("rb") as file:
            scan = pl.scan_parquet(file)
            while structs := scan.select(cs.struct()).collect_schema().names():
                scan = scan.unnest(structs, separator=".")
            height, names = scan.select(pl.len()).collect().item(), scan.collect_schema().names()
            check_size(height, len(names))
            for start in range(0, height, step := portion_rows(len(names))):
                cells = pl.DataFrame([_simple(column) for column in scan.slice(start, step).collect()])
                yield Grid(cells, list(names), pl.int_range(start + 1, start + len(cells) + 1, eager=True))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InvalidInputError("The file is not a whole Parquet file. It may be cut off.") from error


def _simple(column: pl.Series) -> pl.Series:
    """A column as numbers, booleans, dates or text."""
    dtype = column.dtype
    if dtype == pl.Float32:  # by way of its shortest spelling, so that 47.51 does not become 47.5099983
        return column.cast(pl.String).cast(pl.Float64)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.String, pl.Date, pl.Datetime):
        return column
    if dtype in (pl.Categorical, pl.Enum, pl.Time, pl.Null):
        return column.cast(pl.String)
    return pl.Series(column.name, [_as_text(value) for value in column.to_list()], pl.String)


def read_json_lines(text: TextFile) -> Iterator[Grid]:
    check_size(text.line_ends, 0)
    keys: dict[str, None] = {}
    done, cut = 0, False
    for lines in in_portions(text.lines(), _COLUMNS_ALLOWED_FOR):
        records = [_record(line) for line in lines]
        columns = dict(_columns([record or {} for record in records]))
        keys |= dict.fromkeys(columns)
        check_size(text.line_ends, len(keys))
        rows = pl.int_range(done + 1, done + len(lines) + 1, eager=True)
        done += len(lines)
        strays = {row: line.strip() for row, line, record in zip(rows, lines, records, strict=True) if record is None}
        cut = done in strays and not lines[-1].endswith("\n")
        unknown = pl.repeat(None, len(lines), eager=True)
        cells = pl.DataFrame({str(place): columns.get(key, unknown) for place, key in enumerate(keys)})
        malformed = dict.fromkeys(strays, "The line is not a JSON object.")
        yield Grid(cells, list(keys), rows, malformed=malformed, surplus=strays)
    if not keys:
        raise InvalidInputError('The file is not JSON Lines: each line must be one JSON object, such as {"id": 1}.')
    if cut:
        raise InvalidInputError(f"The file is cut off: it ends in the middle of line {done:,}.")


def _record(line: str) -> dict[str, Any] | None:
    if "NaN" in line or "Infinity" in line:
        line = _NOT_FINITE.sub(lambda match: match[1] or "null", line)
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None if line.strip() else {}
    return record if isinstance(record, dict) else None


def _columns(records: list[dict[str, Any]], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, pl.Series]]:
    """One column for each key. The keys of a nested object are named `outer.inner`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(0, len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if dict in kinds and depth < _DEEPEST:
            inner = [value if isinstance(value, dict) else {} for value in values]
            yield from _columns(inner, f"{prefix}{key}.", depth + 1)
            # Any other value keeps the outer name. PHP writes an empty object as [].
            others = [{} if isinstance(value, dict) or value in (None, []) else {key: value} for value in values]
            yield from _columns(others, prefix, depth)
        elif kinds <= {int, float} and float in kinds:
            yield prefix + key, pl.Series(values, dtype=pl.Float64)
        elif kinds in ({str}, {bool}, set()):
            yield prefix + key, pl.Series(values)
        elif kinds == {int} and (whole := pl.Series(values, dtype=pl.Int64, strict=False)).null_count() == values.count(
            None
        ):
            yield prefix + key, whole
        else:
            yield prefix + key, pl.Series([_as_text(value) for value in values], dtype=pl.String)


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    try:
        return orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError as error:
        raise InvalidInputError("A value is nested too deeply.") from error
