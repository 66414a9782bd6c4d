"""Cells as text, codes and booleans. A parser takes a column of any type, and gives null where it cannot read."""

import polars as pl

ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"
"""What a spreadsheet makes of a long id. Different ids can become the same."""

THREE_AFTER_POINT = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
"""Like 1.234, which as text could also be a thousand and more."""

_BLANKS = ["", "-", "--", "\u2013", "\u2014", "?"] + [
    spelling
    for word in ("N/A", "#N/A", "NA", "<NA>", "N.A.", "NaN", "NaT", "Null", "\\N")
    for spelling in (word, word.lower(), word.upper())
]
# PostgreSQL cannot store a NUL, DOS ends a file with Ctrl-Z, and the rest would make two categories of one.
_INVISIBLE = {"\0": "", "\x1a": "", "\u200b": "", "\ufeff": "", "\xa0": " ", "\u202f": " "}
# These can name a category ("None" for a home with no garage), but never a number, a date or a boolean.
_NO_VALUE = ["none", "unknown", "nil", "missing", "n/a"]
# Answers, and then what spreadsheets write in each language.
_TRUE = "yes y ja oui sí si sim true wahr vrai verdadero verdadeiro vero waar sant sann tosi prawda pravda igaz истина"
_FALSE = "no n nein nej nee non não false falsch faux falso onwaar falskt usann epätosi fałsz nepravda hamis ложь"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


def parse_text(cells: pl.Series) -> pl.Series:
    """Trimmed text, with null for a blank or a mark such as N/A."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    text = cells.cast(pl.String)
    if text.str.contains(r"[^\x01-\x19\x1b-\x7f]").any():
        text = text.str.normalize("NFC").str.replace_many(_INVISIBLE)
    text = text.str.strip_chars()
    blank = text.is_in(_BLANKS)
    return text.set(blank, None) if blank.any() else text


def as_written(cells: pl.Series) -> pl.Series:
    """Text untouched, and any other value as a spreadsheet would show it. 1.234 gets a 0, to be beyond doubt."""
    if cells.dtype == pl.String:
        return cells
    return parse_text(cells).str.replace(THREE_AFTER_POINT, "${0}0")


def stated(cells: pl.Series) -> pl.Series:
    """The text of the cells that claim to hold a number, a date or a boolean."""
    text = parse_text(cells)
    return text.set(text.str.to_lowercase().is_in(_NO_VALUE), None)


def parse_codes(cells: pl.Series) -> pl.Series:
    """Ids and postal codes: text, without the `.0` that a trip through floats adds or Excel's `="007"` wrapper."""
    text = parse_text(cells)
    if not text.str.contains(r"^=|\.0$").any():
        return text
    return text.str.replace(r'^="(.+)"$|^(\d+)\.0$', "${1}${2}")


def parse_ids(cells: pl.Series, marks: str = ",") -> pl.Series:
    """Codes, without the `marks` that a spreadsheet's number format puts between thousands. 1.234 may be meant."""
    codes = parse_codes(cells)
    grouped = codes.str.contains(rf"^[1-9][0-9]{{0,2}}([{marks}][0-9]{{3}})+$").fill_null(False)
    return codes.str.replace_all(r"\D", "").zip_with(grouped, codes) if grouped.any() else codes


def parse_booleans(cells: pl.Series) -> pl.Series:
    """True and false, yes and no, in common languages. 1 and 0 are numbers."""
    if cells.dtype == pl.Boolean:
        return cells
    return parse_text(cells).str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
