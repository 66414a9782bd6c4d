"""Portions of a table, kept on disk so that memory holds one at a time."""

import io
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

PORTION_CELLS = 1_000_000
_PORTION_CHARACTERS = 8_000_000


def portion_rows(columns: int) -> int:
    # A row costs something of its own, however few its cells.
    return max(1, PORTION_CELLS // max(20, columns))


def in_portions(lines: Iterable[str], columns: int) -> Iterator[list[str]]:
    most, portion, size = portion_rows(columns), [], 0
    for line in lines:
        portion.append(line)
        size += len(line)
        if len(portion) == most or size > _PORTION_CHARACTERS:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


class Spool:
    """Frames that come back in their order, all with the same columns and types."""

    def __init__(self, scratch: Path | None) -> None:
        """The files are left in `scratch`. Without it, the frames stay in memory."""
        self._scratch = scratch
        self._frames: list[tuple[Path | pl.DataFrame, frozenset[str]]] = []
        self.schema: dict[str, pl.DataType] = {}

    def add(self, frame: pl.DataFrame) -> None:
        for name, dtype in frame.schema.items():
            self.schema[name] = _common_type(self.schema.get(name, dtype), dtype)
        kept: Path | pl.DataFrame = frame
        if self._scratch:
            kept, content = self._scratch / secrets.token_hex(8), io.BytesIO()
            frame.write_ipc(content)
            kept.write_bytes(content.getbuffer())  # so that a full disk is an error that Python names
        self._frames.append((kept, frozenset(frame.columns)))

    def read(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        wanted = {name: self.schema[name] for name in columns or self.schema}
        for kept, held in self._frames:
            frame = (
                pl.read_ipc(kept, columns=[name for name in wanted if name in held]) if isinstance(kept, Path) else kept
            )
            yield pl.DataFrame(
                [
                    (frame[name] if name in held else pl.repeat(None, len(frame), eager=True).alias(name)).cast(dtype)
                    for name, dtype in wanted.items()
                ]
            )

    def clear(self) -> None:
        for kept, _ in self._frames:
            if isinstance(kept, Path):
                kept.unlink()
        self._frames.clear()


def _common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    """Polars would make a 1 of true where another frame has numbers."""
    if other in (one, pl.Null):
        return one
    if one == pl.Null:
        return other
    return pl.Float64() if one.is_numeric() and other.is_numeric() else pl.String()
