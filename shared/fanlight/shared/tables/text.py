"""A text file, in whatever encoding and with whatever line ends it was saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chardet

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError

# A few accented letters cannot tell one code page from another, so all but the commonest need the option.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK = limits.MEGABYTE
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    line_ends: int

    def start(self, characters: int) -> str:
        with self.path.open(encoding=self.encoding) as file:
            return file.read(characters).removeprefix(_BYTE_ORDER_MARK)

    def lines(self) -> Iterator[str]:
        """With Unix line ends."""
        with self.path.open(encoding=self.encoding) as file:
            yield file.readline().removeprefix(_BYTE_ORDER_MARK)
            yield from file


def check_text(path: Path, encoding: str | None, notes: list[str]) -> TextFile:
    """Go through the file once, so that its readers meet no broken letter and no endless line."""
    if encoding is None:
        encoding = _detect_encoding(path)
        if encoding.startswith("Windows"):
            notes.append(f"The text was read as {encoding}. If letters look wrong, set the option `encoding`.")
    line_ends, open_line, blank = 0, 0, True
    try:
        with path.open(encoding=encoding) as file:
            for block in iter(partial(file.read, _BLOCK), ""):
                if open_line + len(block.partition("\n")[0]) > limits.TABLE_LINE_LENGTH:
                    raise TooLargeError(
                        f"Line {line_ends + 1:,} has more than {limits.TABLE_LINE_LENGTH:,} characters."
                    )
                open_line = len(block.rpartition("\n")[2]) + (0 if "\n" in block else open_line)
                line_ends += block.count("\n")
                blank = blank and not block.removeprefix(_BYTE_ORDER_MARK).strip()
    except UnicodeError as error:
        raise InvalidInputError(
            f"The file is not XLSX, Parquet or text in {encoding}. "
            "Save it as CSV in UTF-8, or set the option `encoding`."
        ) from error
    if blank:
        raise InvalidInputError("The file is empty.")
    return TextFile(path, encoding, line_ends)


def _detect_encoding(path: Path) -> str:
    """From the first block that is not plain ASCII, however late it comes."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)).isascii() and b"\0" not in block and block:
            pass
        if b"\0" not in block:  # in UTF-16, a line's end is not a whole letter
            block += file.readline(_BLOCK)
    found = chardet.detect(block, max_bytes=len(block), include_encodings=_ENCODINGS)["encoding"] if block else None
    return "UTF-8" if found in (None, "ascii") else str(found)
