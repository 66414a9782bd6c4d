"""What was left out of a table, and why."""

from dataclasses import dataclass, field

import polars as pl

from fanlight.listings.schemas import RowWarning
from fanlight.shared.tables import Table, parse_text

_EXAMPLES = 3
_QUOTED_LENGTH = 60


@dataclass
class _Kind:
    examples: list[tuple[int, str]] = field(default_factory=list)
    count: int = 0


class Warnings:
    """Those of a whole table. Each kind names its first few rows, and counts the rest."""

    def __init__(self) -> None:
        self._kinds: dict[tuple[str | None, str], _Kind | None] = {}

    def note(self, column: str | None, message: str) -> None:
        self._kinds[column, message] = None

    def add(self, rows: pl.Series, column: str | None, message: str, cells: pl.Series | None = None) -> None:
        """`rows` are in their order. `{}` in the message quotes each one's cell."""
        kind = self._kinds[column, message] = self._kinds.get((column, message)) or _Kind()
        if len(rows):
            examples = _messages(rows.head(_EXAMPLES), message, None if cells is None else cells.head(_EXAMPLES))
            kind.examples = sorted(kind.examples + examples)[:_EXAMPLES]
            kind.count += len(rows)

    def listed(self) -> list[RowWarning]:
        listed = []
        for (column, message), kind in self._kinds.items():
            lines: list[tuple[int | None, str]] = [*kind.examples] if kind else [(None, message)]
            if kind and kind.count > _EXAMPLES:
                row, text = kind.examples[0]
                lines.append((None, f"{kind.count:,} rows in all are like row {row:,}: {text}"))
            listed += [RowWarning(row=row, column=column, message=text) for row, text in lines]
        return listed


class Report:
    """Collects a portion's rejections. A mask has one entry for each row, and `{}` in a message quotes the cell."""

    def __init__(self, table: Table, warnings: Warnings) -> None:
        self._table = table
        self._warnings = warnings
        self.reasons = dict(table.malformed)
        self.accepted = pl.repeat(True, len(table.rows), eager=True)

    def reject(self, mask: pl.Series, column: str | None, reason: str) -> None:
        rows, cells = self._among_accepted(mask, column)
        if len(rows):
            self.reasons.update(_messages(rows, reason, cells))
            self.accepted &= ~mask.fill_null(False)

    def warn(self, mask: pl.Series, column: str | None, message: str) -> None:
        rows, cells = self._among_accepted(mask, column)
        self._warnings.add(rows, column, message, cells)

    def note(self, column: str | None, message: str) -> None:
        self._warnings.note(column, message)

    def _among_accepted(self, mask: pl.Series, column: str | None) -> tuple[pl.Series, pl.Series | None]:
        mask &= self.accepted
        return self._table.rows.filter(mask), None if column is None else self._table.cells[column].filter(mask)


def _messages(rows: pl.Series, message: str, cells: pl.Series | None) -> list[tuple[int, str]]:
    if cells is None:
        return [(row, message) for row in rows]
    quoted = parse_text(cells).fill_null("").str.head(_QUOTED_LENGTH)
    return [(row, message.replace("{}", repr(cell))) for row, cell in zip(rows, quoted, strict=True)]
