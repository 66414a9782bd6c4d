"""Everything that the command line prints. Answers go to standard output, and all else to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import NoReturn

import typer
from pydantic_core import to_json
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters drive a terminal, the marks of direction reorder a line, and surrogates cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d,.]*%?")
_UNLIMITED_WIDTH = 10_000
_REJECTED_SHOWN = 20


def plain(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> Console:
    # Piped lines are not wrapped, so that each row stays one line for grep.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNLIMITED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str = "") -> None:
    console().print(Text(plain(text), style), soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    console(stderr=True).print(Text(plain(text), style), soft_wrap=True)


def fail(message: str) -> NoReturn:
    tell(f"Error: {message}", "red")
    raise typer.Exit(1)


def print_json(answer: object) -> None:
    print(to_json(answer, indent=2, ensure_ascii=True).decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Columns of numbers are set to the right. An empty column is left out, and so is an empty table."""
    columns = [(header, cells) for header, *cells in zip(headers, *rows, strict=True) if any(cells)]
    if not columns:
        return
    if title:
        say()
        say(title, "bold")
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header, cells in columns:
        numbers = all(_NUMBER.fullmatch(cell) for cell in cells)
        table.add_column(Text(plain(header)), justify="right" if numbers else "left", overflow="fold")
    for row in zip(*(cells for _, cells in columns), strict=True):
        table.add_row(*(Text(plain(cell)) for cell in row))
    console().print(table)


def print_rejected(kind: str, reasons: Sequence[tuple[object, str]]) -> None:
    """`reasons` has each rejected thing's name or number, and why it was."""
    rows = [(str(name), reason) for name, reason in reasons[:_REJECTED_SHOWN]]
    print_table((kind.capitalize(), "Reason"), rows, f"Rejected {kind}s")
    if len(reasons) > len(rows):
        say(f"Only the first {len(rows)} are shown. --json lists more.")


def money(amount: float | None, sign: str = "") -> str:
    return known(amount, f"{sign},.0f")


def known(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def fact(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
