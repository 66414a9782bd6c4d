"""What the workbook reader does not tell, from the file's own XML: a sheet's extent, and its cells' formats."""

import zipfile
from collections.abc import Iterator
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fanlight.shared import limits
from fanlight.shared.errors import TooLargeError
from fanlight.shared.tables.number_formats import NumberFormat, parse_format

_CHUNK_BYTES = 2 * limits.MEGABYTE
_LONGEST_TAG = 1000
# The other built-in formats show no unit, or the currency of whoever opens the file.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
# Excel's own limits are lower.
_MOST_STYLES = 100_000
_MOST_FORMATS = 1_000


class Sheet(NamedTuple):
    part: str
    visible: bool


class CellFormats(NamedTuple):
    formats: list[NumberFormat]
    columns: dict[int, NDArray[np.uint16]]
    """By a column's place, from 0: for each row, which of `formats` its number has, from 1, or else 0."""


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        if sum(entry.file_size for entry in archive.infolist()) > limits.TABLE_BYTES:
            raise TooLargeError(
                f"The workbook expands to more than {limits.TABLE_BYTES // limits.MEGABYTE:,} MB. Save it as CSV."
            )
        self._archive = archive
        self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    @cached_property
    def sheets(self) -> dict[str, Sheet]:
        links = self._elements("xl/_rels/workbook.xml.rels")
        targets = {link["Id"]: link["Target"] for tag, link in links if tag == "Relationship"}
        sheets: dict[str, Sheet] = {}
        for tag, sheet in self._elements("xl/workbook.xml"):
            if tag == "sheet":
                part = "xl/" + targets[sheet["id"]].lower().lstrip("/").removeprefix("xl/")
                sheets.setdefault(sheet["name"], Sheet(part, sheet.get("state", "visible") == "visible"))
        return sheets

    def extent(self, sheet: str) -> tuple[int, int]:
        """The last row and column that hold a value. A sheet's `dimension` also counts cells that are only styled."""
        rows = columns = 0
        for tags in self._find(sheet, r'r="[A-Z]{1,3}[0-9]{1,9}"[^<>/]*>'):
            places = _split(tags.str.slice(3).str.split_exact('"', 1).struct[0])
            rows = max(rows, places["row"].to_numpy().max(initial=0))
            columns = max([columns, *map(_column_number, places["letters"].unique())])
        return rows, columns

    def cell_formats(self, sheet: str, rows: int) -> CellFormats:
        """Those that add to the meaning of a number, in the first `rows` rows."""
        by_style = self._formats_by_style()
        numbers = {found: number for number, found in enumerate(dict.fromkeys(by_style.values()), 1)}
        if len(numbers) > _MOST_FORMATS:
            raise TooLargeError(f"The workbook has more than {_MOST_FORMATS:,} number formats. Save it as CSV.")
        styles = {str(style): numbers[found] for style, found in by_style.items()}
        columns: dict[int, NDArray[np.uint16]] = {}
        # Most cells are passed over unread, but one that names no style has the first.
        wanted = r"\s" if "0" in styles else rf'(?:\s[^<>]*)?\ss="(?:{"|".join(styles)})"'
        for tags in self._find(sheet, rf"<(?:[A-Za-z0-9]+:)?c{wanted}[^<>/]*>") if styles else ():
            tags = tags.filter(~tags.str.contains(r'\st="[^n]'))
            style = tags.str.extract(r'\ss="([0-9]+)"').fill_null("0")
            cells = _split(tags.str.extract(r'\sr="([A-Z]{1,3}[0-9]{1,9})"'))
            cells = cells.with_columns(format=style.replace_strict(styles, default=0, return_dtype=pl.UInt16))
            cells = cells.filter(pl.col("row").is_between(1, rows), pl.col("format") > 0)
            for (letters,), some in cells.group_by("letters"):
                if (place := _column_number(letters) - 1) not in columns:
                    columns[place] = np.zeros(rows, np.uint16)
                columns[place][some["row"].to_numpy() - 1] = some["format"].to_numpy()
        return CellFormats(list(numbers), columns)

    def _formats_by_style(self) -> dict[int, NumberFormat]:
        codes, styles, within = dict(_BUILT_IN), list[str](), ""
        for tag, element in self._elements("xl/styles.xml") if "xl/styles.xml" in self._parts else ():
            if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                within = tag
            elif (within, tag) == ("numFmts", "numFmt"):
                codes[element.get("numFmtId", "")] = element.get("formatCode", "")
            elif (within, tag) == ("cellXfs", "xf"):
                styles.append(element.get("numFmtId", "0"))
            if len(codes) + len(styles) > _MOST_STYLES:
                raise TooLargeError(f"The workbook has more than {_MOST_STYLES:,} styles. Save it as CSV.")
        formats = {key: parse_format(codes[key]) for key in codes.keys() & set(styles)}
        return {style: found for style, key in enumerate(styles) if (found := formats.get(key))}

    def _chunks(self, part: str) -> Iterator[bytes]:
        with self._archive.open(self._parts[part]) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def _elements(self, part: str) -> Iterator[tuple[str, dict[str, str]]]:
        """Each element's name and attributes, without their namespaces."""
        found: list[tuple[str, dict[str, str]]] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda tag, attributes: found.append((tag, attributes))
        for chunk in self._chunks(part):
            parser.Parse(chunk)
            for tag, attributes in found:
                yield tag.rpartition(":")[2], {key.rpartition(":")[2]: value for key, value in attributes.items()}
            found.clear()

    def _find(self, sheet: str, pattern: str) -> Iterator[pl.Series]:
        """The matches in a sheet's XML, which is too long to parse in Python. A few may come twice."""
        rest = b""
        for chunk in self._chunks(self.sheets[sheet].part):
            yield pl.Series([(rest + chunk).decode("latin-1")]).str.extract_all(pattern).explode().drop_nulls()
            rest = chunk[-_LONGEST_TAG:]


def _split(places: pl.Series) -> pl.DataFrame:
    """Places like AB12."""
    rows = places.str.strip_chars_start(ascii_uppercase).cast(pl.Int64)
    return pl.DataFrame({"letters": places.str.strip_chars_end("0123456789"), "row": rows})


def _column_number(letters: str) -> int:
    return sum((ascii_uppercase.index(letter) + 1) * 26**place for place, letter in enumerate(reversed(letters)))
