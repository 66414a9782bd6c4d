"""The formats whose values carry their own names and types: Parquet and JSON Lines."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl
import polars.selectors as cs

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.layout import Grid
from fanlight.shared.tables.table import check_size

_BATCH_LINES = 20_000
_DEEPEST = 4
# Python's own JSON writer spells an unknown number NaN. The first branch steps over strings.
_NOT_FINITE = re.compile(rb'("(?:[^"\\\n]|\\.)*+"?)|NaN|-?Infinity')


def read_parquet(path: Path) -> Grid:
    try:
        with path.open("rb") as file:
            scan = pl.scan_parquet(file)
            check_size(scan.select(pl.len()).collect().item(), scan.collect_schema().len())
            cells = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InvalidInputError("The file is not a whole Parquet file. It may be cut off.") from error
    while structs := cells.select(cs.struct()).columns:
        cells = cells.unnest(structs, separator=".")
    cells = pl.DataFrame([_simple(column) for column in cells])
    return Grid(cells, list(cells.columns), pl.int_range(1, len(cells) + 1, eager=True))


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


def read_json_lines(data: bytes) -> Grid:
    check_size(data.count(b"\n"), 0)
    strays: dict[int, str] = {}
    records = _records(data, strays)
    rows: list[int] = []
    batches = []
    keys: dict[str, None] = {}
    while batch := dict(islice(records, _BATCH_LINES)):
        rows += batch
        columns = dict(_columns(list(batch.values())))
        keys |= dict.fromkeys(columns)
        check_size(len(rows), len(keys))
        batches.append(pl.DataFrame(columns, height=len(batch)))
    if not keys:
        raise InvalidInputError('The file is not JSON Lines: each line must be one JSON object, such as {"id": 1}.')
    last_line = data.count(b"\n") + 1
    if last_line in strays:
        raise InvalidInputError(f"The file is cut off: it ends in the middle of line {last_line:,}.")
    cells = pl.concat(_same_types(batches), how="diagonal_relaxed")
    malformed = dict.fromkeys(strays, "The line is not a JSON object.")
    return Grid(cells, list(cells.columns), pl.Series(rows), malformed=malformed, surplus=strays)


def _records(data: bytes, strays: dict[int, str]) -> Iterator[tuple[int, dict[str, Any]]]:
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_FINITE.sub(lambda match: match[1] or b"null", data)
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if isinstance(record, dict):
            yield number, record
        elif line.strip():
            strays[number] = line.decode().strip()


def _columns(records: list[dict[str, Any]], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, pl.Series]]:
    """One column for each key. The keys of a nested object are named `outer.inner`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(0, len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {dict} and depth < _DEEPEST:
            yield from _columns([value or {} for value in values], f"{prefix}{key}.", depth + 1)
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


def _same_types(batches: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Polars would make a 1 of true where another batch has numbers."""
    booleans = {name for batch in batches for name in batch.select(cs.boolean()).columns}
    mixed = booleans & {name for batch in batches for name in batch.select(cs.numeric()).columns}
    return [batch.cast(dict.fromkeys(mixed & set(batch.columns), pl.String)) for batch in batches]


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    try:
        return orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError as error:
        raise InvalidInputError("A value is nested too deeply.") from error
